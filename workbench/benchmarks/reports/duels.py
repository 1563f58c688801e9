"""Which of two editors is ahead, from their difference on each row that both have a score for."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, pstdev, stdev
from typing import Any

from scipy import special

from ...runs.journal import Record
from ..scores import Scored
from .estimates import Cell, Value, estimate

# With fewer, even an editor that wins every time would do so by chance more often than one time in twenty.
FEWEST = 6
_SHOWN = 4


@dataclass(frozen=True)
class Yardstick:
    """The one value by which a benchmark's editors are compared. A higher value is better."""

    name: str
    value: Value
    by_category: bool = False
    """Whether each category counts the same. Otherwise each image does."""
    has_one_scale: bool = True
    """If not, each category's differences are divided by its standard deviation before they are averaged."""
    caveat: str = ""
    footing: Callable[[Scored], Hashable] = lambda run: None
    """Only runs for which this is the same are compared."""


@dataclass(frozen=True)
class Pair:
    ahead: Record
    behind: Record
    difference: float
    scaled: float


@dataclass(frozen=True)
class Duel:
    ahead: Scored
    behind: Scored
    yardstick: Yardstick
    pairs: list[Pair]
    overall: Cell
    categories: dict[str, Cell]
    unshared: int
    """How many rows have a score for only one of the two."""

    @property
    def most_different(self) -> dict[str, list[Pair]]:
        """For each of the two editors, the rows on which it leads by the most."""
        ranked = sorted(self.pairs, key=lambda pair: (-abs(pair.scaled), pair.ahead.id))
        sides = (self.ahead.name, 1), (self.behind.name, -1)
        return {name: [pair for pair in ranked if sign * pair.difference > 0][:_SHOWN] for name, sign in sides}

    @property
    def sentence(self) -> str:
        first, second, cell = self.ahead.name, self.behind.name, self.overall
        rows = f"the {len(self.pairs):,} rows that both have" if len(self.pairs) > 1 else "the one row that both have"
        if not round(cell.value or 0, 9):
            return f"{first} and {second} are level in {self.yardstick.name}, on {rows}."
        unit = "" if self.yardstick.has_one_scale else " standard deviations"
        lead = f"{first} is ahead of {second} by {cell.value:.3g}{unit} in {self.yardstick.name}, on {rows}"
        if cell.low is None or cell.high is None:
            return f"{lead}. They differ on too few to tell whether that is more than chance."
        interval = f"95% interval: {cell.low:.3g} to {cell.high:.3g}"
        return f"{lead}. That {'is more than' if cell.is_clear else 'could be'} chance ({interval})."

    @property
    def details(self) -> str:
        said = []
        for run, sign in ((self.ahead, 1), (self.behind, -1)):
            won = [name for name, cell in self.categories.items() if cell.is_clear and sign * (cell.value or 0) > 0]
            if won and len(self.categories) > 1:
                said.append(f"By category, {run.name} leads by more than chance in {', '.join(won)}.")
        if self.unshared:
            said.append(f"Rows that have a score for only one of the two are left out ({self.unshared:,}).")
        return " ".join(filter(None, [*said, self.yardstick.caveat]))

    def as_json(self) -> dict[str, Any]:
        return {
            "ahead": self.ahead.name,
            "behind": self.behind.name,
            "measure": self.yardstick.name,
            "difference": vars(self.overall),
            "is_more_than_chance": self.overall.is_clear,
            "by_category": {name: vars(cell) for name, cell in self.categories.items()},
            "rows": len(self.pairs),
            "unshared": self.unshared,
            "most_different": {name: [pair.ahead.id for pair in own] for name, own in self.most_different.items()},
            "sentence": self.sentence,
        }


def duels(runs: Sequence[Scored], yardstick: Yardstick) -> list[Duel]:
    """Compares the leader with each other run, the closest first. The runs must have had the same judge."""
    found = []
    for footing in dict.fromkeys(map(yardstick.footing, runs)):
        leaders = _of_the_leader([run for run in runs if yardstick.footing(run) == footing], yardstick)
        # Runs that share different rows can beat each other in a circle, so even the leader may be behind one.
        turned = (duel if _lead(duel) >= 0 else _duel(duel.behind, duel.ahead, yardstick) for duel in leaders)
        found += sorted(turned, key=lambda duel: (len(duel.pairs) < FEWEST, _lead(duel)))
    return found


