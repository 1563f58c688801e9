"""Read and validate the text that users type or save in files."""

import re
from pathlib import Path

from .errors import Step1XError, imported
from .notices import Notice, Words

MAX_BYTES = 2**20
MAX_CHARACTERS = 20_000
INSTRUCTION = Notice("files.instruction")
# A few words are too little to tell all encodings apart, so only those that Windows commonly saves are considered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS += ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"]


def clean(text: str) -> str:
    """Remove what text editors add: a byte-order mark, CRLF line endings, and trailing whitespace."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()


def encoding_of(data: bytes) -> str:
    """Raises UnicodeError if `data` is not text."""
    chardet = imported("chardet", Notice("files.reading_text"))
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None)
    if found["encoding"] is None:
        raise UnicodeError
    return found["encoding"]


def read_text(file: Path, may_be_empty: bool = False) -> str:
    """Read a small text file, in any encoding that `encoding_of` recognises."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Step1XError(Notice("files.text_too_large", file=file, limit=MAX_BYTES // 2**20))
    try:
        text = clean(data.decode(encoding_of(data)))
    except UnicodeError:
        raise Step1XError(Notice("files.not_text", file=file)) from None
    if not (text or may_be_empty):
        raise Step1XError(Notice("files.empty", file=file))
    return text


def printable(text: str) -> str:
    """Replace control characters, so that text from a model or a dataset cannot send commands to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def read_lines(file: Path) -> list[str]:
    return [line.strip() for line in read_text(file).splitlines() if line.strip()]


def check_text(text: str, what: Words = INSTRUCTION, may_be_empty: bool = False) -> None:
    if not (may_be_empty or text.strip()):
        raise Step1XError(Notice("files.text_empty", what=what))
    if len(text) > MAX_CHARACTERS:
        raise Step1XError(Notice("files.text_too_long", what=what, length=len(text), limit=MAX_CHARACTERS))
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise Step1XError(Notice("files.broken_character", what=what, position=error.start + 1)) from None
