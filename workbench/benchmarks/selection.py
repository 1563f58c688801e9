"""Chooses a benchmark's rows by language, category, subset, wording and count."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash
from ..runs.rows import Row

WORDINGS = ("original", "diverse")
"""The values of a row's `instructions` field, in a benchmark that words each instruction in two ways."""


@dataclass(frozen=True)
class RowFilter:
    language: str | None = None
    categories: tuple[str, ...] = ()
    subset: str | None = None
    instructions: str | None = None
    count: int | None = None

    def admits(self, fields: dict[str, Any]) -> bool:
        return (
            self.language in (None, fields.get("language"))
            and self.instructions in (None, fields.get("instructions"))
            and (not self.categories or fields["category"] in self.categories)
            and (self.subset is None or self.subset in fields.get("subsets", ()))
        )

    def test(self, rows: Callable[[], Iterator[Row]]) -> Callable[[Row], bool]:
        if self.count is None:
            return lambda row: self.admits(row.fields)
        chosen = set(spread((row for row in rows() if self.admits(row.fields)), self.count))
        return lambda row: row.id in chosen


def spread(rows: Iterable[Row], count: int) -> list[str]:
    """Picks `count` row ids, taking one from each category in turn. A larger count keeps the ids of a smaller one."""
    strata = defaultdict(list)
    for row in rows:
        stratum = tuple(str(row.fields.get(name)) for name in ("category", "language", "instructions"))
        strata[stratum].append((short_hash(row.seed_key or row.id), row.id))
    turns = zip_longest(*(sorted(strata[stratum]) for stratum in sorted(strata)))
    return [entry[1] for turn in turns for entry in turn if entry][:count]


def selected(rows: Callable[[], Iterator[Row]], selections: Iterable[RowFilter]) -> Callable[[], Iterator[Row]]:
    """The rows that pass at least one of the filters."""
    tests = [selection.test(rows) for selection in selections]

    def chosen() -> Iterator[Row]:
        return (row for row in rows() if any(test(row) for test in tests))

    if next(chosen(), None) is None:
        raise Step1XError("No row of the dataset fits the choice of language, category and subset. Choose more rows.")
    return chosen
