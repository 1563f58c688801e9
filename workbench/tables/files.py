"""Open a user's data file as text."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..errors import Step1XError

MAX_JSON_BYTES = 256 * 2**20


@contextmanager
def opened(file: Path) -> Iterator[TextIO]:
    try:
        with file.open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise Step1XError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise Step1XError(f"{file} is a spreadsheet's own file. Save it as CSV UTF-8.")
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        if b"\0" in start and not is_utf16:
            raise UnicodeError
        with file.open(encoding="utf-16" if is_utf16 else "utf-8-sig") as text:
            yield text
    except UnicodeError:
        raise Step1XError(f"{file} is not UTF-8 text. Save it as UTF-8; in Excel, as CSV UTF-8.") from None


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
