"""How well restoring hides a removal, beside two baselines. Each removal's true result is known."""

import math
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image

from bench import known_removals as known
from bench.known_edits import as_a_model_would
from step1x_edit.engine.common.notices import collected
from step1x_edit.engine.imaging.arrays import Array, bounds_of, length, luma, size_of
from step1x_edit.engine.imaging.filters import blurred, distance_to
from step1x_edit.engine.imaging.resampling import resized
from step1x_edit.engine.imaging.restoring.restore import restore

Method = Callable[[Array, Image.Image], Array]
SHARP = 0.8, 1.25
RING = 4, 40  # of the model's pixels outside the object
SMALL = {"spot": (6, 10, 16), "wire": (2, 3, 5), "dust": (24, 36, 60)}
"""Widths in the pixels of a 20 MP photo. In another photo they have the same width for the model."""


def enlarged(source: Array, edit: Image.Image) -> Array:
    return np.asarray(edit.resize(size_of(source), Image.Resampling.BICUBIC))


def thresholded(source: Array, edit: Image.Image) -> Array:
    """The usual recipe: blur the difference, take what is over a threshold, and feather it."""
    small = np.asarray(Image.fromarray(source).resize(edit.size, Image.Resampling.LANCZOS), np.float32)
    changed = blurred(length(np.asarray(edit) - small), 3) > 12
    weight = resized(blurred(distance_to(changed) <= 4, 3), size_of(source))[..., None]
    return (source + weight * (enlarged(source, edit) - source.astype(np.float32))).round().astype(np.uint8)


def ours(source: Array, edit: Image.Image) -> Array:
    with collected():
        return restore(source, edit).pixels


METHODS: dict[str, Method] = {"ours": ours, "enlarged": enlarged, "thresholded": thresholded}


def fill_figures(truth: Array, result: Array, mask: Array, scale: float) -> dict[str, float]:
    """`scale` is the width of the model's pixels in the photo's."""
    left, top, right, bottom = bounds_of(mask)
    reach = round(RING[1] * scale)
    box = np.s_[max(0, top - reach) : bottom + reach, max(0, left - reach) : right + reach]
    truth, result, mask = truth[box], result[box], mask[box]
    inside, outside = distance_to(~mask) > 3 * scale, distance_to(mask) / scale
    true_grey, grey = (luma(each.astype(np.float32)) for each in (truth, result))
    true_detail, detail = ((each - blurred(each, 1))[inside].std() for each in (true_grey, grey))
    return {
        "detail": float(detail / true_detail),
        "error": float(length(blurred(result - truth.astype(np.float32), scale))[inside].mean()),
        "kept": float((result == truth).all(axis=-1)[(outside >= RING[0]) & (outside < RING[1])].mean()),
    }


def removed_share(truth: Array, source: Array, result: Array, mask: Array) -> float:
    painted, left = (each[mask] - truth[mask].astype(np.float32) for each in (source, result))
    return float(1 - left.sum() / painted.sum())


def rows_for(truth: Array, size: int, methods: dict[str, Method]) -> dict[str, list[dict[str, Any]]]:
    """Two large things are removed from textured places, and in the same edit one small thing of each kind and size."""
    edit, source, side = as_a_model_would(truth, size), truth.copy(), min(truth.shape[:2])
    scale = len(truth) / edit.height
    first, *others = known.candidates(truth, 0.4)
    second = max(others, key=lambda at: min(math.dist(at, first), side / 3))
    objects = [known.blob(truth, at, side / 16) for at in (first, second)]
    small = _paint_small_things(truth, source, objects, scale)
    for mask in objects:
        known.paint_object(source, mask)
    rows: dict[str, list[dict[str, Any]]] = {}
    for name, method in methods.items():
        result = method(source, edit)
        rows[name] = [fill_figures(truth, result, mask, scale) for mask in objects]
        rows[name].append({key: removed_share(truth, source, result, mask) > 0.8 for key, mask in small.items()})
    return rows


def _paint_small_things(truth: Array, source: Array, objects: list[Array], scale: float) -> dict[str, Array]:
    """Spots and wires lie on texture, and dust on a smooth part. None is near anything else."""
    step = round(4 * scale)
    taken, small = np.logical_or.reduce(objects)[::step, ::step], {}
    for kind, widths in SMALL.items():
        places = known.candidates(truth, -0.2 if kind == "dust" else 0.6)
        for width in widths:
            room = distance_to(taken) * step - (min(truth.shape[:2]) / 7 if kind == "wire" else width)
            if at := next((at for at in places if room[at[1] // step, at[0] // step] > (RING[1] + 5) * scale), None):
                mask = (known.wire if kind == "wire" else known.dot)(truth, at, max(1, round(width * scale / 4.4)))
                (known.paint_dust if kind == "dust" else known.paint_mark)(source, mask)
                rows, columns = np.nonzero(mask)
                small[f"{kind} of {width} px"], taken[rows // step, columns // step] = mask, True
    return small


def measure(photos: Iterable[Array], size: int, methods: dict[str, Method] = METHODS) -> dict[str, Any]:
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in methods}
    for photo in photos:
        for name, own in rows_for(photo, size, methods).items():
            rows[name] += own
        print(*rows["ours"][-3:], file=sys.stderr)
    return {name: summary(own) for name, own in rows.items()}


def summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    fills = [row for row in rows if "detail" in row]
    detail = np.array([row["detail"] for row in fills])
    most = detail[np.isfinite(detail)].max(initial=0)  # a fill on pure black has no ratio, and counts as a miss
    names = [f"{kind} of {width} px" for kind, widths in SMALL.items() for width in widths]
    found = {name: [row[name] for row in rows if name in row] for name in names}
    return {
        "removals": len(fills),
        "as_sharp_as_the_truth": int(((detail >= SHARP[0]) & (detail <= SHARP[1])).sum()),
        "detail_least_median_most": np.quantile(np.fmin(detail, most), [0, 0.5, 1]).round(2).tolist(),
        "error_at_the_models_resolution": round(float(np.mean([row["error"] for row in fills])), 2),
        "ring_kept_least_median": np.quantile([row["kept"] for row in fills], [0, 0.5]).round(4).tolist(),
        "stay_removed": {name: f"{sum(each)} of {len(each)}" for name, each in found.items()},
    }
