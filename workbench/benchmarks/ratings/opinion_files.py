"""Reads people's ratings and scorers' numbers from tables, from scored runs and from ImagenHub's published files."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.scoring.metrics.opinion import Item, Ratings
from ...tables.files import read_json
from ...tables.reading import Aliases, Line, WrongColumnsError, folded, read_table
from ...tables.summaries import without_summaries
from ..freshness import load_current
from ..registry import BENCHMARKS
from ..results import scorings_in
from .rater_columns import RATER, is_called_a_rater, is_numeric, rater_columns

OVERALL = "overall"
ITEM = ("uid", "key", "edited", "result", "image", "file", "name", "id")  # "id" is last: it may be a row number
RATING = ("mos", "grade", "score", "answer")
EDITOR = ("model", "method", "system")
_PAIR = re.compile(r"\[\s*([\d.]+)\s*,\s*([\d.]+)\s*\]")
_NOT_SCORES = {"item", "editor", "category", "instruction", "prompt", "source", "fold", "index", *ITEM}


@dataclass
class Opinions:
    aspects: dict[str, Ratings] = field(default_factory=lambda: defaultdict(lambda: defaultdict(dict)))
    notes: list[str] = field(default_factory=list)
    """Tells the user how the files were read, and what was left out."""

    def add(self, line: Line, aspect: str, item: Item, rater: str, value: float) -> None:
        if self.aspects[aspect][item].setdefault(rater, value) != value:
            raise line.error(
                f"{rater!r} has rated {item[1][:60]!r} before, differently. Keep one, or add a rater column."
            )


@dataclass(frozen=True)
class Scores:
    scorer: str
    aspect: str
    values: dict[Item, float]
    note: str = ""


def item_of(line: Line) -> Item:
    return line.text("editor").casefold(), line.key("item", required=True)


def read_ratings(files: Sequence[Path], raters: Sequence[str] = ()) -> Opinions:
    """A file without a rater column is read as the ratings of one person, or as mean ratings.

    `raters` names the columns to read, in tables that have one for each rater.
    """
    opinions = Opinions()
    names = [file.stem if sum(other.stem == file.stem for other in files) == 1 else str(file) for file in files]
    for file, rater in zip(files, names, strict=True):
        if raters:
            _add_columns(_rows(file, dict.fromkeys(raters, ()), opinions.notes), raters, opinions)
            continue
        try:
            _read_long(file, rater, opinions)
        except WrongColumnsError as error:
            if not _read_wide(file, rater, opinions):
                raise error from None
    if not opinions.aspects:
        raise Step1XError("The ratings are all empty. Check the files.")
    for ratings in opinions.aspects.values():  # files that share no item are parts of one list, such as train and test
        if all(len(own) == 1 and own.keys() <= {*names} for own in ratings.values()):
            ratings.update({item: {names[0]: value} for item, own in ratings.items() for value in own.values()})
    return opinions


def _rows(file: Path, required: Aliases, notes: list[str]) -> list[Line]:
    lines = read_table(file, {"item": ITEM, **required}, {"rater": RATER, "editor": EDITOR})
    return list(without_summaries(lines, ("item", "rater", "editor"), notes))


def _read_long(file: Path, rater: str, opinions: Opinions) -> None:
    """Reads a table that has one rating in each row."""
    lines = _rows(file, {"rating": RATING}, opinions.notes)
    for line in lines:
        if (value := line.number("rating")) is not None:
            opinions.add(line, OVERALL, item_of(line), line.key("rater").casefold() or rater, value)
    if others := rater_columns(lines, [name for name in _columns(lines) if name not in ("rating", "rater")]):
        opinions.notes.append(
            f"{file.name}: only its rating column was read, and not {', '.join(others)}. "
            "If those are raters, name all the raters' columns with --raters."
        )


def _read_wide(file: Path, rater: str, opinions: Opinions) -> bool:
    """Reads a table that has a column for each rater, and returns whether it found any ratings."""
    try:
        lines = _rows(file, {}, opinions.notes)
    except WrongColumnsError:
        return False
    if _read_imagenhub(lines, rater, opinions):
        return True
    if any("rater" in line.cells for line in lines) or not (raters := rater_columns(lines, _columns(lines))):
        return False
    _add_columns(lines, raters, opinions)
    others = [name for name in _columns(lines) if name not in raters]
    if others or not all(map(is_called_a_rater, raters)):
        unread = f" These were not: {', '.join(others)}." * bool(others)
        read = f"these columns were read as raters: {', '.join(raters)}.{unread}"
        opinions.notes.append(f"{file.name}: {read} To choose others, use --raters.")
    return True


def _add_columns(lines: Sequence[Line], raters: Sequence[str], opinions: Opinions) -> None:
    for line, name in product(lines, raters):
        if (number := line.number(name)) is not None:
            opinions.add(line, OVERALL, item_of(line), name.casefold(), number)


def _read_imagenhub(lines: Sequence[Line], rater: str, opinions: Opinions) -> bool:
    """ImagenHub's tables have a column for each editor, with [SC, PQ] in its cells."""
    found = False
    for line in lines:
        for name, cell in line.cells.items():
            if pair := _PAIR.fullmatch(str(cell).strip()):
                sc, pq = (Line(line.file, line.place, {name: text}).number(name) or 0 for text in pair.groups())
                for aspect, value in (("sc", sc), ("pq", pq), (OVERALL, math.sqrt(sc * pq))):
                    opinions.add(line, aspect, (name.casefold(), line.text("item")), rater, value)
                found = True
    return found


