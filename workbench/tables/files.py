"""Open a user's data file as text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ...engine.common.errors import Step1XError
from ...engine.common.text_files import encoding_of

MAX_JSON_BYTES = 256 * 2**20
_MAX_BYTES = 2 * 2**30


@contextmanager
def opened(file: Path) -> Iterator[TextIO]:
    try:
        with _open(file) as text:
            yield text
    except UnicodeError:
        is_spreadsheet = file.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers")
        what = "a spreadsheet's own file" if is_spreadsheet else "not UTF-8 or any other text that can be read"
        raise Step1XError(f"{file} is {what}. Save it as UTF-8; in Excel, as CSV UTF-8.") from None


def _open(file: Path) -> TextIO:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise Step1XError(f"{file} is over {_MAX_BYTES // 2**30} GB, which is the limit. Split it.")
        return file.open(encoding=encoding_of(file.read_bytes()))
    except OSError as error:
        raise Step1XError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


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
