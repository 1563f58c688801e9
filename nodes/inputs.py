"""Inputs and outputs that several nodes share, so that each has the same default, range and tooltip everywhere."""

from comfy_api.latest import io

from ..engine.common.options import MAX_PASSES, PRECISIONS, RUBRICS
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


def mask() -> io.Mask.Input:
    return io.Mask.Input(
        "mask",
        optional=True,
        tooltip="Connect a mask to edit only the painted area. The model then works on a close-up of that "
        "area, which keeps more detail in a large photo. Without a mask, any part of the image "
        "may change.",
    )


def think(default: bool) -> io.Boolean.Input:
    return io.Boolean.Input(
        "think",
        default=default,
        tooltip="When this is on, the judge rewrites your instruction as specific changes before the first edit. Turn "
        "it off to use your exact words.",
    )


def precision(tooltip: str) -> io.Combo.Input:
    return io.Combo.Input("precision", options=list(PRECISIONS), default="auto", tooltip=tooltip)


def tuned_model() -> io.Model.Input:
    return io.Model.Input(
        "model",
        tooltip="Connect the model from Step1X Load Model. If you use LoRAs, connect the last LoRA node instead.",
    )


def result_outputs() -> list[io.Output]:
    return [image_output(), changed_output(), layer_output()]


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
