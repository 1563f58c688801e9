"""Converts an iPhone's gain map, as Apple's article "Applying Apple HDR effect to your photos" defines it."""

import io
from typing import Any

import numpy as np
from PIL import TiffImagePlugin
from PIL.ExifTags import Base

from ...arrays import Array
from ..metadata.exif import FoundExif
from .gain_map import GainMap

AUXILIARY_TYPE = "urn:com:apple:photo:2020:aux:hdrgainmap"
_NOTE_HEADER = b"Apple iOS\0\0\x01MM"
_HEADROOM_TAG, _GAIN_TAG = 33, 48


def apple_gain_map(levels: Array, exif: FoundExif, headroom: Any = None) -> GainMap:
    """`headroom` is the largest gain, which newer files state. Raises ValueError if it cannot be found."""
    stops = float(np.log2(max(1.0, float(headroom)))) if headroom else _stops_in(exif.tags.get(Base.MakerNote))
    if stops <= 0:
        raise ValueError("the gain map has no headroom")
    share = np.arange(256) / 255
    linear = np.where(share < 0.081, share / 4.5, ((share + 0.099) / 1.099) ** (1 / 0.45))  # Rec. 709
    table = (255 * np.log2(1 + (2**stops - 1) * linear) / stops).round().astype(np.uint8)
    return GainMap(table[np.atleast_3d(levels)[..., :1]], (0,), (stops,), (1,), (0,), (0,), (0, stops))


def _stops_in(note: Any) -> float:
    if not isinstance(note, bytes) or not note.startswith(_NOTE_HEADER):
        raise ValueError("there is no maker note from Apple")
    tags, file = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"MM"), io.BytesIO(note)
    file.seek(len(_NOTE_HEADER))
    tags.load(file)
    if _HEADROOM_TAG not in tags:
        raise ValueError("the maker note has no headroom")
    is_high, gain = float(tags[_HEADROOM_TAG]) >= 1, float(tags.get(_GAIN_TAG, 0))
    if gain <= 0.01:
        return 3 - 70 * gain if is_high else 1.8 - 20 * gain
    return 2.303 - 0.303 * gain if is_high else 1.601 - 0.101 * gain
