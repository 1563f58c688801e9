"""Finds where an edit lies in its source when another editor cropped or extended the frame, and puts it there."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..align import flow_between, resized_flow, structure
from ..arrays import Array, as_picture, from_levels, levels, luma, size_of
from ..detail.tone import continued, overall_tone
from ..filters import blurred
from ..resampling import warp
from ..sizing import Box, Size

Frame = tuple[float, float, float, float]
"""The edit's left, top, right and bottom edges, in fractions of the source's width and height."""

_WHOLE: Frame = (0, 0, 1, 1)
_SEARCH_PIXELS, _CHECK_PIXELS = 128**2, 320**2
_AREAS = np.geomspace(0.12, 2.5, 62)  # the edit's area, in multiples of the source's
_LEAST_MATCH, _GOOD_MATCH = 0.3, 0.6
_SAME_SHAPE = 0.035  # rounding the sides to whole tokens changes the aspect ratio by up to this much


@dataclass(frozen=True)
class Framing:
    frame: Frame | None = None
    """None if the edit should be stretched over the whole source."""
    is_lost: bool = False
    """Whether the edit has another shape, and matches the source neither stretched nor at any place."""


def find_framing(source: Array, edit: Image.Image, flow: Array | None = None) -> Framing:
    """`source` is in levels, and can be small. `flow` is the stretched edit's, at any size, if that is known."""
    has_other_shape = abs(math.log(edit.width / edit.height * len(source) / source.shape[1])) > _SAME_SHAPE
    before, after = _grey(Image.fromarray(from_levels(luma(source), np.uint8))), _grey(edit.convert("L"))
    stretched, aligned = _refined(before, after, _WHOLE, flow)
    slight = 0.015 if has_other_shape else 0.04  # alignment undoes such a difference in framing by itself
    if stretched > _GOOD_MATCH and np.abs(np.subtract(aligned, _WHOLE)).max() < max(0.02, slight):
        return Framing()
    match, frame = _refined(before, after, _refined(before, after, _searched(before, after))[1])
    if match > 0.9 * stretched and _is_likely(frame, match, edit.width / edit.height * len(source) / source.shape[1]):
        return Framing(frame if np.abs(np.subtract(frame, _WHOLE)).max() > slight else None)
    return Framing(is_lost=has_other_shape and stretched < _LEAST_MATCH)


def _is_likely(frame: Frame, match: float, shape: float) -> bool:
    """`shape` is the edit's aspect ratio over the source's."""
    width, height, shared = frame[2] - frame[0], frame[3] - frame[1], covered_share(frame)
    # An editor crops or extends. It does not squeeze, nor move the picture half out of the frame.
    if shared < 0.7 * min(1, width * height) or shared == 0 or abs(math.log(width / height / shape)) > 0.1:
        return False
    return match > min(_GOOD_MATCH, _LEAST_MATCH / math.sqrt(shared))  # small parts match by chance more easily


def placed(source: Array, edit: Image.Image, frame: Frame) -> Image.Image:
    """Returns an edit of the whole source. What the editor left out is the source, with the edit's change of tone."""
    scale = min(1.0, edit.width / (frame[2] - frame[0]) / source.shape[1])
    size = round(source.shape[1] * scale), round(len(source) * scale)
    box, part = _overlap(edit, frame, size)
    whole = as_picture(source).resize(size, Image.Resampling.LANCZOS)
    if part.size != size:
        whole = _toned(whole, part, box)
    if part.mode == "RGBA":
        # A cut-out that was trimmed to its subject is transparent beyond the trim too.
        whole.putalpha(0 if np.median(np.asarray(part)[[0, -1], :, 3]) < 128 else 255)
    whole.paste(part, box)
    return whole


def inside_frame(frame: Frame | None, size: Size) -> Array:
    """Returns a mask of what a placed edit showed of the source."""
    x, y = ((np.arange(side) + 0.5) / side for side in size)
    left, top, right, bottom = frame or _WHOLE
    return np.outer((y > top) & (y < bottom), (x > left) & (x < right))


def covered_share(frame: Frame) -> float:
    left, top, right, bottom = np.clip(frame, 0, 1)
    return float((right - left) * (bottom - top))


