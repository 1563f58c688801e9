"""A source and an edit of it, at the sizes at which they are compared and blended."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from ...common.options import MAX_LEVEL
from ..align import find_flow
from ..arrays import Array, size_of
from ..detail.deciding import has_lost_detail, is_smaller
from ..resampling import CUBIC, LANCZOS, LINEAR, levels_at, resized
from ..sizing import Size
from .analysis import analysis_size
from .intent import Intent
from .placement import Frame

MOST_PIXELS = MAX_LEVEL**2


@dataclass(frozen=True, repr=False)
class Pair:
    """Both are RGB, and show the same frame."""

    source: Array
    original: Image.Image
    """The edit at the size that it came in."""
    mode: str
    intent: Intent
    frame: Frame | None = None
    """What the editor gave, if `original` was filled up to the source's frame."""
    is_draft: bool = False
    """A draft borrows no texture, because the model draws it again."""

    @property
    def pixels(self) -> int:
        return self.original.width * self.original.height

    @cached_property
    def is_smaller(self) -> bool:
        return is_smaller(self.source, self.original)

    @cached_property
    def has_lost_detail(self) -> bool:
        return has_lost_detail(self.source, self.original)

    def enlarged(self) -> Image.Image:
        return self.original.resize(size_of(self.source), Image.Resampling.BICUBIC)

    @cached_property
    def edit(self) -> Array:
        """What is blended. A smaller edit is enlarged only where it is used."""
        fits = self.is_smaller and max(np.divide(self.original.size, size_of(self.source))) <= 1
        return self._original if fits else np.asarray(self.enlarged())

    @cached_property
    def close_size(self) -> Size:
        """The model's full resolution, or the source's if that is less."""
        (width, height), own = size_of(self.source), self.original.size
        scale = math.sqrt(min(1, min(self.pixels, MOST_PIXELS) / (width * height)))
        size = max(2, round(width * scale)), max(2, round(height * scale))
        return own if max(np.abs(np.divide(size, own) - 1)) < 0.02 < 1 - scale else size

    @cached_property
    def close(self) -> tuple[Array, Array]:
        """The source and the edit at `close_size`, in levels."""
        return levels_at(self.source, self.close_size, LANCZOS), levels_at(self._original, self.close_size, LANCZOS)

    @cached_property
    def reduced(self) -> tuple[Array, Array]:
        """Both at the size of the analysis."""
        size = analysis_size(size_of(self.source))
        if size[0] < self.close_size[0]:
            return resized(self.close[0], size), resized(self.close[1], size)
        return levels_at(self.source, size, LINEAR), levels_at(self.edit, size, CUBIC)

    @cached_property
    def flow(self) -> Array:
        """At the size of the analysis."""
        return find_flow(*self.reduced)

    @cached_property
    def _original(self) -> Array:
        return np.asarray(self.original)
