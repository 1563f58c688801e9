"""Tables as people save them give the same rows as clean ones, or a reason."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.workbench.tables.reading import read_table
from step1x_edit.workbench.tables.writing import csv_bytes, guarded, unguarded

COLUMNS = {"item": ("id",), "rating": ("mos",)}
WANTED = [("猫, a", 3.5), ("b", -4), ("c", None)]
FORMS = {
    "clean": 'item,rating\n"猫, a",3.5\nb,-4\nc,\n',
    "European": "sep=;\r\nITEM; Rating ;\r\n猫, a;3,5;\r\nb;−4,000;\r\nc;N/A;\r\n;;\r\n",
    "titled": 'My ratings, 2026\n\nnote,ID,MOS\n,"猫, a","3,5"\n\nnote,ID,MOS\n"x\ny", b, -4e0\n,c\n',
    "tabs": "item\trating\r猫, a\t３.５\rb\t'-4\rc\t-\r",
    "lines": '{"Item": "猫, a", "rating": 3.5}\n\n{"rating": "-4", "item": "b"}\n{"item": "c", "rating": null}',
    "list": '[\n{"item": "猫, a", "rating": "3,5"}, {"item": "b", "rating": -4}, {}, {"item": "c", "rating": NaN}]',
    "by id": '{"猫, a": {"mos": 3.5}, "b": {"mos": -4}, "c": {"mos": ""}}',
}


def rows_of(file):
    return [(line.text("item", required=True), line.number("rating")) for line in read_table(file, COLUMNS)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form, encoding):
    (file := tmp_path / "table.txt").write_bytes(FORMS[form].encode(encoding))
    assert rows_of(file) == WANTED


@pytest.mark.parametrize("form", FORMS)
def test_forms_in_gb18030(tmp_path, form):
    (file := tmp_path / "table.txt").write_bytes(FORMS[form].replace("猫", "把照片变成黑白").encode("gb18030"))
    assert rows_of(file) == [("把照片变成黑白, a", 3.5), *WANTED[1:]]


@pytest.mark.parametrize(
    ("encoding", "item"), [("gbk", "去掉路灯"), ("cp1252", "o céu mais azul"), ("cp1251", "сделай небо синее")]
)
def test_windows_code_pages(tmp_path, encoding, item):
    (file := tmp_path / "table.csv").write_bytes(f"item,rating\r\n{item},2\r\n".encode(encoding))
    assert rows_of(file) == [(item, 2)]


def test_utf8_is_noticed_at_the_end_of_a_large_table(tmp_path):
    (file := tmp_path / "table.csv").write_bytes(b"item,rating\n" + (b"a" * 4000 + b",1\n") * 400 + "猫,2".encode())
    assert rows_of(file)[-1] == ("猫", 2)


def test_a_spreadsheets_own_file_is_refused(tmp_path):
    (file := tmp_path / "table.xlsx").write_bytes(b"PK\3\4\x14\0\0\0")
    with pytest.raises(Step1XError, match=r"spreadsheet's own file.*CSV UTF-8"):
        rows_of(file)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "needs these columns"),
        (b"item,rating\n", "no rows"),
        (b"item,stars\na,1", "rating or mos. It has: item, stars"),
        (b"item,rating,Rating\na,1,2", "two columns called rating"),
        (b"item,rating\na,3,5", "line 2: there are more cells than columns"),
        (b'item,rating\na,"1,234"', "thousands or decimals"),
        (b"item,rating\na,1\nb,good", "line 3: rating is 'good'"),
        (b"item,rating\n,1", "item is empty"),
        (b'item,rating\n"a,1\nb,2\nc,3\n', "Check its quotes"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not UTF-8.*CSV UTF-8"),
        (bytes(range(255, 0, -1)), "not UTF-8.*CSV UTF-8"),
        (b'{"item": "a", "rating": 1}\n{"item": "b", "rat', "not valid JSON .line 2"),
        (b'[{"item": "a", "rating": [1]}]', "several values"),
        pytest.param(b"x" * 2**21, "line of over", id="long"),
    ],
)
def test_refusals(tmp_path, contents, message):
    (file := tmp_path / "table.csv").write_bytes(contents)
    with pytest.raises(Step1XError, match=message):
        rows_of(file)


@given(st.text(st.sampled_from("=+-@' \t\r\n\",;a1"), max_size=8))
def test_no_text_becomes_a_formula_and_ours_reads_back(text):
    (cell, number), *_ = list(
        csv.reader(io.StringIO(csv_bytes(["a", "b"], [[text, -1.5]], False).decode(), newline=""))
    )[1:]
    assert not cell.lstrip().startswith(("=", "+", "-", "@")) and number == "-1.5"
    assert cell == guarded(text) and unguarded(cell) == text
