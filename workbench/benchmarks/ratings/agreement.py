"""How well scorers agree with people."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.scoring.metrics.correlation import agreement
from ....engine.scoring.metrics.opinion import Item, between_people, by_editor, opinion_scores, plain_means
from ..reports.estimates import Cell
from ..reports.report import Table, TableRow, table_text
from .opinion_files import OVERALL, Opinions, Scores

FORMAT_VERSION = 1
_COLUMNS = {
    "srocc": "SROCC",
    "krcc": "KRCC",
    "plcc": "PLCC",
    "rmse": "RMSE",
    "plcc_fitted": "PLCC fitted",
    "rmse_fitted": "RMSE fitted",
}


def joined(scores: Sequence[Scores]) -> list[Scores]:
    """Merges the entries of each scorer and aspect, because one scorer's numbers may come from several runs."""
    merged: dict[tuple[str, str], Scores] = {}
    for each in scores:
        first = merged.setdefault((each.scorer, each.aspect), each)
        if any(first.values.setdefault(item, value) != value for item, value in list(each.values.items())):
            raise Step1XError(f"Two files give different numbers for {each.scorer!r}. Rename one of them.")
    return list(merged.values())


def _matched(values: dict[Item, float], rated: dict[Item, float]) -> dict[Item, float]:
    """If only the scores or only the ratings name the editors, matches them by item, provided that items are unique."""
    if values.keys() & rated.keys() or all(editor for editor, _ in (*values, *rated)):
        return values
    by_key = {key: value for (_, key), value in values.items()}
    is_enough = len(by_key) == len(values) and len({key for _, key in rated}) == len(rated)
    return {item: by_key[item[1]] for item in rated if item[1] in by_key} if is_enough else values


def compare(opinions: Opinions, scores: Sequence[Scores], screen: bool = True) -> dict[str, Any]:
    people, results = {}, []
    mos = {aspect: opinion_scores(ratings, screen) for aspect, ratings in opinions.aspects.items()}
    for aspect, ratings in opinions.aspects.items():
        people[aspect] = {"items": len(ratings), "raters": mos[aspect].raters, "left_out": mos[aspect].left_out}
        people[aspect] |= {"z_scored": mos[aspect].is_z_scored} | between_people(ratings)
    for each in joined(scores):
        aspect = each.aspect if each.aspect in opinions.aspects else OVERALL
        means = plain_means(opinions.aspects[aspect])
        values = _matched(each.values, means)
        items = sorted(values.keys() & mos[aspect].scores.keys())
        if len(items) < 3:
            raise Step1XError(
                f"{each.scorer} shares {len(items)} items with the ratings, but three are needed. For example, "
                f"the scores have {next(iter(values), None)} and the ratings have {next(iter(means))}. "
                "Give both the same editors and items."
            )
        numbers = [values[item] for item in items]
        results.append(
            {"scorer": each.scorer, "aspect": aspect, "n": len(items), "unscored": len(means.keys() - values.keys())}
            | asdict(agreement(numbers, [mos[aspect].scores[item] for item in items]))
            | {"plain_mean": asdict(agreement(numbers, [means[item] for item in items]))}
            | by_editor(values, means)
            | {"note": each.note}
        )
    return {"version": FORMAT_VERSION, "people": people, "scorers": results, "notes": opinions.notes}


def as_text(result: dict[str, Any]) -> str:
    lines, scorers = [], result["scorers"]
    names = [f"{each['scorer']}{'' if len(result['people']) == 1 else ', ' + each['aspect']}" for each in scorers]
    if scorers:
        rows = [TableRow(n, [Cell(each[key]) for key in _COLUMNS]) for n, each in zip(names, scorers, strict=True)]
        lines.append(table_text(Table("Against mean opinion scores", list(_COLUMNS.values()), rows, digits=4)))
    if any(each["tanh_of_mean"] is not None for each in scorers):
        columns = ["tanh of mean over editors", "Fisher mean", "pooled"]
        figures = [(each["tanh_of_mean"], each["fisher_mean"], each["plain_mean"]["srocc"]) for each in scorers]
        rows = [TableRow(name, list(map(Cell, own))) for name, own in zip(names, figures, strict=True)]
        lines.append(
            table_text(Table("Spearman against plain mean ratings, as in the VIEScore paper", columns, rows, digits=4))
        )
    for aspect, about in result["people"].items():
        how = "z-scored" if about["z_scored"] else "not z-scored"
        among = "" if about["between_people"] is None else f" Between people: {about['between_people']:.4f}."
        if about["between_people_as_viescore"] is not None:
            among += f" With tanh applied twice, as in VIEScore: {about['between_people_as_viescore']:.4f}."
        raters = f"{about['raters']} rater{'s' * (about['raters'] != 1)}"
        lines.append(f"{aspect}: {about['items']:,} items, {raters}, {how}.{among}")
        lines += [f"  Left out {rater}: {why}." for rater, why in about["left_out"].items()]
    noted = {each["note"]: [other["scorer"] for other in scorers if other["note"] == each["note"]] for each in scorers}
    notes = [
        *result.get("notes", ()),
        *(f"{', '.join(dict.fromkeys(own))}: {note}" for note, own in noted.items() if note),
    ]
    unscored = (
        f"{each['scorer']}: {each['unscored']:,} rated items have no score." for each in scorers if each["unscored"]
    )
    return "\n".join([*lines, *dict.fromkeys([*notes, *unscored])])
