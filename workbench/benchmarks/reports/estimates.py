"""Means with 95% intervals. They allow for which rows were drawn, and not for the judge's own variation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..runs.journal import Record

_Z = 1.959964
Value = Callable[[Record], float | None]


@dataclass(frozen=True)
class Cell:
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    failed: int = 0


def value_of(name: str) -> Value:
    return lambda record: record.values.get(name)


def _numbers(records: Sequence[Record], value: Value) -> list[float]:
    return [number for record in records if record.error is None and (number := value(record)) is not None]


def _failures(records: Sequence[Record]) -> int:
    return sum(record.error is not None for record in records)


def mean(records: Sequence[Record], value: Value) -> Cell:
    return sum_of_means([records], value, 1)


def sum_of_means(groups: Sequence[Sequence[Record]], value: Value, weight: float) -> Cell:
    """Times `weight`, with Welch's interval. An empty group leaves no value, and one of one row no interval."""
    samples, failed = [np.array(_numbers(group, value)) for group in groups], sum(map(_failures, groups))
    count, smallest = sum(map(len, samples)), min(map(len, samples), default=0)
    if not smallest:
        return Cell(None, n=count, failed=failed)
    centre = weight * float(sum(sample.mean() for sample in samples))
    if smallest == 1:
        return Cell(centre, n=count, failed=failed)
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    spread = sum(variance**2 / (len(sample) - 1) for variance, sample in zip(variances, samples, strict=True))
    half = (
        weight * math.sqrt(variances.sum()) * float(special.stdtrit(variances.sum() ** 2 / spread, 0.975))
        if spread
        else 0
    )
    return Cell(centre, centre - half, centre + half, count, failed)


def share(records: Sequence[Record], value: Value) -> Cell:
    """Of zeros and ones, with Wilson's interval."""
    numbers = _numbers(records, value)
    if not numbers:
        return Cell(None, n=0, failed=_failures(records))
    count, rate = len(numbers), sum(numbers) / len(numbers)
    centre = (rate + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return Cell(rate, centre - half, centre + half, count, _failures(records))


def having(records: Sequence[Record], **wanted: str | None) -> list[Record]:
    """`subset` is looked for among a row's subsets. None admits all."""
    subset = wanted.pop("subset", None)
    return [
        record
        for record in records
        if all(value in (None, record.fields.get(name)) for name, value in wanted.items())
        and (subset is None or subset in record.fields.get("subsets", ()))
    ]
