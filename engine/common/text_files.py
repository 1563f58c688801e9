"""Read and validate the text that users type or save in files."""

import re
from pathlib import Path

from .errors import Step1XError, imported

MAX_BYTES = 2**20
MAX_CHARACTERS = 20_000
# A few words are too little to tell all encodings apart, so only those that Windows commonly saves are considered.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS += ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"]


def clean(text: str) -> str:
    """Remove what text editors add: a byte-order mark, CRLF line endings, and trailing whitespace."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()


def encoding_of(data: bytes) -> str:
    """Raises UnicodeError if `data` is not text."""
    chardet = imported("chardet", "Reading a text file")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None)
    if found["encoding"] is None:
        raise UnicodeError
    return found["encoding"]


def read_text(file: Path, may_be_empty: bool = False) -> str:
    """Read a small text file, in any encoding that `encoding_of` recognises."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Step1XError(f"{file} is over {MAX_BYTES // 2**20} MB, which is the limit. Check that it is text.")
    try:
        text = clean(data.decode(encoding_of(data)))
    except UnicodeError:
        raise Step1XError(f"{file} is not UTF-8 or any other text that can be read. Save it as UTF-8 text.") from None
    if not (text or may_be_empty):
        raise Step1XError(f"{file} is empty. Put the text in it.")
    return text


def printable(text: str) -> str:
    """Replace control characters, so that text from a model or a dataset cannot send commands to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def read_lines(file: Path) -> list[str]:
    return [line.strip() for line in read_text(file).splitlines() if line.strip()]


def check_text(text: str, what: str = "instruction", may_be_empty: bool = False) -> None:
    if not (may_be_empty or text.strip()):
        raise Step1XError(f"The {what} is empty. Type it, or connect the node that has it.")
    if len(text) > MAX_CHARACTERS:
        raise Step1XError(f"The {what} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Shorten it.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise Step1XError(f"The {what} has a broken character at position {error.start + 1}. Type it again.") from None
