"""Train an assessor on rated edits, and measure it by cross-validation."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.scoring.assessor.features import Features, picture_tokens, stacked, text_tokens
from ....engine.scoring.assessor.files import save_assessor
from ....engine.scoring.assessor.fitting import Schedule, cross_validate, fit, folds_by_source
from ....engine.scoring.assessor.network import VARIANTS
from ....engine.scoring.metrics.embeddings import Clip
from ....engine.scoring.metrics.opinion import Item, opinion_scores
from .iebench import RatedEdits, item_for
from .opinion_files import OVERALL, Scores

MAX_EDITS = 50_000
"""The features of all edits are kept in RAM, at about 0.2 MB for each edit."""


def _features(rated: RatedEdits, wanted: dict[Item, float], clip: Clip) -> tuple[list[Item], list[str], Features]:
    items, sources, edits, errors = [], [], [], []
    seen: dict[str, Tensor] = {}
    for row in tqdm((row for row in rated.rows() if item_for(row.id) in wanted), "reading", len(wanted), disable=None):
        try:
            source, edited = row.photo().seen(), row.photo("edited").seen()
        except Step1XError as error:
            errors.append(f"{row.id[:80]}: {error}")
        if errors:
            continue
        key = short_hash(source.tobytes())  # IE-Bench-4k does not name its sources, so pixels identify them
        if key not in seen:
            seen[key] = picture_tokens(clip, source)
        items.append(item_for(row.id))
        sources.append(key)
        edits.append((seen[key], picture_tokens(clip, edited), text_tokens(clip, row.instruction)))
    if errors:
        raise Step1XError(
            "\n".join([f"{len(errors)} rated edits cannot be read, so nothing was trained.", *errors[:10]])
        )
    return items, sources, stacked(edits)


def train_assessor(
    rated: RatedEdits,
    clip: Clip,
    variants: Sequence[str],
    folds: int,
    schedule: Schedule,
    output: Path | None,
    screen: bool = True,
) -> list[Scores]:
    """Returns each variant's held-out scores. The model saved to `output` is the full one, trained on all rows."""
    mos = opinion_scores(rated.opinions.aspects[OVERALL], screen).scores
    if len(mos) > MAX_EDITS:
        raise Step1XError(f"There are {len(mos):,} rated edits; the limit is {MAX_EDITS:,}. Use a sample of them.")
    items, sources, features = _features(rated, mos, clip)
    opinions, fold_of = torch.tensor([mos[item] for item in items]), folds_by_source(sources, folds, schedule.seed)
    if output:
        save_assessor(output, fit(features, opinions, torch.arange(len(items)), VARIANTS["full"], schedule), clip)
    scores = []
    with tqdm(desc="folds", total=folds * len(variants), disable=None) as bar:
        for name in variants:
            held_out = cross_validate(features, opinions, fold_of, VARIANTS[name], schedule, bar.update)
            scores.append(Scores(name, OVERALL, dict(zip(items, held_out.tolist(), strict=True))))
    return scores
