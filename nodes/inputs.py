"""Inputs that mean the same on several nodes."""

from comfy_api.latest import io

from ..imaging.sizing import MAX_LEVEL, MIN_LEVEL, TOKEN_SIDE
from ..model.releases import V1_1
from ..settings import MAX_CFG, MAX_PASSES, MAX_SEED, MAX_STEPS, MODES, RUBRICS, SPEEDS
from .common import JudgeType


def instruction(
    tooltip: str = 'What to change, in English or Chinese. Put text to be written in "quotes".',
) -> io.String.Input:
    return io.String.Input("instruction", multiline=True, placeholder="instruction", tooltip=tooltip)


def asked_instruction() -> io.String.Input:
    """One line, to leave the card room."""
    return io.String.Input("instruction", tooltip="What the editor was asked to do.")


def size() -> io.Int.Input:
    return io.Int.Input(
        "size",
        default=V1_1.size,
        min=MIN_LEVEL,
        max=MAX_LEVEL,
        step=TOKEN_SIDE,
        tooltip="The model works on about size x size pixels, in the picture's own shape. "
        "The publisher uses 512, 768 and 1024; smaller is faster.",
    )


def preamble() -> io.String.Input:
    return io.String.Input(
        "preamble",
        default="",
        multiline=True,
        optional=True,
        advanced=True,
        placeholder="preamble (empty for the publisher's)",
        tooltip="Replaces the text that the encoder reads first. The model was trained with the "
        "publisher's, which is used when this is empty.",
    )


def seed(tooltip: str = "The same seed gives the same edit. Try another if the edit misses.") -> io.Int.Input:
    return io.Int.Input("seed", default=0, min=0, max=MAX_SEED, control_after_generate=True, tooltip=tooltip)


def steps() -> io.Int.Input:
    return io.Int.Input(
        "steps", default=V1_1.steps, min=1, max=MAX_STEPS, tooltip="The publisher uses 28, and up to 50 for v1.2."
    )


def cfg() -> io.Float.Input:
    return io.Float.Input(
        "cfg",
        default=V1_1.cfg,
        min=1.0,
        max=MAX_CFG,
        step=0.1,
        tooltip="How strongly to follow the instruction. 1 skips the negative pass and halves the time.",
    )


def speed() -> io.Combo.Input:
    return io.Combo.Input(
        "speed",
        options=list(SPEEDS),
        default="exact",
        optional=True,
        tooltip="exact is the publisher's result. balanced reuses some steps. fast reuses more, and "
        "computes mostly the part that changes; it may miss a very small or faint edit.",
    )


def restore() -> io.Combo.Input:
    return io.Combo.Input(
        "restore",
        options=list(MODES),
        default="auto",
        optional=True,
        tooltip="local keeps what changed and takes the rest from the source. whole keeps all of the edit, for a "
        "style or tone. auto decides, and says which. off is the editor's raw result.",
    )


def source() -> io.Image.Input:
    return io.Image.Input("source", tooltip="The picture before the edit.")


def judge() -> io.Input:
    return JudgeType.Input("judge", tooltip="From Step1X Load Judge or Step1X Encoder As Judge.")


def rubric() -> io.Combo.Input:
    return io.Combo.Input(
        "rubric",
        options=list(RUBRICS),
        default="published",
        optional=True,
        tooltip="published uses the papers' own prompts, fetched once. builtin is this pack's wording: it works "
        "offline, and its scores do not compare with the papers'.",
    )


def passes() -> io.Int.Input:
    return io.Int.Input(
        "passes",
        default=1,
        min=1,
        max=MAX_PASSES,
        optional=True,
        tooltip="Asks this many times and averages. EditScore agrees with people notably more at 4.",
    )
