"""Read the rows of a CSV, TSV, JSON or JSON Lines file, allowing for titles, blank rows and varied column names."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from ...engine.common.errors import NoRowsError, Step1XError
from ...engine.common.notices import Notice, Words
from .files import opened, parsed, read_json
from .writing import unguarded

MAX_ROWS = 2_000_000
_MAX_LINE = 2**20
_ABOVE_HEADER = 30
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
_TRUTHS = dict.fromkeys(("true", "t", "1", "1.0", "yes", "y", "x", "wahr", "vrai", "是"), True)
_TRUTHS |= dict.fromkeys(("false", "f", "0", "0.0", "no", "n", "", "falsch", "faux", "否"), False)

Aliases = Mapping[str, Sequence[str]]
"""Maps each column's name to its aliases. If a table has several of them, the first one listed is used."""


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


@dataclass(frozen=True)
class Line:
    file: Path
    where: Words
    cells: dict[str, Any]
    """Requested columns are keyed by the name that the caller gave. Other columns keep the file's names."""
    comma_is_decimal: bool = False
    spellings: Mapping[str, str] = field(default_factory=dict)
    """For each name in `cells`, the file's own name for that column."""

    @property
    def place(self) -> str:
        """`where` in English, which also names a row that has no id."""
        return str(self.where)

    def error(self, what: Words) -> Step1XError:
        return Step1XError(Notice("tables.in_row", file=self.file, place=self.where, what=what))

    def text(self, name: str, required: bool = False) -> str:
        value = self.cells.get(name)
        if isinstance(value, list | dict):
            raise self.error(Notice("tables.several_values", column=name))
        text = "" if value is None else unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip()
        if required and not text:
            raise self.error(Notice("tables.empty_cell", column=name))
        return text.encode(errors="replace").decode()

    def key(self, name: str, required: bool = False) -> str:
        """Read an id. pandas writes the id 12 as 12.0 if its column has an empty cell, so ".0" is removed."""
        return re.sub(r"^(\d+)\.0$", r"\1", self.text(name, required))

    def number(self, name: str) -> float | None:
        """None for a cell that is empty or has a marker such as N/A."""
        text = unicodedata.normalize("NFKC", self.text(name)).lstrip("'").replace("\u2212", "-")
        if text.lower() in _BLANKS:
            return None
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) and not self.comma_is_decimal:
            raise self.error(Notice("tables.unclear_comma", column=name, text=text))
        if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", text, re.I):
            raise self.error(Notice("tables.not_a_number", column=name, text=text[:40]))
        if not math.isfinite(value := float(text.replace(",", "."))):
            raise self.error(Notice("tables.huge_number", column=name))
        return value

    def flag(self, name: str) -> bool:
        if (text := self.text(name).lower()) not in _TRUTHS:
            raise self.error(Notice("tables.not_a_flag", column=name, text=text[:40]))
        return _TRUTHS[text]


class WrongColumnsError(Step1XError):
    pass


def read_table(file: Path, required: Aliases, optional: Aliases | None = None) -> Iterator[Line]:
    """Yields one row at a time. Only a plain JSON file is parsed whole."""
    columns = _Columns(file, required, optional or {})
    with opened(file) as stream:
        first = next((line.strip() for line in _lines(stream, file) if line.strip()), "")
        stream.seek(0)
        is_json = re.match(r'\{\s*("|\}|$)|\[\s*(\{|\]|$)', first)
        rows = _json_rows(file, stream, first, columns) if is_json else _csv_rows(file, stream, columns)
        count = 0
        for count, line in enumerate(rows, 1):
            if count > MAX_ROWS:
                raise Step1XError(Notice("tables.too_many_rows", file=file, limit=MAX_ROWS))
            yield line
    if not count:
        raise NoRowsError(Notice("tables.no_rows", file=file))


def _lines(stream: TextIO, file: Path) -> Iterator[str]:
    while line := stream.readline(_MAX_LINE):
        if len(line) == _MAX_LINE and not line.lstrip().startswith(("[", "{")):
            raise Step1XError(Notice("tables.long_line", file=file, limit=_MAX_LINE))
        yield line


