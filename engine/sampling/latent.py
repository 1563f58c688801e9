"""Checks a latent, and fits it to the model."""

from typing import Any

import comfy.model_patcher
import comfy.sample
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..common.options import MAX_BATCH, MAX_LEVEL
from ..dit.comfy_model import step1x_model
from ..miniature.codec import CELL, CHANNELS

_LARGEST_SIDE = 2 * MAX_LEVEL
Latent = dict[str, Any]


def starting_latent(model: comfy.model_patcher.ModelPatcher, latent: Latent) -> Latent:
    """Returns `latent` with this model's channels. A stock Empty Latent Image has another model's."""
    step1x_model(model)
    fitted = {key: value for key, value in latent.items() if not key.startswith("downscale_ratio")}
    fitted["samples"] = comfy.sample.fix_empty_latent_channels(
        model, latent["samples"], latent.get("downscale_ratio_spacial")
    )
    check_latent(fitted["samples"])
    return fitted


def check_latent(latent: Tensor) -> None:
    if not isinstance(latent, Tensor) or latent.ndim != 4 or latent.shape[1] != CHANNELS:
        raise Step1XError(Notice("edit.foreign_latent", shape=tuple(latent.shape)))
    height, width = (side * CELL for side in latent.shape[2:])
    if not 1 <= len(latent) <= MAX_BATCH or width * height > _LARGEST_SIDE**2:
        raise Step1XError(
            Notice(
                "edit.latent_too_large",
                count=len(latent),
                width=width,
                height=height,
                limit=MAX_BATCH,
                side=_LARGEST_SIDE,
            )
        )
    if not latent.isfinite().all():
        raise Step1XError(Notice("edit.latent_nan"))
