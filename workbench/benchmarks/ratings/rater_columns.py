"""Finds the columns of numbers in a table, and tells which of them are raters."""

import re
from collections.abc import Sequence
from statistics import median

from ...tables.reading import Line, folded
from ...tables.summaries import is_summary

RATER = ("annotator", "participant", "subject", "user", "worker")
_OTHER_DATA = re.compile(
    r"(^|[\W_])(id|index|no|n|row|order|rank|unnamed|seed|steps?|cfg|width|height|size|time|timestamp|duration|seconds"
    r"|date|year|mean|avg|score|sc|pq|clip|dino|ssim|psnr|lpips|序号|编号)($|[\W_])",
    re.I,
)


def is_numeric(line: Line, name: str) -> bool:
    return bool(re.fullmatch(r"[\s'\u2212+\-.,e]*\d[\d\s+\-.,e]*", str(line.cells.get(name)), re.I))


def is_called_a_rater(name: str) -> bool:
    return folded(name).startswith(("rater", *RATER))


def rater_columns(lines: Sequence[Line], names: Sequence[str]) -> list[str]:
    """A column that has a person's name counts if it has mostly numbers, and they are on the other raters' scale."""
    numbers = {name: [line.number(name) or 0 for line in lines if is_numeric(line, name)] for name in names}
    called = list(filter(is_called_a_rater, names))
    possible = [
        name
        for name in names
        if 2 * len(numbers[name]) > sum(bool(str(line.cells.get(name) or "").strip(" -–")) for line in lines)
        and not (_OTHER_DATA.search(name) or (is_summary(name) and not _is_a_person(lines, name, names)))
    ]
    tops = [max(numbers[name]) for name in called or possible if numbers[name]]
    return [
        name
        for name in names
        if name in called or (name in possible and max(numbers[name]) <= 2.5 * median(tops or [1e9]))
    ]


def _is_a_person(lines: Sequence[Line], name: str, names: Sequence[str]) -> bool:
    """Max and Min are people, unless they have the highest or the lowest of the others' ratings in every row."""
    if (pick := {"max": max, "min": min}.get(folded(name))) is None:
        return False
    others = [other for other in names if not (is_summary(other) or _OTHER_DATA.search(other))]
    rows = [(line, [line.number(other) or 0 for other in others if is_numeric(line, other)]) for line in lines]
    return len(others) < 2 or any(
        own and is_numeric(line, name) and line.number(name) != pick(own) for line, own in rows
    )