@dataclass(frozen=True)
class _Columns:
    file: Path
    required: Aliases
    optional: Aliases

    def named(self, header: Iterable[str]) -> list[str] | None:
        """The header with each alias replaced by its column's name, or None if a required column is missing."""
        names = [name.strip() for name in header]
        spellings, taken = [folded(name) for name in names], set()
        for ours, others in {**self.required, **self.optional}.items():
            found = next((s for s in map(folded, (ours, *others)) if s in spellings and s not in taken), None)
            if found is None and ours in self.required:
                return None
            if spellings.count(found or "\0") > 1:
                raise Step1XError(Notice("tables.column_twice", file=self.file, column=ours))
            if found:
                names[spellings.index(found)] = ours
                taken.add(found)
        return names

    def error(self, seen: Iterable[str]) -> WrongColumnsError:
        names: list[list[Words]] = [[ours, *others[:2]] for ours, others in self.required.items()]
        wanted = reduce(_both, [reduce(_either, each) for each in names]) if names else ""
        found = ", ".join(name.strip()[:30] for name in islice(seen, 12)) or Notice("tables.nothing")
        return WrongColumnsError(Notice("tables.wrong_columns", file=self.file, wanted=wanted, found=found))


def _either(first: Words, second: Words) -> Words:
    return Notice("tables.either", first=first, second=second)


def _both(first: Words, second: Words) -> Words:
    return Notice("tables.both", first=first, second=second)


def _csv_rows(file: Path, stream: TextIO, columns: _Columns) -> Iterator[Line]:
    top = list(islice(_lines(stream, file), _ABOVE_HEADER))
    split = [(n, mark, _cells(line, mark)) for n, line in enumerate(top) for mark in ",;\t|"]
    headers = ((n, mark, cells, names) for n, mark, cells in split if (names := columns.named(cells)))
    if (header := next(headers, None)) is None:
        widest = sorted((cells for _, _, cells in split), key=len, reverse=True)
        raise columns.error(widest[0] if widest else [])
    above, mark, spelled, names = header
    own = {name: spelling.strip() for name, spelling in zip(names, spelled, strict=True) if name}
    width = max(index for index, name in enumerate(names) if name) + 1
    stream.seek(0)
    reader = csv.reader(
        islice(_lines(stream, file), above + 1, None), delimiter=mark, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            line = Line(file, Notice("tables.line", number=above + 1 + reader.line_num), {}, mark == ";", own)
            if cells == spelled or not "".join(cells).strip(" \t\x1a\xa0"):
                continue
            if "".join(cells[width:]).strip():
                raise line.error(Notice("tables.too_many_cells", mark=mark))
            line.cells.update((name, unguarded(cell)) for name, cell in zip(names, cells, strict=False) if name)
            yield line
    except csv.Error as error:
        number = above + 1 + reader.line_num
        raise Step1XError(Notice("tables.bad_quotes", file=file, line=number, error=str(error))) from None


def _cells(line: str, mark: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
    except csv.Error:
        return []


def _json_rows(file: Path, stream: TextIO, first: str, columns: _Columns) -> Iterator[Line]:
    rows: Iterable[tuple[Notice, Any]]
    is_lines = (
        first.startswith("{") and first.endswith("}") and sum(1 for _ in islice(filter(str.strip, stream), 2)) > 1
    )
    stream.seek(0)
    if is_lines:
        numbered = ((number, text) for number, text in enumerate(stream, 1) if text.strip())
        rows = ((Notice("tables.line", number=n), parsed(text.lstrip("\ufeff"), file, n)) for n, text in numbered)
    else:
        rows = ((Notice("tables.row", number=number), row) for number, row in enumerate(_listed(read_json(file)), 1))
    for place, row in rows:
        if not isinstance(row, dict):
            raise Step1XError(Notice("tables.not_an_object", file=file, place=place))
        if row:
            if (names := columns.named(row)) is None:
                raise WrongColumnsError(Notice("tables.at", place=place, error=columns.error(row)))
            yield Line(
                file, place, dict(zip(names, row.values(), strict=True)), spellings=dict(zip(names, row, strict=True))
            )


def _listed(contents: Any) -> list[Any]:
    """Find the rows in a list, an object that contains one list, an object of rows keyed by id, or a single row."""
    if isinstance(contents, list):
        return contents
    lists = [value for value in contents.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if all(isinstance(value, dict) for value in contents.values()):
        return [row if "id" in map(folded, row) else {"id": key} | row for key, row in contents.items()]
    return [contents]