def is_same_editor(first: Scored, second: Scored) -> bool:
    return first is second or (first.editor, first.root) == (second.editor, second.root)


def _of_the_leader(runs: Sequence[Scored], yardstick: Yardstick) -> list[Duel]:
    """The duels of the run with the best standing. The likeliest go first, so that one duel rules out most others."""
    ranked = sorted(runs, key=lambda run: -fmean([n for _, n in _values(run, yardstick.value).values()] or [0]))
    best: list[Duel] = []
    for run in ranked:
        own = []
        for duel in (_duel(run, other, yardstick) for other in ranked if not is_same_editor(run, other)):
            if len(duel.pairs) >= FEWEST and _standing([duel]) < _standing(best):
                break
            if duel.pairs:
                own.append(duel)
        else:
            best = max(best, own, key=_standing)
    return best


def _standing(own: Sequence[Duel]) -> tuple[bool, float]:
    """A run's closest result against the others. One that has only a few rows cannot lead those that have many."""
    telling = [duel for duel in own if len(duel.pairs) >= FEWEST]
    return bool(telling), min(map(_lead, telling or own), default=-math.inf)


def _lead(duel: Duel) -> float:
    return duel.overall.value or 0


def _duel(first: Scored, second: Scored, yardstick: Yardstick) -> Duel:
    own, other = (_values(run, yardstick.value) for run in (first, second))
    shared = [key for key in own if key in other and _is_same_row(own[key][0], other[key][0])]

    def category(key: str) -> str:
        return str(own[key][0].fields["category"])

    pairs: dict[str, list[Pair]] = {}
    for name, keys in ((name, [*keys]) for name, keys in groupby(sorted(shared, key=category), category)):
        scale = 1 if yardstick.has_one_scale else pstdev([run[key][1] for run in (own, other) for key in keys]) or 1
        gaps = ((key, round(own[key][1] - other[key][1], 9)) for key in keys)
        pairs[name] = [Pair(own[key][0], other[key][0], gap, gap / scale) for key, gap in gaps]
    groups = [_by_image(each, "scaled") for each in pairs.values()]
    if not (yardstick.by_category and groups):
        groups = [[unit for group in groups for unit in group]]
    lowest, highest = yardstick.value.scale
    widest = lowest - highest, highest - lowest
    categories = {name: _mean([_by_image(each, "difference")]).within(*widest) for name, each in pairs.items()}
    overall = _mean(groups).within(*widest) if yardstick.has_one_scale else _mean(groups)
    every = [pair for each in pairs.values() for pair in each]
    return Duel(first, second, yardstick, every, overall, categories, len({*own, *other}) - len(shared))


def _values(run: Scored, value: Value) -> dict[str, tuple[Record, float]]:
    return {r.id: (r, number) for r in run.records if r.error is None and (number := value.of(r)) is not None}


def _is_same_row(first: Record, second: Record) -> bool:
    """Two of a user's tables may use the same ids. Some official score files leave the instruction out."""
    return len({record.fields["instruction"].strip() for record in (first, second)} - {""}) <= 1


def _by_image(pairs: Sequence[Pair], name: str) -> list[float]:
    """One edit's rows in two languages or wordings are not independent, so they count as one."""
    alike = defaultdict(list)
    for pair in pairs:
        alike[pair.ahead.fields["key"]].append(getattr(pair, name))
    return [fmean(own) for own in alike.values()]


def _mean(groups: Sequence[Sequence[float]]) -> Cell:
    """The mean of the groups' means. It has no interval if the editors differ on too few rows."""
    cell = estimate(groups, 1 / len(groups))
    values = [value for group in groups for value in group]
    if cell.value is None or sum(map(bool, values)) < FEWEST:
        return Cell(cell.value and round(cell.value, 9), n=cell.n)
    if min(map(len, groups)) >= FEWEST:
        return cell
    # A small group's own spread says little, and is often 0, so the spread of all the rows is used.
    error = stdev(values) * math.sqrt(sum(1 / len(group) for group in groups)) / len(groups)
    half = error * float(special.stdtrit(len(values) - 1, 0.975))
    return Cell(cell.value, cell.value - half, cell.value + half, cell.n)
