"""Open a user's data file as text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ...engine.common.text_files import encoding_of

MAX_JSON_BYTES = 256 * 2**20
_MAX_BYTES = 2 * 2**30


@contextmanager
def opened(file: Path) -> Iterator[TextIO]:
    try:
        with _open(file) as text:
            yield text
    except UnicodeError:
        if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise Step1XError(Notice("tables.spreadsheet", file=file)) from None
        raise Step1XError(Notice("tables.not_text", file=file)) from None


def _open(file: Path) -> TextIO:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise Step1XError(Notice("tables.too_large", file=file, limit=_MAX_BYTES // 2**30))
        return file.open(encoding=encoding_of(file.read_bytes()))
    except OSError as error:
        raise Step1XError(Notice("tables.cannot_read", file=file, error=error.strerror)) from None


def read_json(file: Path) -> Any:
    with opened(file) as stream:
        if file.stat().st_size > MAX_JSON_BYTES:
            raise Step1XError(Notice("tables.json_too_large", file=file, limit=MAX_JSON_BYTES // 2**20))
        return parsed(stream.read(), file)


def parsed(text: str, file: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = Notice("tables.json_place", line=first_line + error.lineno - 1, column=error.colno, error=error.msg)
    except (ValueError, RecursionError):
        where = Notice("tables.json_too_deep")
    raise Step1XError(Notice("tables.bad_json", file=file, where=where))
