"""Check that an encoder matches a model.

v1.2's fine-tuned encoder has the same tensor shapes as the stock Qwen2.5-VL. The loaders therefore record which release
and folder each file came from, and this module compares those records.
"""

from dataclasses import dataclass
from pathlib import Path

import comfy.model_patcher
import comfy.sd

from ..common.errors import WrongEncoderError
from ..dit.comfy_model import step1x_model
from ..releases import Release
from .read_prompts import qwen_of

ORIGIN = "step1x_origin"
"""The key of the patcher attachment in which our loaders store an `Origin`."""


@dataclass(frozen=True)
class Origin:
    release: Release
    folder: Path | None = None


def check_encoder(model: comfy.model_patcher.ModelPatcher, clip: comfy.sd.CLIP) -> list[str]:
    """Raise an error if the encoder cannot work with the model. Return warnings if it may be the wrong one."""
    release, needed = step1x_model(model).release, step1x_model(model).encoder_width
    width = qwen_of(clip).model.config.hidden_size
    if width != needed:
        remedy = (
            f"Choose {release.name} as the encoder." if release.built_in else "Use Qwen2.5-VL-7B, whose width is 3584."
        )
        raise WrongEncoderError(
            f"The encoder's width is {width}, and this {release.name} model needs {needed}. {remedy}"
        )

    ours: Origin | None = model.get_attachment(ORIGIN)
    theirs: Origin | None = clip.patcher.get_attachment(ORIGIN)
    if release.tuned_encoder:
        # v1.2 and its preview have the same tensor names but different encoders, so compare the folders too.
        folders = {origin.folder for origin in (ours, theirs) if origin and origin.folder}
        if theirs is None or theirs.release != release or len(folders) > 1:
            return [
                f"This encoder is not known to belong to this {release.name} model, which was trained with its own "
                "fine-tuned encoder and may follow instructions badly with another. "
                "Choose the model's own folder in Step1X Load Encoder."
            ]
    elif theirs is not None and theirs.release.tuned_encoder:
        return [
            f"This is {theirs.release.name}'s fine-tuned encoder, and {release.name} was trained with the stock "
            "Qwen2.5-VL-7B-Instruct. Choose that one in Step1X Load Encoder."
        ]
    return []
