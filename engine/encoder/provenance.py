"""Whether an encoder belongs to a model. v1.2's tuned encoder has the stock one's shapes, so only its place tells."""

from dataclasses import dataclass
from pathlib import Path

import comfy.model_patcher
import comfy.sd

from ..errors import Step1XError
from .encoder import qwen_of
from .native import step1x_model
from .releases import MINI, Release

ORIGIN = "step1x_origin"
"""The patcher attachment under which our loaders leave an `Origin`."""


@dataclass(frozen=True)
class Origin:
    release: Release
    folder: Path | None = None


def check_encoder(model: comfy.model_patcher.ModelPatcher, clip: comfy.sd.CLIP) -> list[str]:
    """Refuse an encoder that cannot work with the model. Return warnings about one that may not."""
    release, needed = step1x_model(model).release, step1x_model(model).encoder_width
    width = qwen_of(clip).model.config.hidden_size
    if width != needed:
        remedy = "Choose mini as the encoder." if release == MINI else "Use Qwen2.5-VL-7B, whose width is 3584."
        raise Step1XError(f"The encoder's width is {width}, and this {release.name} model takes {needed}. {remedy}")

    ours: Origin | None = model.get_attachment(ORIGIN)
    theirs: Origin | None = clip.patcher.get_attachment(ORIGIN)
    if release.tuned_encoder:
        # v1.2 and its preview have the same keys and different encoders.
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
