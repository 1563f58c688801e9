"""The options of an edit, and the choices and limits that the nodes and the commands share."""

from dataclasses import dataclass, replace
from typing import Any

from .records import Record, option

FORMAT_NAMES = ("int8", "fp8")
"""The weight formats' names. They are repeated here because the modules that define the formats are slow to import."""
PRECISIONS = ("auto", *FORMAT_NAMES, "bf16", "fp32")
SPEEDS = ("exact", "balanced", "fast")
"""The speeds of a sampler."""
EXACT, TURBO = SPEEDS[0], "turbo"
EDIT_SPEEDS = (*SPEEDS, TURBO)
"""The speeds of a whole edit. Turbo also needs the encoder and the VAE, which a sampler does not have."""
FILE_FORMATS = ("png", "jpg", "tiff", "webp", "same", "psd", "ora")
LAYERED_SUFFIXES = (".psd", ".ora")
RUBRICS = ("published", "builtin")
CLIP_MODEL, DINO_MODEL = "openai/clip-vit-base-patch32", "facebook/dino-vits16"
MIN_LEVEL, MAX_LEVEL = 64, 2048
MAX_SEED = 2**64 - 1
MAX_STEPS = 1000
MAX_BATCH = 256
MAX_PASSES = 16
MAX_TRIES = 64
MAX_ROUNDS = 10
MAX_LORA_STRENGTH = 100.0

STAGES = ENCODE, SAMPLE, RESTORE, REDRAW, FADE = "encode", "sample", "restore", "redraw", "fade"
"""A stage's result is cached under its own options and those of the stages before it."""


