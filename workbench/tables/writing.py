"""Write JSON, and CSV in which a spreadsheet never runs text as a formula."""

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
    """`for_excel` adds the byte-order mark that Excel needs for UTF-8. Some scripts read it as part of the header."""
    text = io.StringIO()
    # All text is quoted. Otherwise Excel would split it at semicolons in locales where they are the separator.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(guarded, header))
    writer.writerows(map(guarded, row) for row in rows)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8", errors="replace")


def json_bytes(contents: Any) -> bytes:
    return (json.dumps(contents, ensure_ascii=False, indent=1, allow_nan=False) + "\n").encode(errors="replace")
