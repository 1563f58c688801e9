"""One record for each release of Step1X-Edit, with everything that differs between releases.

Layer sizes and counts are not listed here, because they are read from the checkpoint's tensor shapes.

To add a release:

1. Define a `Release` in this file, and add it to `RELEASES`. Set `marker_key` to the name of a tensor that only its
   checkpoints have. The first marker that matches wins, so list it before any release whose marker it also has. A
   checkpoint that matches no marker is loaded as v1.1.
2. If it has a new preamble, add a `PublishedText` for that to `engine/hub/texts.py`.
3. Add its files to `BUNDLES` in `engine/hub/catalogue.py`, under the same name, so that it can be downloaded. The first
   entry there is the default.
4. Run `python3 tools/dev.py workflows` to update the generated node reference and help pages.

If the release has new kinds of layers, also add them in `engine/dit/`, and their diffusers names in
`model_loaders/layouts.py`.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from .hub import texts

CONNECTOR_KEY = "connector.global_proj_out.weight"
MINIATURE_KEY = "step1x_miniature_version"
SCENES_KEY = "step1x_scenes_version"
_MINIATURE_FOLDER = Path(__file__).resolve().with_name("miniature")

# These were measured by RegionE's authors (arXiv 2510.25590). They give none for v1.0, so it uses those of v1.1.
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
    """Guidance applies at noise levels above `guided_above`, and is damped at noise levels above `damped_above`."""

    damped_above: float
    guided_above: float = 0.0


@dataclass(frozen=True)
class BuiltIn:
    """The files of a release that comes with this pack. Its encoder is generated from a seed, so it has no file."""

    model_file: Path
    codec_file: Path
    """A small linear codec takes the place of the Flux VAE."""


@dataclass(frozen=True)
class Release:
    name: str
    preamble: texts.PublishedText | str
    """The fixed text that the encoder reads before the image and the instruction."""
    picture_first: bool
    """Whether the encoder reads the image before the instruction."""
    quote_rule: Literal["toggle", "pairs", "none"]
    """How quoted text is split into characters. See `encoder/quotes.py`."""
    masks_token_zero: bool
    """Whether the encoder hides token id 0, a lone `!`, from attention."""
    vision_tokens: tuple[int, int]
    """The image is resized for the encoder so that its number of vision tokens is in this range."""
    vision_rounds_first: bool
    """Whether the image is resized twice: first to a whole number of vision tokens, then to fit `vision_tokens`."""
    reference_resize: Literal["lanczos", "bilinear"]
    """The filter that resizes the source image for the VAE."""
    text_rows: int
    """The most prompt tokens that the DiT accepts, including the image's vision tokens."""
    pads_text: bool
    """Whether the prompt is always padded to `text_rows` tokens. The padding is not masked out of attention."""
    positions_text: bool
    """Whether prompt tokens have rotary positions in the DiT, and quoted characters get their own embeddings."""
    reference_offset: tuple[int, int, int]
    """The offset that is added to the (0, row, column) position of each token of the reference image."""
    guidance: Guidance
    text_to_image: bool
    velocity_decay: tuple[float, ...] = _DECAY_V1_1
    """For the speed presets: how the velocity's magnitude changes over 28 steps, beyond the effect of noise level."""
    blank_side: int | None = None
    """The side, in pixels, of the black image that the encoder gets in text-to-image. None uses the size setting."""
    tuned_encoder: bool = False
    """Whether the release has its own fine-tuned encoder, instead of the stock Qwen2.5-VL-7B-Instruct."""
    size: int = 1024
    steps: int = 28
    cfg: float = 6.0
    marker_key: str | None = None
    """The name of a tensor that identifies this release's checkpoints. None for v1.1, which has no such tensor."""
    built_in: BuiltIn | None = None
    """None for a release that has to be downloaded. The others know only the wordings in `miniature/`."""
    training: tuple[tuple[str, float], ...] = ()
    """The LoRA training defaults for this release, as (name, value), where they differ from `TrainSettings`."""
    head_width: int = 128
    """The width of one attention head."""
    predicts_change: bool = False
    """Whether the layers give only what changes: for each cell of the latent, new content, how much of each of the
    source's channels to add to it, and how much of the source the sum replaces. They take the noisy latent without the
    source's part in it. A model of a few MB has no room to carry the source and the noise through its layers."""

    @property
    def output_channels(self) -> int:
        return 16 + 16 + 1 if self.predicts_change else 16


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
    marker_key="connector.scale_factor",
)

V1_1 = replace(V1_0, name="v1.1", marker_key=None, reference_offset=(1, 1, 1), text_to_image=True, blank_side=1024)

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
    marker_key="text_token_mapping.weight",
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
    # Each of the miniature's edits has one right answer, and guidance in the last steps would overshoot it.
    guidance=Guidance(damped_above=0.0, guided_above=0.8),
    text_to_image=False,
    size=512,
    steps=8,
    cfg=1.0,
    marker_key=MINIATURE_KEY,
    built_in=BuiltIn(_MINIATURE_FOLDER / "mini.safetensors", _MINIATURE_FOLDER / "mini_codec.safetensors"),
    training=tuple(
        dict(steps=300, rank=16, alpha=16.0, learning_rate=2e-3, size=128, batch_size=4, sample_every=100).items()
    ),
)

MINI_SCENES = replace(
    MINI,
    name="mini-scenes",
    guidance=replace(V1_1.guidance, guided_above=MINI.guidance.guided_above),
    size=256,
    steps=V1_1.steps,
    cfg=V1_1.cfg,
    marker_key=SCENES_KEY,
    built_in=BuiltIn(_MINIATURE_FOLDER / "mini_scenes.safetensors", _MINIATURE_FOLDER / "mini_codec.safetensors"),
    head_width=32,
    predicts_change=True,
)

RELEASES = {release.name: release for release in (V1_0, V1_1, V1_2, MINI, MINI_SCENES)}
BUILT_IN = {name: release.built_in for name, release in RELEASES.items() if release.built_in}
"""The releases that come with this pack. The loader nodes list these names next to the user's files."""


def defaults_for(model_name: str | None) -> Release:
    """Return the release to take default settings from, when only the model's name in the loader is known."""
    return RELEASES[model_name] if model_name in BUILT_IN else V1_1


def detect_release(keys: Container[str], prefix: str = "") -> Release | None:
    """Identify a checkpoint's release from its tensor names, in the original or the diffusers layout.

    Returns None if the checkpoint is not Step1X-Edit.
    """
    if prefix + CONNECTOR_KEY not in keys:
        return None
    marked = (release for release in RELEASES.values() if release.marker_key and prefix + release.marker_key in keys)
    return next(marked, V1_1)
