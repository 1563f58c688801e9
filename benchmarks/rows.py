"""A benchmark's rows, and choosing among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..errors import Step1XError
from ..imaging.files import Photo, read_photo
from ..runs.names import short_hash
from ..runs.work import RowError

MAX_PICTURE_BYTES = 2**30


@dataclass(frozen=True)
class Row:
    id: str
    fields: dict[str, Any]
    """Always has `instruction` and `category`. It is kept in the journal."""
    pictures: dict[str, bytes | Callable[[], bytes]]
    """Files' contents, read only when they are needed."""
    seed_key: str | None = None
    """In place of the id, for rows that should share a seed."""

    @property
    def instruction(self) -> str:
        return str(self.fields["instruction"])

    def fetched(self) -> "Row":
        return replace(self, pictures={name: self.data(name) for name in self.pictures})

    def data(self, name: str) -> bytes:
        data = self.pictures[name]
        return data if isinstance(data, bytes) else data()

    def photo(self, name: str = "source") -> Photo:
        try:
            return read_photo(Path(f"its {name}"), self.data(name))
        except Step1XError as error:
            raise RowError(str(error)) from None


def contents_of(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_PICTURE_BYTES:
            raise RowError(f"{file} is over {MAX_PICTURE_BYTES // 2**20} MB, which is the limit. Scale it down.")
        return file.read_bytes()
    except (OSError, ValueError) as error:
        raise RowError(f"Cannot read {file}: {getattr(error, 'strerror', error)}. Check the path.") from None


class Distinct:
    """Numbers a key that has come before, also in another case, which some file systems cannot tell apart."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = defaultdict(int)

    def __call__(self, key: str, within: str = "") -> str:
        place = short_hash(within.casefold(), key.casefold())
        self._seen[place] += 1
        return key if self._seen[place] == 1 else self(f"{key}~{self._seen[place]}", within)


@dataclass(frozen=True)
class Selection:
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
    """Ids, from each category in turn. A smaller count gives a part of a larger one."""
    strata = defaultdict(list)
    for row in rows:
        stratum = tuple(str(row.fields.get(name)) for name in ("category", "language", "instructions"))
        strata[stratum].append((short_hash(row.seed_key or row.id), row.id))
    turns = zip_longest(*(sorted(strata[stratum]) for stratum in sorted(strata)))
    return [entry[1] for turn in turns for entry in turn if entry][:count]


def selected(rows: Callable[[], Iterator[Row]], selections: Iterable[Selection]) -> Callable[[], Iterator[Row]]:
    """The rows that any of `selections` has."""
    tests = [selection.test(rows) for selection in selections]

    def chosen() -> Iterator[Row]:
        return (row for row in rows() if any(test(row) for test in tests))

    if next(chosen(), None) is None:
        raise Step1XError("No row of the dataset fits the choice of language, category and subset. Widen it.")
    return chosen
