"""Makes a gain map follow an edit.

A gain map is a picture of the unedited scene. Left as it is, a removed lamp would still glow on an HDR screen, and a
removed number plate could be read in it. So wherever the edit drew something else, the old map is not used at all. The
gain there comes from the new pixels' brightness, as the camera's does elsewhere in the photo.
"""

from dataclasses import replace

import numpy as np
import scipy
from PIL import Image

from ...arrays import Array, as_picture, by_strips, length, luma, size_of, unit_of
from ...filters import blurred, distance_to, fade
from ...resampling import resized
from ...sizing import Size
from .gain_map import GainMap

_WORKING_PIXELS = 2_000_000
_SMALL_REGION = 0.1  # of the image. A changed region up to this size always gets new gain.
_OTHER_COLOUR, _OTHER_DETAIL = 14.0, 3.0  # levels that the edit's overall change of tone does not explain
_OTHER_GAIN = 16.0  # levels of the gain map
_REACH = 0.75  # in hundredths of the image's side; a gain map is blurred, so a lamp's gain reaches past the lamp
_SEAM = 1.5  # in the map's own pixels; further from the edit, the gain stays, or HDR would show a halo there
_FAINT = 1e-4  # the weight of what was redrawn, which then counts only for a brightness that nothing else has


def followed(gain_map: GainMap, before: Array, after: Array) -> GainMap:
    """Takes the photo's stored pixels before and after the edit. If their sizes differ, all the gain is new."""
    is_same_frame = size_of(before) == size_of(after)
    if is_same_frame:
        changed = by_strips(_differs, before, after)
        if not changed.any():
            return gain_map
    ratio = gain_map.levels.shape[1] / before.shape[1]
    size = size_of(gain_map.levels) if is_same_frame else _scaled(size_of(after), ratio)
    working = _scaled(size_of(gain_map.levels), (_WORKING_PIXELS / gain_map.levels[..., 0].size) ** 0.5)
    old, gain = _shrunk(before, working).astype(np.float32), resized(gain_map.levels, working)
    share = np.ones(old.shape[:2], np.float32)
    if is_same_frame:
        edited = _shrunk(after, working).astype(np.float32)
        changed = _any_in_cells(changed, working)
        redrawn, reach = _redrawn(old, edited, gain.mean(axis=-1), changed), max(_SEAM, _REACH * unit_of(old))
        share = np.minimum(_around(redrawn, reach), _around(changed, _SEAM))
        old = np.where(share[..., None] == 0, edited, old)  # what keeps its gain may have a new brightness
    kept, channels = (share == 0).astype(np.float32), gain.shape[-1]
    old_guide, new_guide = _guide(old, channels), _guide(_shrunk(after, size), channels)
    share, levels = resized(share, size), np.empty((size[1], size[0], channels), np.uint8)
    for channel in range(channels):
        curve = _curve(old_guide[..., channel], gain[..., channel], kept + _FAINT)
        rest = _spread(gain[..., channel] - curve[old_guide[..., channel]], kept)
        new = curve[new_guide[..., channel]] + resized(rest, size)
        new = new * share + gain_map.levels[..., channel] * (1 - share) if is_same_frame else new
        levels[..., channel] = new.round().clip(0, 255)
    return replace(gain_map, levels=levels)


def _around(region: Array, reach: float) -> Array:
    """Returns 1 up to `reach` from the region, falling to 0 at twice that."""
    return fade((distance_to(region) - reach).clip(min=0), reach)


def _differs(before: Array, after: Array) -> Array:
    return (before[..., :3] != after[..., :3]).any(axis=-1)


def _scaled(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * min(1, factor))), max(1, round(size[1] * min(1, factor)))


def _shrunk(pixels: Array, size: Size) -> Array:
    return np.asarray(as_picture(pixels[..., :3]).resize(size, Image.Resampling.BOX))


def _any_in_cells(changed: Array, size: Size) -> Array:
    for axis, cells in ((1, size[0]), (0, size[1])):
        changed = np.logical_or.reduceat(changed, np.arange(cells) * changed.shape[axis] // cells, axis)
    return changed


def _guide(pixels: Array, channels: int) -> Array:
    return (pixels if channels == 3 else luma(pixels)[..., None]).round().astype(np.uint8)


def _redrawn(old: Array, new: Array, gain: Array, changed: Array) -> Array:
    """Returns where the edit shows something else, and not just the same thing in another light."""
    regions, _ = scipy.ndimage.label(changed, np.ones((3, 3)))
    large = changed & (np.bincount(regions.ravel()) > _SMALL_REGION * changed.size)[regions]
    if not large.any():
        return changed
    rest = new - _toned(old, new, large)
    colour, detail = blurred(rest, 1), blurred(luma(rest), 1) - blurred(luma(rest), 3)
    other = (length(colour) > _OTHER_COLOUR) | (np.abs(detail) > _OTHER_DETAIL)
    # A sun in a pale sky hardly shows without HDR. That it has gone shows in a gain that no brightness explains now.
    weights = ~other + _FAINT
    other |= blurred(_unexplained(gain, new, weights) - _unexplained(gain, old, weights), 1) > _OTHER_GAIN
    return scipy.ndimage.binary_fill_holes(other & changed) | (changed & ~large)


def _unexplained(gain: Array, pixels: Array, weights: Array) -> Array:
    brightness = _guide(pixels, 1)[..., 0]
    return np.abs(gain - _curve(brightness, gain, weights, smoothing=1)[brightness])


def _toned(old: Array, new: Array, where: Array) -> Array:
    """Returns `old` with the edit's overall change of tone.

    The fit is stiff on purpose. A freer one would take the removal of the only red thing for a change of red.
    """
    brightness = luma(old)[..., None] / 255
    terms = np.dstack([np.ones_like(brightness), brightness, brightness**2, old / 255 - brightness])
    step = max(1, int(where.sum()) // 20_000)
    samples, changes = terms[where][::step], (new - old)[where][::step]
    weights, stiffness = np.ones((len(samples), 1)), 2e-3 * np.diag([1e-3, 1e-3, 1e-3, 1, 1, 1])
    for _ in range(8):
        weighted = (samples * weights / weights.sum()).T
        fit = np.linalg.solve(weighted @ samples + stiffness, weighted @ changes)
        weights = 1 / (1 + (length(samples @ fit - changes)[:, None] / 3) ** 2)
    return old + terms @ fit.astype(np.float32)


def _curve(brightness: Array, gain: Array, weights: Array, smoothing: float = 4) -> Array:
    """Returns the usual gain for each of the 256 levels of brightness."""
    sums, counts = (
        scipy.ndimage.gaussian_filter1d(np.bincount(brightness.ravel(), each.ravel(), 256), smoothing, mode="nearest")
        for each in (gain * weights, weights)
    )
    known = np.flatnonzero(counts > 0)
    return np.interp(np.arange(256), known, sums[known] / counts[known]).astype(np.float32)


def _spread(values: Array, weights: Array) -> Array:
    """Fills the places that have no weight smoothly from those around them."""
    if max(values.shape) == 1:
        return values * (weights > 0)
    half = (values.shape[1] + 1) // 2, (values.shape[0] + 1) // 2
    coarse_weights = resized(weights, half)
    coarse = _spread(resized(values * weights, half) / np.maximum(coarse_weights, 1e-12), coarse_weights)
    trust = (2 * weights).clip(max=1)
    return values * trust + resized(coarse, size_of(values)) * (1 - trust)
