"""CSV in which text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA = re.compile(r"'*\s*[=+\-@\t\r＝＋－＠]")


def guarded(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. A leading apostrophe stops that."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]], for_excel: bool = True) -> bytes:
    """Excel takes a file for UTF-8 only if it has a byte-order mark, which some scripts take for part of a name."""
    text = io.StringIO()
    # Quoted throughout, because where the separator is a semicolon, Excel would otherwise split a text at one.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(guarded, header))
    writer.writerows(map(guarded, row) for row in rows)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8", errors="replace")


def json_bytes(contents: Any) -> bytes:
    return (json.dumps(contents, ensure_ascii=False, indent=1, allow_nan=False) + "\n").encode(errors="replace")
