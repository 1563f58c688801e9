"""Turn people's ratings into mean opinion scores."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from ...common.errors import Step1XError
from ...common.notices import Notice
from .correlation import spearman

Item = tuple[str, str]
"""The name of the editing model, which may be empty, and the edit's key."""
Ratings = dict[Item, dict[str, float]]
"""By item and then by rater."""
_MOST_RATERS_COMPARED = 200


@dataclass(frozen=True)
class OpinionScores:
    scores: dict[Item, float]
    raters: int
    left_out: dict[str, str]
    """The raters who were excluded, each with the reason."""
    is_z_scored: bool


def plain_means(ratings: Ratings) -> dict[Item, float]:
    return {item: sum(own.values()) / len(own) for item, own in ratings.items()}


def _by_rater(ratings: Ratings) -> dict[str, dict[Item, float]]:
    raters: dict[str, dict[Item, float]] = defaultdict(dict)
    for item, own in ratings.items():
        for rater, value in own.items():
            raters[rater][item] = value
    return raters


def erratic_raters(ratings: Ratings) -> set[str]:
    """The raters that ITU-R BT.500's screening rejects: those who often rate far above and far below the others."""
    above, below, rated = Counter[str](), Counter[str](), Counter[str]()
    for own in ratings.values():
        rated.update(own.keys())
        values = np.array(list(own.values()))
        if np.ptp(values) == 0:
            continue  # if all agree, the limit is 0 and every rater would count as an outlier
        offsets = values - values.mean()
        kurtosis = (offsets**4).mean() / (offsets**2).mean() ** 2
        limit = values.std(ddof=1) * (2 if 2 <= kurtosis <= 4 else math.sqrt(20))
        above.update(rater for rater, offset in zip(own, offsets, strict=True) if offset >= limit)
        below.update(rater for rater, offset in zip(own, offsets, strict=True) if offset <= -limit)
    far = above + below
    return {r for r in far if far[r] / rated[r] > 0.05 and abs(above[r] - below[r]) / far[r] < 0.3}


def opinion_scores(ratings: Ratings, screen: bool = True) -> OpinionScores:
    """Average each rater's z-scores. If there is only one rater, the ratings are used as they are."""
    raters = _by_rater(ratings)
    if len(raters) == 1:
        return OpinionScores(plain_means(ratings), 1, {}, False)
    left_out = dict.fromkeys(sorted(erratic_raters(ratings)) if screen else (), "often far from the rest, both ways")
    standard = defaultdict(list)
    for rater, own in raters.items():
        values = np.array(list(own.values()))
        if np.ptp(values) == 0:
            left_out[rater] = "always the same rating, which has no z-score"
        elif rater not in left_out:
            for item, z in zip(own, (values - values.mean()) / values.std(ddof=1), strict=True):
                standard[item].append(z)
    if not standard:
        raise Step1XError(Notice("scoring.no_rater_left"))
    # Rounded, so that equal opinions stay ties whatever the order in which they were added.
    return OpinionScores(
        {item: round(fmean(own), 12) for item, own in standard.items()}, len(raters) - len(left_out), left_out, True
    )


def _per_editor(first: dict[Item, float], second: dict[Item, float]) -> dict[str, float]:
    editors = defaultdict(list)
    for item in sorted(first.keys() & second.keys()):
        editors[item[0]].append((first[item], second[item]))
    found = {editor: spearman(*zip(*pairs, strict=True)) for editor, pairs in editors.items()}
    return {editor: rho for editor, rho in found.items() if rho is not None}


def by_editor(scores: dict[Item, float], means: dict[Item, float]) -> dict[str, Any]:
    """VIEScore's published figures are tanh(mean), which is Fisher's mean without its arctanh."""
    rhos = {editor: rho for editor, rho in _per_editor(scores, means).items() if editor}
    if not rhos:
        return {"per_editor": {}, "tanh_of_mean": None, "fisher_mean": None}
    fisher = np.arctanh(np.clip(list(rhos.values()), -1 + 1e-12, 1 - 1e-12)).mean()
    return {"per_editor": rhos, "tanh_of_mean": math.tanh(fmean(rhos.values())), "fisher_mean": math.tanh(fisher)}


def between_people(ratings: Ratings) -> dict[str, float | None]:
    """Spearman of each rater against the mean of the others, on each editor's items.

    VIEScore averages these with a tanh over raters and another over editors, which makes perfect agreement 0.64.
    """
    editors = defaultdict(list)
    for rater, own in list(_by_rater(ratings).items())[:_MOST_RATERS_COMPARED]:
        others = {item: rest for item in own if (rest := {r: v for r, v in ratings[item].items() if r != rater})}
        for editor, rho in _per_editor(own, plain_means(others)).items():
            editors[editor].append(rho)
    plain = fmean(map(fmean, editors.values())) if editors else None
    twice = math.tanh(fmean(math.tanh(fmean(rhos)) for rhos in editors.values())) if editors.keys() - {""} else None
    return {"between_people": plain, "between_people_as_viescore": twice}
