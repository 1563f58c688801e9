"""The order of the tokens in the DiT's sequence: first the text, then the target image, then the reference image.

The target is the image being drawn, and the reference is the source that it is edited from. A text-to-image run has
no reference.
"""

import math
from typing import Any

IMAGES_IN_AN_EDIT = 2
"""The target and the reference. When they have the same size, each cell of the latent has one token in each."""


def token_count(shape: Any) -> int:
    return math.ceil(shape[-2] / 2) * math.ceil(shape[-1] / 2)
