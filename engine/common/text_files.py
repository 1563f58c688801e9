"""Text as people type and save it."""

import codecs
import re
from pathlib import Path

from .errors import Step1XError

MAX_BYTES = 2**20
MAX_CHARACTERS = 20_000


def clean(text: str) -> str:
    """A typed or saved text, without what editors add: a byte-order mark, CRLF, and blank space at the end."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()


def read_text(file: Path, may_be_empty: bool = False) -> str:
    """A text file as any editor saves it."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Step1XError(f"{file} is over {MAX_BYTES // 2**20} MB, which is the limit. Check that it is text.")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = clean(data.decode("utf-16" if is_utf16 else "utf-8"))
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise Step1XError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    if not (text or may_be_empty):
        raise Step1XError(f"{file} is empty. Put the text in it.")
    return text


def printable(text: str) -> str:
    """A model's or a dataset's words, without the codes that a terminal would obey."""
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