def read_scores(path: Path) -> list[Scores]:
    if path.is_dir():
        return _from_runs(path)
    contents: Any = read_json(path) if path.suffix.lower() == ".json" else None
    return list(_from_imagenhub(path, contents) if _is_imagenhub(contents) else _from_table(path))


def _from_runs(folder: Path) -> list[Scores]:
    found: dict[str, dict[Item, float]] = defaultdict(dict)
    outdated = 0
    for run in scorings_in(folder):
        if (name := run.settings["benchmark"]) not in BENCHMARKS:
            raise Step1XError(f"{run.folder} is a run of {name}, which this pack lacks. Name a table of its scores.")
        scored = load_current(BENCHMARKS[name], run)
        outdated += len(scored.outdated)
        for record in (record for record in scored.records if record.error is None):
            for name, value in record.values.items():
                if isinstance(value, float):
                    found[f"{scored.label} {name}"][scored.editor.casefold(), record.id] = value
    if not found:
        raise Step1XError(f"{folder} has no scores. Run `step1x bench score` on it, or name a table of scores.")
    note = f"{outdated:,} scores in {folder} are out of date, and were left out. Run `step1x bench score` on it again."
    return [Scores(name, OVERALL, values, note * bool(outdated)) for name, values in found.items()]


def _from_table(file: Path) -> Iterator[Scores]:
    """Each column that has numbers is a scorer."""
    notes: list[str] = []
    lines = list(without_summaries(read_table(file, {"item": ITEM}, {"editor": EDITOR}), ("item", "editor"), notes))
    if not (numeric := _number_columns(lines)):
        raise Step1XError(f"{file} has no column of numbers beside its items. Add one for each scorer.")
    for name in numeric:
        values: dict[Item, float] = {}
        for line in lines:
            if (value := line.number(name)) is not None and values.setdefault(item_of(line), value) != value:
                raise line.error(f"{line.text('item')[:60]!r} appears twice. Keep one, or add an editor column.")
        aspect = folded(name) if folded(name) in ("sc", "pq") else OVERALL
        yield Scores(f"{file.stem} {name}", aspect, values, " ".join(notes))


def _columns(lines: Sequence[Line]) -> list[str]:
    return [name for name in dict.fromkeys(n for line in lines for n in line.cells) if folded(name) not in _NOT_SCORES]


def _number_columns(lines: Sequence[Line]) -> list[str]:
    return [
        name for name in _columns(lines) if 2 * sum(is_numeric(line, name) for line in lines) > _filled(lines, name)
    ]


def _filled(lines: Sequence[Line], name: str) -> int:
    return sum(len(str(line.cells.get(name) or "").strip()) > 4 or is_numeric(line, name) for line in lines)


def _is_imagenhub(contents: Any) -> bool:
    for _ in range(2):
        contents = next(iter(contents.values()), None) if isinstance(contents, dict) else None
    return isinstance(contents, dict) and {"SC", "PQ"} <= contents.keys()


def _from_imagenhub(file: Path, contents: dict[str, Any]) -> Iterator[Scores]:
    values: dict[str, dict[Item, float]] = defaultdict(dict)
    guesses = 0
    try:
        for editor, items in contents.items():
            for key, calls in items.items():
                sc, pq = (min(calls[call]["score"]) / 10 for call in ("SC", "PQ"))
                guesses += sum(str(calls[call].get("reasoning")).startswith("guess_if") for call in ("SC", "PQ"))
                for aspect, value in (("sc", sc), ("pq", pq), (OVERALL, math.sqrt(sc * pq))):
                    values[aspect][editor.casefold(), key] = value
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Step1XError(f"{file} has an entry without a list of scores under SC and PQ. Remove it.") from None
    note = f"{guesses} of its scores are the official parser's random guesses, as in the published figures." * (
        guesses > 0
    )
    return (Scores(file.stem, aspect, own, note) for aspect, own in values.items())
