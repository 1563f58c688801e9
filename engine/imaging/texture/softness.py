"""How much an editor blurs what it draws."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, around, luma, window_of
from ..filters import blurred

# How much finest detail a hairline has for its coarser detail, under each blur. Few shapes have more.
_HAIRLINE = {1.3: 0.3, 1.0: 0.35, 0.8: 0.48, 0.7: 0.63, 0.6: 0.86, 0.5: 1.26, 0.4: 1.78, 0.3: 2.09}
_FAINTEST, _NOISE = 6.0, 0.25  # mean squares of levels: of an outline that can be judged, and of the model's noise


class Softness(NamedTuple):
    """Each is a Gaussian's sigma, in the editor's own pixels."""

    of_texture: float
    of_outlines: float
    """Real editors lose fine texture and yet draw sharp outlines, which must not be sharpened twice."""

    def within(self, edit: Array, drawn: Array) -> "Softness":
        """An editor may blur what it copies and yet draw a new thing sharp. `drawn` is a mask that is not empty."""
        near = window_of(around(drawn, 8))
        finest, coarser = _mean_squares(luma(edit[near]))
        outlines = drawn[near] & (coarser > max(_FAINTEST, coarser[drawn[near]].max() / 10))
        if not outlines.any():
            return self
        ratio = math.sqrt(max(0, np.quantile((finest[outlines] - _NOISE) / coarser[outlines], 0.9)))
        most = float(np.interp(ratio, list(_HAIRLINE.values()), list(_HAIRLINE), left=math.inf))
        return self._replace(of_outlines=min(self.of_outlines, most))


def _mean_squares(grey: Array) -> tuple[Array, Array]:
    finest, coarser = grey - blurred(grey, 0.6), blurred(grey, 1)
    finest -= blurred(finest, 0.6)
    coarser -= blurred(coarser, 1)
    return blurred(finest * finest, 2.5), blurred(coarser * coarser, 2.5)
