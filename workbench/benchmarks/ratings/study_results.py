"""Turns the files that a study's participants send back into preference scores, and ratings for `step1x agree`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from ....engine.common.errors import Step1XError
from ...tables.files import read_json
from ...tables.writing import csv_bytes
from ..reports.estimates import Cell, estimate
from ..reports.report import Table, TableRow
from .study import FORMAT_VERSION, GRADES

_SCALE = min(GRADES.values()), max(GRADES.values())


@dataclass(frozen=True)
class Grade:
    item: str
    editor: str
    category: str
    rater: str
    rating: int


def _read(file: Path, part: str, what: str) -> dict[str, Any]:
    contents = read_json(file)
    if not (isinstance(contents, dict) and isinstance(contents.get(part), dict) and "study" in contents):
        raise Step1XError(f"{file} is not {what}. Check the order of the files: the key comes first.")
    if contents.get("version") != FORMAT_VERSION:
        raise Step1XError(f"{file} was written by a newer version of this pack. Update the pack.")
    return contents


def collect(key_path: Path, files: Sequence[Path]) -> list[Grade]:
    """If a participant sent several files, only the one that was saved last is used."""
    key, latest = _read(key_path, "options", "a study's key"), dict[str, tuple[str, Path, dict[str, Any]]]()
    for file in files:
        returned = _read(file, "grades", "a file that the study's page saved")
        if returned["study"] != key["study"]:
            raise Step1XError(f"{file} belongs to another study. Leave it out, or use that study's key.")
        participant, saved = str(returned.get("participant")), str(returned.get("saved"))
        if participant not in latest or saved > latest[participant][0]:
            latest[participant] = saved, file, returned
    grades = []
    for participant, (_, file, returned) in sorted(latest.items()):
        rater = f"{str(returned.get('name') or '').strip()[:60]} {participant[:8]}".strip()
        for token, grade in returned["grades"].items():
            if token not in key["options"] or str(grade) not in GRADES:
                raise Step1XError(
                    f"{file} has been changed: {token[:20]!r} is unknown or has an invalid grade. "
                    "Ask the participant for the file again."
                )
            grades.append(Grade(**key["options"][token], rater=rater, rating=GRADES[grade]))
    if not grades:
        raise Step1XError("The files contain no grades. Ask the participants to grade before they save.")
    return grades


def ratings_csv(grades: Sequence[Grade]) -> bytes:
    return csv_bytes(["item", "editor", "category", "rater", "rating"], map(astuple, grades))


def preferences(grades: Sequence[Grade]) -> Table:
    """The mean over participants for each case, then over the cases of each category, then over categories."""
    ratings: dict[str, dict[tuple[str, str], list[int]]] = defaultdict(lambda: defaultdict(list))
    for grade in grades:
        ratings[grade.editor][grade.item, grade.category].append(grade.rating)
    shared = set.intersection(*map(set, ratings.values()))

    def cell(editor: str, cases: set[tuple[str, str]]) -> Cell:
        means = defaultdict(list)
        for item, category in sorted(cases):
            means[category].append(fmean(ratings[editor][item, category]))
        return estimate([means[category] for category in sorted(means)], 1 / max(1, len(means)), _SCALE)

    rows = [TableRow(editor, [cell(editor, set(own)), cell(editor, shared)]) for editor, own in sorted(ratings.items())]
    return Table("Preference, from 2 (worst) to 10 (excellent)", ["full", "intersection"], rows)
