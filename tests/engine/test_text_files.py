"""Text files are read in the encodings that editors save them in."""

import codecs
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.text_files import MAX_BYTES, encoding_of, read_text
from support.photo_files import CASES

CODE_PAGES = {
    "gbk": ["把照片变成黑白", "加上帽子", "去掉背景里的人，把天空换成晚霞。", "把 logo 改成“你好”", "黑白"],
    "cp1252": ["add a café sign", "Ajoute un chapeau à l'élève", "write “SALE” – 5 €", "it’s 20°C"],
    "cp1251": ["убери фонарь", "кот"],
    "big5": ["把照片變成黑白", "去掉路燈"],
    "cp932": ["帽子を追加して", "白黒にして"],
    "cp949": ["모자를 추가해 줘", "흑백으로"],
}
OTHERS = ["20°C", "£5", "✨猫✨", "猫→狗", "a", "猫", "é", "ÉÀ", "½", "😀", "add ❤️", "é猫", "# coding: cp1252\né"]


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (file := tmp_path / "caption.txt").write_bytes(data)
        return read_text(file, **options)

    return read


def test_short_captions_from_windows():
    assert {file.stem: read_text(file) for file in (CASES / "captions").iterdir()} == {
        "german_cp1252": "Füge einen Hut hinzu",
        "portuguese_cp1252": "o céu mais azul",
        "russian_cp1251": "сделай небо синее",
        "chinese_gbk": "去掉路灯",
        "degrees_utf8": "make it look like 20°C",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_unicode_comes_back_exactly(read, encoding):
    mark, texts = "\ufeff" * encoding.startswith("utf-16"), [text for own in CODE_PAGES.values() for text in own]
    assert [read(f"{mark}{text}".encode(encoding)) for text in texts + OTHERS] == texts + OTHERS


@given(st.text(st.characters(exclude_categories=["C"])))
def test_text_in_utf8_is_never_taken_for_anything_else(text):
    assert text.encode().decode(encoding_of(text.encode())) == text


@pytest.mark.parametrize("encoding", CODE_PAGES)
def test_windows_code_pages(read, encoding):
    assert [read(f"{text}\r\n".encode(encoding)) for text in CODE_PAGES[encoding]] == CODE_PAGES[encoding]


def test_without_chardet_the_error_says_how_to_install_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    with pytest.raises(Step1XError, match=r"needs the package chardet.*pip install.*chardet>=7"):
        read(b"add a hat")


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