@dataclass(frozen=True)
class EditOptions(Record):
    """The widgets, flags, keywords, cache keys and stored records of an edit are all derived from this.

    Add a new option at the end, because saved workflows know widgets by their place. Its default must give the result
    that there was without it, because stored records that lack it are read as having the default.
    """

    seed: int = option(
        0,
        "Chooses the random noise that the edit starts from. The same seed and settings give the same result. Try "
        "another seed if you do not like the edit.",
        stage=SAMPLE,
        limits=(0, MAX_SEED),
        is_everyday=True,
    )
    steps: int = option(
        0,
        "The number of sampling steps. Fewer steps are faster, but the result is rougher. The official setting is 28, "
        "or up to 50 for v1.2.",
        stage=SAMPLE,
        limits=(1, MAX_STEPS),
        is_auto=True,
    )
    cfg: float = option(
        0.0,
        "How strongly the model follows your instruction. Raise it if the edit is too weak, and lower it if the result "
        "looks overdone. The official setting is 6. At 1, the negative prompt is ignored and sampling takes half the "
        "time.",
        stage=SAMPLE,
        limits=(1.0, 30.0),
        step=0.1,
        is_auto=True,
    )
    size: int = option(
        0,
        "The resolution that the model works at: about size x size pixels in all, in your image's aspect ratio. The "
        "official setting is 1024. 512 and 768 are faster and need less VRAM, but give less detail.",
        stage=ENCODE,
        limits=(MIN_LEVEL, MAX_LEVEL),
        step=16,
        is_auto=True,
    )
    speed: str = option(
        EXACT,
        "Trades accuracy for speed. 'exact' computes every step, as the official code does. 'balanced' reuses some "
        "steps. 'fast' reuses more and mostly computes only the area that changes. 'turbo' is the quickest: it edits a "
        "small draft, and draws only what changed at full size. With the same seed, it can make a different edit from "
        "the other three.",
        stage=SAMPLE,
        choices=EDIT_SPEEDS,
        is_everyday=True,
    )
    restore: str = option(
        "auto",
        "How the edit is put back into your original. 'auto' chooses, and tells you how. 'local' keeps the parts that "
        "changed and takes the rest from your original. 'detail' applies a change of light or colour to your original, "
        "so that it stays sharp. 'whole' keeps all of the model's image, enlarged: use this for a new style. 'off' "
        "gives the model's result with no correction.",
        stage=RESTORE,
        choices=("auto", "local", "whole", "off", "detail"),
    )
    strength: float = option(
        1.0,
        "Fades the edit, as a layer's opacity does. 0 gives your original. Changing it does not sample again.",
        stage=FADE,
        limits=(0.0, 1.0),
        step=0.05,
        is_everyday=True,
    )
    denoise: float = option(
        1.0,
        "How much of the image the model may redraw. At 1 it starts from pure noise, as the official code does. Lower "
        "values stay closer to your image and make a weaker edit, and 0 changes nothing.",
        stage=SAMPLE,
        limits=(0.0, 1.0),
        step=0.01,
    )
    negative: str = option(
        "",
        "Describe anything that you do not want in the result. You can usually leave this empty, as the official code "
        "does. It has no effect when cfg is 1.",
        stage=ENCODE,
    )
    mask_context: float = option(
        0.5,
        "How much of the surroundings the model sees on each side of the mask, as a multiple of the mask's size. Lower "
        "values give the masked area more detail, and higher values help the edit match the scene. 100 shows the whole "
        "image.",
        stage=ENCODE,
        limits=(0.0, 100.0),
        step=0.1,
        needs_mask=True,
    )
    mask_grow: int = option(
        0,
        "Enlarges the mask by this many pixels on every side. Raise it if a new object is cut off at the edge of the "
        "mask.",
        stage=ENCODE,
        limits=(0, 512),
        needs_mask=True,
    )
    mask_feather: int = option(
        16,
        "The width, in pixels, of the soft edge outside the mask where the edit fades into the original. 0 gives a "
        "hard edge. Nothing changes beyond this edge.",
        stage=ENCODE,
        limits=(0, 512),
        needs_mask=True,
    )
    fill_transparent: bool = option(
        False,
        "Turn this on to have the edit fill the transparent parts of the image, as if they were masked. When it is "
        "off, they stay transparent.",
        stage=ENCODE,
    )
    apostrophe_as_letter: bool = option(
        True,
        'Reads the apostrophe in a word such as "dog\'s" as part of the word. Turn it off only to reproduce the '
        "official code of v1.0 and v1.1, which takes it for an opening quote and reads the rest letter by letter.",
        stage=ENCODE,
    )
    preamble: str = option(
        "",
        "The system prompt that the text encoder reads before your instruction. Leave it empty to use the official "
        "one, which the model was trained with. Anything that you type replaces it.",
        stage=ENCODE,
    )
    require_mask: bool = option(
        False,
        "Stops the run if the mask is empty. When this is off, an empty mask lets any part of the image change.",
        stage=ENCODE,
        changes_result=False,
    )
    redraw: bool = option(
        False,
        "Draws each changed part once more, in a close-up, so that a new object in a large photo is sharper. It takes "
        "a few more steps for each part, and has not been tried on the real weights.",
        stage=REDRAW,
    )

    @classmethod
    def names(cls, *stages: str) -> list[str]:
        return [name for name, each in cls.options().items() if each.stage in stages]

    def up_to(self, stage: str) -> tuple[Any, ...]:
        """The key under which the result of this stage is cached."""
        return tuple(getattr(self, name) for name in self.names(*STAGES[: STAGES.index(stage) + 1]))

    def with_next_seeds(self, count: int) -> list["EditOptions"]:
        """The options of several tries, of which the first is this one."""
        return [replace(self, seed=(self.seed + number) & MAX_SEED) for number in range(count)]

    def for_release(self, release: object) -> "EditOptions":
        """Puts the release's own settings in the place of each 0. The stages of an edit need that done."""
        automatic = (name for name, each in self.options().items() if each.is_auto and not getattr(self, name))
        return replace(self, **{name: getattr(release, name) for name in automatic})


DEFAULTS = EditOptions()
MASK_OPTIONS = tuple(name for name, each in EditOptions.options().items() if each.needs_mask)
EDGE_OPTIONS = "mask_grow", "mask_feather"
"""The mask's options that still apply when the editor has seen the whole image."""
RESTORING_OPTIONS = (*EditOptions.names(RESTORE, FADE), "fill_transparent")
"""Those that also apply to another editor's result."""