def _toned(whole: Image.Image, part: Image.Image, box: Box) -> Image.Image:
    pasted, visible = whole.copy(), Image.new("L", whole.size)
    pasted.paste(part, box, part if part.mode == "RGBA" else None)
    visible.paste(255, box)
    size = _size_with(whole.size, min(400_000, whole.width * whole.height))
    before, after, seen = (levels(np.asarray(each.resize(size))) for each in (whole, pasted, visible))
    inside = seen > 254
    toned = continued(after, overall_tone(blurred(before, 1.5), blurred(after, 1.5), inside)(before), inside)
    change = Image.fromarray(from_levels((toned - before) / 2 + 128, np.uint8)).resize(whole.size)
    return Image.fromarray((np.asarray(whole) + 2 * (np.asarray(change, np.int16) - 128)).clip(0, 255).astype(np.uint8))


def _size_with(size: tuple[float, float], pixels: float) -> Size:
    scale = math.sqrt(pixels / (size[0] * size[1]))
    return max(2, round(size[0] * scale)), max(2, round(size[1] * scale))


def _grey(picture: Image.Image) -> Image.Image:
    return picture.resize(_size_with(picture.size, 4 * _CHECK_PIXELS), Image.Resampling.BILINEAR, reducing_gap=2)


def _searched(source: Image.Image, edit: Image.Image) -> Frame:
    """Tries every scale and shift at a small size, and returns the frame at which the edges agree best."""

    def edges(picture: Image.Image, pixels: float) -> Array:
        return structure(levels(np.asarray(picture.resize(_size_with(picture.size, pixels)))))

    before, found = edges(source, _SEARCH_PIXELS), []
    for area in _AREAS:
        after = edges(edit, area * _SEARCH_PIXELS)
        full = np.add(before.shape, after.shape) - 1
        padded = (full + 31) // 32 * 32  # a size at which the FFT is quick
        products = np.fft.irfft2(np.fft.rfft2(before, padded) * np.fft.rfft2(after[::-1, ::-1], padded))
        # Dividing by all of the edit's energy favours frames in which all of it finds a match.
        energy = _sums_under(before**2, after.shape).clip(min=0) * (after**2).sum() / max(1, area)
        scores = products[: full[0], : full[1]] / np.sqrt(energy + 0.01 * energy.max() + 1e-6) * min(1, area) ** 0.15
        bottom, right = np.add(np.unravel_index(scores.argmax(), scores.shape), 1)
        corners = np.divide([right - after.shape[1], bottom - len(after), right, bottom], size_of(before) * 2)
        found.append((scores.max(), tuple(corners.tolist())))
    return max(found)[1]


def _sums_under(values: Array, shape: tuple[int, ...]) -> Array:
    """Returns the sum under a rectangle of this shape, at each place where it overlaps the values."""
    height, width = shape
    table = np.pad(values, ((height, height - 1), (width, width - 1))).cumsum(axis=0).cumsum(axis=1)
    return table[height:, width:] - table[:-height, width:] - table[height:, :-width] + table[:-height, :-width]


def _refined(source: Image.Image, edit: Image.Image, frame: Frame, flow: Array | None = None) -> tuple[float, Frame]:
    """Aligns the edit, starting at `frame`. Returns how well the edges then match, from 0 to 1, and the new frame."""
    size = _size_with(source.size, _CHECK_PIXELS)
    if covered_share(frame) < 0.05:
        return 0.0, frame
    box, part = _overlap(edit, frame, size)
    if min(part.size) < 16:
        return 0.0, frame
    before, after = (levels(np.asarray(each)) for each in (source.resize(size).crop(box), part))
    flow = flow_between(before, after) if flow is None else resized_flow(flow, size)
    first, second = structure(before), structure(warp(after, flow))
    match = float((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1))
    corners = list(frame)
    for axis in (0, 1):
        places = (np.arange(part.size[axis]) + 0.5 + box[axis]) / size[axis]
        line = np.polyfit(places + flow[..., axis].mean(axis=axis) / size[axis], places, 1)
        corners[axis::2] = np.polyval(line, corners[axis::2]).tolist()
    return match, (corners[0], corners[1], corners[2], corners[3])


def _overlap(edit: Image.Image, frame: Frame, size: Size) -> tuple[Box, Image.Image]:
    """Returns the box that the edit covers in a source of this size, and the edit's pixels for that box."""
    start, end = np.multiply(frame[:2], size), np.multiply(frame[2:], size)
    low, high = np.ceil(start.clip(min=0) - 0.25), np.floor(np.minimum(end, size) + 0.25)
    (left, top), (right, bottom) = (((each - start) / (end - start)).clip(0, 1) * edit.size for each in (low, high))
    box = int(low[0]), int(low[1]), int(high[0]), int(high[1])
    part_size = max(1, box[2] - box[0]), max(1, box[3] - box[1])
    return box, edit.resize(part_size, Image.Resampling.LANCZOS, (left, top, right, bottom))
