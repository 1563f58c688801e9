"""Inputs and outputs that several nodes share, so that each has the same default, range and tooltip everywhere."""

from typing import Any

from comfy_api.latest import io

from ..engine.common.options import (
    EDIT_SPEEDS,
    MAX_CFG,
    MAX_CONTEXT,
    MAX_PASSES,
    MAX_REACH,
    MAX_SEED,
    MAX_STEPS,
    MODES,
    RUBRICS,
    SPEEDS,
    MaskSettings,
)
from ..engine.imaging.sizing import MAX_LEVEL, MIN_LEVEL, TOKEN_SIDE
from ..engine.releases import V1_1
from .common import JudgeType


def advanced(spec: io.Input) -> io.Input:
    spec.advanced = True
    return spec


def instruction(
    tooltip: str = "Say what to change, in English or Chinese, such as: Remove the lamp post. Put any words "
    'that should appear in the image in "double quotes".',
) -> io.String.Input:
    return io.String.Input("instruction", multiline=True, placeholder="instruction", tooltip=tooltip)


def asked_instruction() -> io.String.Input:
    """The instruction input of a scoring node. It is a single line, to leave room for the score card."""
    return io.String.Input(
        "instruction",
        tooltip="The instruction that the edit was made with. Type it, or connect the instruction output "
        "of Step1X Encode Instruction.",
    )


def size() -> io.Int.Input:
    return io.Int.Input(
        "size",
        default=V1_1.size,
        min=MIN_LEVEL,
        max=MAX_LEVEL,
        step=TOKEN_SIDE,
        tooltip="The resolution that the model works at: about size x size pixels in all, in your image's "
        "aspect ratio. The official values are 512, 768 and 1024. Smaller is faster and needs "
        "less VRAM, but gives less detail.",
    )


def preamble() -> io.String.Input:
    return io.String.Input(
        "preamble",
        default="",
        multiline=True,
        optional=True,
        advanced=True,
        placeholder="preamble (leave empty for the official one)",
        tooltip="The system prompt that the text encoder reads before your instruction. Leave it empty to "
        "use the official one, which the model was trained with. Anything that you type replaces "
        "it.",
    )


def seed(
    tooltip: str = "Chooses the random noise that the edit starts from. The same seed and settings give the "
    "same result. Try another seed if you do not like the edit.",
) -> io.Int.Input:
    return io.Int.Input("seed", default=0, min=0, max=MAX_SEED, control_after_generate=True, tooltip=tooltip)


def negative(**options: Any) -> io.String.Input:
    return io.String.Input(
        "negative",
        default="",
        placeholder="negative (usually empty)",
        tooltip="Describe anything that you do not want in the result. You can usually leave this empty, "
        "as the official code does. It has no effect when cfg is 1.",
        **options,
    )


def mask() -> io.Mask.Input:
    return io.Mask.Input(
        "mask",
        optional=True,
        tooltip="Connect a mask to edit only the painted area. The model then works on a close-up of that "
        "area, which keeps more detail in a large photo. Without a mask, any part of the image "
        "may change.",
    )


def mask_settings() -> list[io.Input]:
    def reach(name: str, tooltip: str) -> io.Int.Input:
        default = getattr(MaskSettings, name)
        return io.Int.Input(
            f"mask_{name}", default=default, min=0, max=MAX_REACH, optional=True, advanced=True, tooltip=tooltip
        )

    return [
        io.Float.Input(
            "mask_context",
            default=MaskSettings.context,
            min=0.0,
            max=MAX_CONTEXT,
            step=0.1,
            optional=True,
            advanced=True,
            tooltip="How much of the surroundings the model sees on each side of the mask, as a multiple of "
            "the mask's size. Lower values give the masked area more detail, and higher values help the edit "
            f"match the scene. {MAX_CONTEXT:.0f} shows the whole image.",
        ),
        reach(
            "grow",
            "Enlarges the mask by this many pixels on every side. Raise it if a new object is cut off "
            "at the edge of the mask.",
        ),
        reach(
            "feather",
            "The width, in pixels, of the soft edge outside the mask where the edit fades into the "
            "original. 0 gives a hard edge. Nothing changes beyond this edge.",
        ),
    ]


def apostrophe_as_letter() -> io.Boolean.Input:
    return io.Boolean.Input(
        "apostrophe_as_letter",
        default=True,
        optional=True,
        advanced=True,
        tooltip='Reads the apostrophe in a word such as "dog\'s" as part of the word. Turn it off only to '
        "reproduce the official code of v1.0 and v1.1, which takes it for an opening quote and reads the "
        "rest letter by letter.",
    )


def require_mask() -> io.Boolean.Input:
    return io.Boolean.Input(
        "require_mask",
        default=False,
        tooltip="Stops the run if the mask is empty. When this is off, an empty mask lets any part of the image "
        "change.",
    )


