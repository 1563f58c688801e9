"""Check that an encoder matches a model.

v1.2's fine-tuned encoder has the same tensor shapes as the stock Qwen2.5-VL. The loaders therefore record which release
and folder each file came from, and this module compares those records.
"""

from dataclasses import dataclass
from pathlib import Path

import comfy.model_patcher
import comfy.sd

from ..common.errors import WrongEncoderError
from ..common.notices import Notice, warn
from ..dit.comfy_model import step1x_model
from ..releases import Release
from .read_prompts import qwen_of

ORIGIN = "step1x_origin"
"""The key of the patcher attachment in which our loaders store an `Origin`."""


@dataclass(frozen=True)
class Origin:
    release: Release
    folder: Path | None = None


def check_encoder(model: comfy.model_patcher.ModelPatcher, clip: comfy.sd.CLIP) -> None:
    """Raise an error if the encoder cannot work with the model. Warn if it may be the wrong one."""
    release, needed = step1x_model(model).release, step1x_model(model).encoder_width
    width = qwen_of(clip).model.config.hidden_size
    if width != needed:
        if release.built_in:
            raise WrongEncoderError(
                Notice("edit.encoder_width_of_test_model", width=width, release=release.name, needed=needed)
            )
        raise WrongEncoderError(Notice("edit.encoder_width", width=width, release=release.name, needed=needed))

    ours: Origin | None = model.get_attachment(ORIGIN)
    theirs: Origin | None = clip.patcher.get_attachment(ORIGIN)
    if release.tuned_encoder:
        # v1.2 and its preview have the same tensor names but different encoders, so compare the folders too.
        folders = {origin.folder for origin in (ours, theirs) if origin and origin.folder}
        if theirs is None or theirs.release != release or len(folders) > 1:
            warn(Notice("edit.encoder_not_its_own", release=release.name))
    elif theirs is not None and theirs.release.tuned_encoder:
        warn(Notice("edit.encoder_is_tuned", tuned=theirs.release.name, release=release.name))
