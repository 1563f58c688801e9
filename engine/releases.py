"""Everything that differs between releases, as data. Sizes are not here: they come from tensor shapes."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal

from ..hub import texts

CONNECTOR_KEY = "connector.global_proj_out.weight"
MINIATURE_KEY = "step1x_miniature_version"

# Measured by RegionE's authors (arXiv 2510.25590). They give none for v1.0, which borrows v1.1's.
# fmt: off
_DECAY_V1_1 = (
    0.9746, 0.9593, 1.0036, 1.0084, 1.0106, 1.0114, 1.0138, 1.0163, 1.0152, 1.0163, 1.0197, 1.0186, 1.0219, 1.0218,
    1.0223, 1.0266, 1.0272, 1.0305, 1.0311, 1.0362, 1.0385, 1.0423, 1.0500, 1.0536, 1.0671, 1.0866, 1.1015,
)
_DECAY_V1_2 = (
    0.7936, 0.9807, 1.0063, 1.0205, 0.9946, 1.0125, 1.0116, 1.0125, 1.0172, 1.0171, 1.0183, 1.0170, 1.0170, 1.0236,
    1.0263, 1.0264, 1.0277, 1.0321, 1.0338, 1.0361, 1.0396, 1.0454, 1.0492, 1.0566, 1.0696, 1.0879, 1.1179,
)
# fmt: on


@dataclass(frozen=True)
class Guidance:
    """Where on the schedule guidance applies, and where it is damped. Both are noise levels."""

    damped_above: float
    guided_above: float = 0.0


@dataclass(frozen=True)
class Release:
    name: str
    preamble: texts.PublishedText | str
    picture_first: bool
    """Whether the encoder reads the picture before the instruction."""
    quote_rule: Literal["toggle", "pairs", "none"]
    masks_token_zero: bool
    """Whether the encoder hides token id 0, a lone `!`, from attention."""
    vision_tokens: tuple[int, int]
    vision_rounds_first: bool
    """Whether the picture is resized to whole vision cells before it is resized into their range."""
    reference_resize: Literal["lanczos", "bilinear"]
    text_rows: int
    pads_text: bool
    """Whether the DiT always gets `text_rows` rows. The padding takes part in attention."""
    positions_text: bool
    """Whether text rows have rotary positions, and quoted characters their own embeddings."""
    reference_offset: tuple[int, int, int]
    """Added to the (0, row, column) position of each reference token."""
    guidance: Guidance
    text_to_image: bool
    velocity_decay: tuple[float, ...] = _DECAY_V1_1
    """How the velocity's size changes over 28 steps, beyond what the noise level explains. For the speed presets."""
    blank_side: int | None = None
    """Side of the black picture that the encoder sees in text-to-image; None means the size setting."""
    tuned_encoder: bool = False
    size: int = 1024
    steps: int = 28
    cfg: float = 6.0


V1_0 = Release(
    name="v1.0",
    preamble=texts.PREAMBLE_V1,
    picture_first=True,
    quote_rule="toggle",
    masks_token_zero=True,
    vision_tokens=(256, 324),
    vision_rounds_first=True,
    reference_resize="lanczos",
    text_rows=640,
    pads_text=True,
    positions_text=False,
    reference_offset=(0, 0, 0),
    guidance=Guidance(damped_above=0.93),
    text_to_image=False,
)

V1_1 = replace(V1_0, name="v1.1", reference_offset=(1, 1, 1), text_to_image=True, blank_side=1024)

V1_2 = Release(
    name="v1.2",
    preamble=texts.PREAMBLE_V1_2,
    picture_first=False,
    quote_rule="pairs",
    masks_token_zero=False,
    vision_tokens=(256, 400),
    vision_rounds_first=False,
    reference_resize="bilinear",
    text_rows=2048,
    pads_text=False,
    positions_text=True,
    reference_offset=(1, 0, 0),
    guidance=Guidance(damped_above=0.0),
    text_to_image=True,
    velocity_decay=_DECAY_V1_2,
    tuned_encoder=True,
)

MINI = Release(
    name="mini",
    preamble="Edit the picture:",
    picture_first=False,
    quote_rule="none",
    masks_token_zero=False,
    vision_tokens=(9, 9),
    vision_rounds_first=False,
    reference_resize="lanczos",
    text_rows=48,
    pads_text=True,
    positions_text=False,
    reference_offset=(1, 0, 0),
    # Each of its edits has one right answer, which guidance on the last steps would only overshoot.
    guidance=Guidance(damped_above=0.0, guided_above=0.8),
    text_to_image=False,
    size=512,
    steps=8,
    cfg=1.0,
)

RELEASES = {release.name: release for release in (V1_0, V1_1, V1_2, MINI)}


def detect_release(keys: Container[str], prefix: str = "") -> Release | None:
    """The release that a checkpoint with these keys holds, in either layout."""
    if prefix + CONNECTOR_KEY not in keys:
        return None
    marks = {MINIATURE_KEY: MINI, "text_token_mapping.weight": V1_2, "connector.scale_factor": V1_0}
    return next((release for key, release in marks.items() if prefix + key in keys), V1_1)
