"""Means with 95% confidence intervals. The intervals cover the sampling of rows, but not the judge's own variation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ...runs.journal import Record

Scale = tuple[float, float]
"""The lowest and the highest value that there can be. No interval goes beyond them."""
_UNBOUNDED: Scale = (-math.inf, math.inf)
SCALES: dict[str, Scale] = {
    **dict.fromkeys(("sc", "pq", "overall"), (0, 10)),
    **dict.fromkeys(("l1", "l2", "changed"), (0, 1)),
    **dict.fromkeys(("ssim", "region_accuracy", "clip_i", "clip_t", "dino"), (-1, 1)),
    **dict.fromkeys(("psnr", "drift", "cast"), (0, math.inf)),
}


@dataclass(frozen=True)
class Cell:
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    failed: int = 0

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out 0, so that a difference is more than chance."""
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def within(self, lowest: float, highest: float) -> "Cell":
        if self.value is None or self.low is None or self.high is None:
            return self
        low, high = max(self.low, min(lowest, self.value)), min(self.high, max(highest, self.value))
        return replace(self, low=float(low), high=float(high))


@dataclass(frozen=True)
class Value:
    of: Callable[[Record], float | None]
    scale: Scale = _UNBOUNDED


def value_of(name: str, scale: Scale | None = None) -> Value:
    return Value(lambda record: record.values.get(name), scale or SCALES.get(name, _UNBOUNDED))


def _numbers(records: Sequence[Record], value: Value) -> list[float]:
    return [number for record in records if record.error is None and (number := value.of(record)) is not None]


def _failures(records: Sequence[Record]) -> int:
    return sum(record.error is not None for record in records)


def mean(records: Sequence[Record], value: Value) -> Cell:
    return sum_of_means([records], value, 1)


def sum_of_means(groups: Sequence[Sequence[Record]], value: Value, weight: float) -> Cell:
    cell = estimate([_numbers(group, value) for group in groups], weight, value.scale)
    return replace(cell, failed=sum(map(_failures, groups)))


def estimate(groups: Sequence[Sequence[float]], weight: float, scale: Scale = _UNBOUNDED) -> Cell:
    """The sum of the groups' means, times `weight`, with Welch's interval (which SciPy has for only two groups).

    There is no value if a group is empty, and no interval if a group has only one row.
    """
    samples = [np.array(group) for group in groups]
    count, smallest = sum(map(len, samples)), min(map(len, samples), default=0)
    if not smallest:
        return Cell(None, n=count)
    centre = weight * float(sum(sample.mean() for sample in samples))
    if smallest == 1:
        return Cell(centre, n=count)
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    spread = sum(variance**2 / (len(sample) - 1) for variance, sample in zip(variances, samples, strict=True))
    half = (
        weight * math.sqrt(variances.sum()) * float(special.stdtrit(variances.sum() ** 2 / spread, 0.975))
        if spread
        else 0
    )
    lowest, highest = (weight * len(groups) * end for end in scale)
    return Cell(centre, centre - half, centre + half, count).within(lowest, highest)


def share(records: Sequence[Record], value: Value) -> Cell:
    """The share of ones among values that are 0 or 1, with Wilson's interval."""
    from scipy.stats import binomtest  # too slow to import at start-up

    numbers = _numbers(records, value)
    if not numbers:
        return Cell(None, n=0, failed=_failures(records))
    low, high = binomtest(round(sum(numbers)), len(numbers)).proportion_ci(method="wilson")
    return Cell(sum(numbers) / len(numbers), float(low), float(high), len(numbers), _failures(records))


def having(records: Sequence[Record], **wanted: str | None) -> list[Record]:
    """The records whose fields have the wanted values. None matches anything, and `subset` any of a row's subsets."""
    subset = wanted.pop("subset", None)
    return [
        record
        for record in records
        if all(value in (None, record.fields.get(name)) for name, value in wanted.items())
        and (subset is None or subset in record.fields.get("subsets", ()))
    ]