def denoise() -> io.Float.Input:
    return io.Float.Input(
        "denoise",
        default=1.0,
        min=0.0,
        max=1.0,
        step=0.01,
        tooltip="How much of the image the model may redraw. At 1 it starts from pure noise, as the "
        "official code does. Lower values stay closer to your image and make a weaker edit, and 0 "
        "changes nothing.",
    )


def steps() -> io.Int.Input:
    return io.Int.Input(
        "steps",
        default=V1_1.steps,
        min=1,
        max=MAX_STEPS,
        tooltip="The number of sampling steps. Fewer steps are faster, but the result is rougher. The "
        "official setting is 28, or up to 50 for v1.2.",
    )


def cfg() -> io.Float.Input:
    return io.Float.Input(
        "cfg",
        default=V1_1.cfg,
        min=1.0,
        max=MAX_CFG,
        step=0.1,
        tooltip="How strongly the model follows your instruction. Raise it if the edit is too weak, and "
        "lower it if the result looks overdone. At 1, the negative prompt is ignored and sampling "
        "takes half the time.",
    )


def speed() -> io.Combo.Input:
    return io.Combo.Input(
        "speed",
        options=list(SPEEDS),
        default="exact",
        optional=True,
        tooltip="Trades accuracy for speed. 'exact' computes every step, as the official code does. "
        "'balanced' saves time by reusing some steps. 'fast' reuses more and mostly computes only "
        "the area that changes, so it may miss a very small or faint edit.",
    )


def edit_speed() -> io.Combo.Input:
    return io.Combo.Input(
        "speed",
        options=list(EDIT_SPEEDS),
        default="exact",
        optional=True,
        tooltip="Trades accuracy for speed. 'exact' computes every step, as the official code does. 'balanced' reuses "
        "some steps. 'fast' reuses more and mostly computes only the area that changes. 'turbo' is the quickest: it "
        "edits a small draft, and draws only what changed at full size. With the same seed, it can make a different "
        "edit from the other three.",
    )


def restore() -> io.Combo.Input:
    return io.Combo.Input(
        "restore",
        options=list(MODES),
        default="auto",
        optional=True,
        tooltip="How the edit is put back into your original. 'auto' chooses, and tells you how. 'local' keeps the "
        "parts that changed and takes the rest from your original. 'detail' applies a change of light or colour to "
        "your original, so that it stays sharp. 'whole' keeps all of the model's image, enlarged: use this for a "
        "new style. 'off' gives the model's result with no correction.",
    )


def strength() -> io.Float.Input:
    return io.Float.Input(
        "strength",
        default=1.0,
        min=0.0,
        max=1.0,
        step=0.05,
        optional=True,
        tooltip="Fades the edit, as a layer's opacity does. 0 gives your original. Changing it does not sample again.",
    )


def fill_transparent(
    tooltip: str = "Turn this on to have the model draw in the transparent parts of the image, as if they were "
    "masked. When it is off, they stay transparent.",
) -> io.Boolean.Input:
    return io.Boolean.Input("fill_transparent", default=False, optional=True, advanced=True, tooltip=tooltip)


def image_output() -> io.Image.Output:
    return io.Image.Output(
        display_name="image",
        tooltip="The finished image, at the same size as the original. Connect it to Step1X Save Photo.",
    )


def changed_output() -> io.Mask.Output:
    return io.Mask.Output(
        display_name="changed",
        tooltip="A mask of the area that was edited. Wherever it is black (0), the pixels are exactly "
        "those of the original.",
    )


def layer_output() -> io.Image.Output:
    return io.Image.Output(
        display_name="layer",
        tooltip="The change alone, on transparency. Laid over the original, it gives the result. Connect it to layer "
        "on Step1X Save Photo.",
    )


def source() -> io.Image.Input:
    return io.Image.Input("source", tooltip="The original image, before the edit.")


def judge() -> io.Input:
    return JudgeType.Input(
        "judge",
        tooltip="The model that looks at the images and answers. Connect Step1X Load Judge or Step1X Encoder As Judge.",
    )


def rubric() -> io.Combo.Input:
    return io.Combo.Input(
        "rubric",
        options=list(RUBRICS),
        default="published",
        optional=True,
        tooltip="The prompts that tell the judge what to do. 'published' uses those from the research "
        "papers, and downloads them on first use. 'builtin' uses this pack's own: it needs no "
        "download, but its scores cannot be compared with published ones.",
    )


def passes() -> io.Int.Input:
    return io.Int.Input(
        "passes",
        default=1,
        min=1,
        max=MAX_PASSES,
        optional=True,
        tooltip="How many times the judge scores each image. The scores are averaged, so more passes are "
        "steadier but take longer. EditScore agrees with people noticeably more often at 4 than "
        "at 1.",
    )
