"""Text files are read in the encodings that editors save them in."""

import codecs
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.text_files import MAX_BYTES, encoding_of, read_text

CHINESE = ["把照片变成黑白", "加上帽子", "去掉背景里的人，把天空换成晚霞。", "把 logo 改成“你好”", "黑白"]
WESTERN = ["café", "Ajoute un chapeau à l'élève", "crème à la café", "write “SALE” – 5 €"]
WESTERN += ["Mach das Mädchen größer", "añade un sombrero", "remove the dog’s collar"]
ALSO_VALID_GBK = ["torna o céu mais azul", "it’s 20°C"]
OTHERS = [
    "20°C",
    "£5",
    "✨猫✨",
    "猫→狗",
    "a",
    "猫",
    "é",
    "ÉÀ",
    "½",
    "😀",
    "👍🏽👨‍👩‍👧",
    "add ❤️",
    "→★←",
    "고양이",
    "кот",
    "ねこ",
    "é猫",
    "# coding: cp1252\né",
]


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (file := tmp_path / "caption.txt").write_bytes(data)
        return read_text(file, **options)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_unicode_comes_back_exactly(read, encoding, caplog):
    mark, texts = "\ufeff" * encoding.startswith("utf-16"), CHINESE + WESTERN + ALSO_VALID_GBK + OTHERS
    assert [read(f"{mark}{text}".encode(encoding)) for text in texts] == texts
    assert not caplog.records


@given(st.text())
def test_valid_utf8_is_never_taken_for_anything_else(text):
    assert encoding_of(text.encode(), Path("caption.txt")) == "utf_8"


@pytest.mark.parametrize(("encoding", "texts"), [("gbk", CHINESE), ("cp1252", WESTERN)])
def test_windows_code_pages(read, encoding, texts):
    assert [read(f"{text}\r\n".encode(encoding)) for text in texts] == texts


def test_ambiguous_files_get_one_warning_that_names_the_encoding(read, caplog, tmp_path):
    for text in ALSO_VALID_GBK:
        read(text.encode("cp1252"))
    (warning,) = caplog.messages
    assert str(tmp_path) in warning and "read as gb18030" in warning and "save it as UTF-8" in warning


@pytest.mark.parametrize("data", [b"", b" \r\n", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_an_empty_file(read, data):
    assert read(data, may_be_empty=True) == ""
    with pytest.raises(Step1XError, match="is empty"):
        read(data)


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(255, 0, -1)), b"h\0a\0t\0"])
def test_a_binary_file_is_refused(read, data):
    with pytest.raises(Step1XError, match=r"not UTF-8.*Save it as"):
        read(data)


def test_the_size_limit(read):
    assert len(read(b"a" * MAX_BYTES)) == MAX_BYTES
    with pytest.raises(Step1XError, match="over 1 MB"):
        read(b"a" * (MAX_BYTES + 1))
