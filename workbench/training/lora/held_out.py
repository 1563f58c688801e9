"""Chooses the pairs that training never sees, and says what their loss shows. It does not need ComfyUI."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from scipy.cluster.hierarchy import DisjointSet

from ....engine.common.hashes import short_hash
from .examples import Example

MOST_MEASURED = 16
# A rise counts as overfitting when the last two saves are both this much above the lowest loss.
_RISE = 1.02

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
    best, last = best_step(history), sorted(history)[-2:]
    return best > 0 and all(history[step] > _RISE * history[best] for step in last)


def gain_note(history: History, count: int) -> str:
    last = max(history)
    change = history[last] / history[0] - 1
    examples = f"{count} held-out examples" if count > 1 else "the one held-out example"
    return (
        f"On {examples}, the loss is {history[last]:.4g} at step {last}, which is {abs(change):.1%} "
        f"{'lower' if change < 0 else 'higher'} than the base model's {history[0]:.4g}."
    )


def verdicts(history: History, best_file: str | None) -> list[str]:
    """Returns warnings. `best_file` says where the checkpoint with the lowest loss is, if it was kept."""
    best, last = best_step(history), max(history)
    if best == 0 and last > 0:
        return [
            "The LoRA has not done better than the base model on the held-out examples. Train for longer if the "
            "training loss is still falling. Otherwise check the pairs, add more, or lower the learning rate."
        ]
    if is_overfitting(history):
        remedy = f"Use {best_file}, or add more pairs." if best_file else f"Train for {best} steps under a new name."
        return [
            f"The LoRA has begun to overfit: its loss on the held-out examples was lowest at step {best}, and is "
            f"{history[last] / history[best] - 1:.0%} higher at step {last}. {remedy}"
        ]
    return []
