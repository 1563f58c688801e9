"""Open a user's data file as text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from ...engine.common.errors import Step1XError
from ...engine.common.text_files import encoding_of

MAX_JSON_BYTES = 256 * 2**20
_SAMPLE_BYTES = 2**16


@contextmanager
def opened(file: Path) -> Iterator[TextIO]:
    """Open a file of any size for streaming. Its encoding is taken from a sample."""
    try:
        with file.open("rb") as stream:
            start = stream.read(4)
            stream.seek(0)
            encoding = encoding_of(_sample(stream), file)
    except OSError as error:
        raise Step1XError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise Step1XError(f"{file} is a spreadsheet's own file, such as .xlsx. Save it as CSV UTF-8.")
    not_text = Step1XError(
        f"{file} is not UTF-8 or any other text that can be read. Save it as UTF-8; in Excel, as CSV UTF-8."
    )
    if encoding is None:
        raise not_text
    try:
        with file.open(encoding="utf-8-sig" if encoding == "utf_8" else encoding) as text:
            if "\0" in text.read(64):
                raise not_text
            text.seek(0)
            yield text
    except UnicodeError:
        raise not_text from None


def _sample(stream: BinaryIO) -> bytes:
    """The first block that is not plain ASCII, because ASCII says nothing about the encoding of later rows."""
    blocks = iter(lambda: stream.read(_SAMPLE_BYTES), b"")
    sample = bytearray(next((block for block in blocks if not block.isascii()), b""))
    # Half a character would rule out the right encoding. A character ends after a space or ASCII punctuation, at an
    # even length for the sake of UTF-16.
    while sample and sample[-1] >= ord("0") and len(sample) < 16 * _SAMPLE_BYTES and (more := stream.read(2)):
        sample += more
    return bytes(sample)


def read_json(file: Path) -> Any:
    with opened(file) as stream:
        if file.stat().st_size > MAX_JSON_BYTES:
            raise Step1XError(
                f"{file} is over {MAX_JSON_BYTES // 2**20} MB, which is the limit. Save it as JSON Lines."
            )
        return parsed(stream.read(), file)


def parsed(text: str, file: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {first_line + error.lineno - 1}, column {error.colno}: {error.msg}"
    except (ValueError, RecursionError):
        where = "it is nested too deeply, or has a huge number"
    raise Step1XError(f"{file} is not valid JSON ({where}). Correct it, or save it again.")
