"""Time two ways of doing the same thing in alternating rounds, so that a machine's changing load meets both alike."""

import ctypes
import platform
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import nn

Parts = list[float]
"""Seconds for each part of a pass, times how often the full model has that part."""


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds_between(markers: Sequence[nn.Module], run: Callable[[], object]) -> list[float]:
    """The time that `run` takes, cut wherever it calls a marker."""
    stamps = [now()]
    hooks = [marker.register_forward_pre_hook(lambda *_: stamps.append(now())) for marker in markers]
    run()
    stamps.append(now())
    for hook in hooks:
        hook.remove()
    return [end - start for start, end in pairwise(stamps)]


def weighted(seconds: Sequence[float], counts: Sequence[float]) -> Parts:
    return [each * count for each, count in zip(seconds, counts, strict=True)]


def median_and_spread(ratios: Sequence[float]) -> dict[str, Any]:
    """The spread is the lowest and the highest round."""
    return {"median": statistics.median(ratios), "spread": [min(ratios), max(ratios)]}


def compare(plain: Callable[[], Parts], ours: Callable[[], Parts], rounds: int) -> dict[str, Any]:
    """In `speedup`, each part counts with its best time, because other load on a machine only ever adds."""
    with _reusing_memory():
        pairs = [(plain(), ours()) if turn % 2 else (ours(), plain())[::-1] for turn in range(rounds)]
    before, after = (sum(map(min, zip(*runs, strict=True))) for runs in zip(*pairs, strict=True))
    each = [sum(first) / sum(second) for first, second in pairs]
    details = {"each_round": each, "plain_seconds": before, "seconds": after}
    return {"speedup": before / after} | median_and_spread(each) | details


@contextmanager
def _reusing_memory() -> Iterator[None]:
    """Reuse freed memory, as a GPU's allocator does. The cost of fresh pages varies widely from run to run."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc, trim_threshold, most_mappings = ctypes.CDLL(None), -1, -4
    libc.mallopt(most_mappings, 0)
    libc.mallopt(trim_threshold, 2**31 - 1)
    try:
        yield
    finally:
        libc.mallopt(most_mappings, 65536)
        libc.malloc_trim(0)
