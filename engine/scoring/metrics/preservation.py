"""Measure how much an edit changed the parts of the image that it should have left alone."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice
from ...imaging.restoring.analysis import analyse, reduced

_SMALLEST = 16


@dataclass(frozen=True)
class Preservation:
    drift: float
    """How far the content moved, on average, in the source's pixels."""
    cast: float
    """How far the colours moved outside the changed region, in levels out of 255."""
    changed: float
    """The fraction of the image that differs by more than drift, cast and redrawing explain."""


def preservation(edit: Image.Image, source: Image.Image) -> Preservation:
    if min(source.size) < _SMALLEST:
        raise Step1XError(Notice("scoring.source_too_small", smallest=_SMALLEST))
    analysis = analyse(*reduced(np.asarray(source.convert("RGB")), edit.convert("RGB").resize(source.size)))
    drift = float(np.hypot(*analysis.flow.T).mean()) * source.width / analysis.flow.shape[1]
    return Preservation(drift, analysis.cast_levels, float(analysis.changes.region.mean()))
