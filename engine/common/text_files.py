"""Read and validate the text that users type or save in files."""

import logging
import math
import re
from functools import cache
from pathlib import Path

import charset_normalizer

from .errors import Step1XError

MAX_BYTES = 2**20
MAX_CHARACTERS = 20_000
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # with every encoding allowed, short GBK is taken for Korean


def clean(text: str) -> str:
    """Remove what text editors add: a byte-order mark, CRLF line endings, and trailing whitespace."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()


def encoding_of(data: bytes, file: Path) -> str | None:
    """Which of UTF-8, UTF-16, GB18030 (which includes GBK) and cp1252 the `data` from `file` is in.

    Short cp1252 text can also be valid GBK, and the library may then choose wrongly. So both of those log a warning.
    """
    # Guessing the language is turned off, or a mostly English table with a few words in GBK would be taken for cp1252.
    matches = charset_normalizer.from_bytes(
        data, threshold=math.inf, language_threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    # Valid UTF-8 always wins, because the library's ranking takes some, such as "20°C", for another encoding.
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    if (match := matches.best()) is None:
        return None
    if not match.encoding.startswith("utf") and b"\0" not in data:
        _warn_once(file.parent, match.encoding)
    return match.encoding


@cache
def _warn_once(folder: Path, encoding: str) -> None:
    logging.warning(
        "Step1X-Edit: a text file in %s is not UTF-8, and was read as %s. If its text looks wrong, save it as UTF-8.",
        folder,
        encoding,
    )


def read_text(file: Path, may_be_empty: bool = False) -> str:
    """Read a small text file, in any encoding that `encoding_of` recognises."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Step1XError(f"{file} is over {MAX_BYTES // 2**20} MB, which is the limit. Check that it is text.")
    encoding = encoding_of(data, file)
    if encoding is None or "\0" in (text := clean(data.decode(encoding))):
        raise Step1XError(f"{file} is not UTF-8 or any other text that can be read. Save it as UTF-8 text.")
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
