"""Chooses the pairs that training never sees, and says what their loss shows. It does not need ComfyUI."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ....engine.common.hashes import short_hash
from ....engine.common.notices import Notice
from .examples import Example

MOST_MEASURED = 16
# A rise counts as overfitting when it lasts for this many saves, and is over both 5% and this multiple of the noise.
_LASTING, _LEAST_RISE, _NOISES = 3, math.log(1.05), 1.5

History = Mapping[int, float]
"""The held-out loss by step. Step 0 is the base model's."""


def hold_out(examples: Sequence[Example], share: float) -> list[Example]:
    """Examples that have an image in common stay on one side, even if one has it as its source and one as its target.

    The result takes one example from each group in turn, so that its first few are different pictures.
    """
    linked = DisjointSet(key for example in examples for key in example.picture_keys)
    for example in examples:
        for key in example.picture_keys:
            linked.merge(example.picture_keys[0], key)
    groups = defaultdict(list)
    for example in examples:
        groups[linked[example.picture_keys[0]]].append(example)
    shuffled = sorted(groups.values(), key=lambda group: short_hash(min(example.key for example in group)))
    chosen: list[list[Example]] = []
    for group in shuffled:  # one picture can have many of the examples, and holding that out would take too many
        is_wanted = len(chosen) < min(round(share * len(groups)), MOST_MEASURED)
        if is_wanted and len(group) + sum(map(len, chosen)) <= min(2 * share, 0.5) * len(examples):
            chosen.append(group)
    return [example for turn in zip_longest(*chosen) for example in turn if example]


def best_step(history: History) -> int:
    return min(history, key=history.__getitem__)


def is_overfitting(history: History) -> bool:
    """The loss can jump by a quarter from save to save, so one low or high value means nothing.

    The latest values are compared with the lowest running median. The noise is how far a value typically strays from
    the line through the two before it.
    """
    losses = np.log([max(history[step], 1e-12) for step in sorted(history) if step])
    if len(losses) < 2 * _LASTING:
        return False
    lowest = np.median(np.lib.stride_tricks.sliding_window_view(losses, _LASTING), axis=1).min()
    noise = np.median(np.abs(np.diff(losses, 2)))
    return bool(losses[-_LASTING:].min() - lowest > max(_LEAST_RISE, _NOISES * noise))


def gain_note(history: History, count: int, step: int) -> Notice:
    change = history[step] / history[0] - 1
    return Notice(
        "training.gain",
        examples=Notice("training.held_out", count=count) if count > 1 else Notice("training.one_held_out"),
        loss=history[step],
        step=step,
        change=abs(change),
        direction=Notice("training.lower") if change < 0 else Notice("training.higher"),
        base=history[0],
    )


def warning_about(history: History) -> Notice | None:
    best, last = best_step(history), max(history)
    if best == 0 and last > 0:
        return Notice("training.no_better")
    if is_overfitting(history):
        return Notice("training.overfitting", best=best, rise=history[last] / history[best] - 1, last=last)
    return None
