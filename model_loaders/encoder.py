"""Load Qwen2.5-VL as a CLIP."""

from pathlib import Path
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.supported_models_base
import comfy.utils
from comfy.text_encoders import qwen_image

from ..errors import Step1XError
from ..model.generation import HEAD, Head
from ..model.provenance import ORIGIN, Origin
from ..model.qwen import QwenSizes, SizedQwenClip
from .checkpoint import encoder_release, files_of
from .layouts import ENCODER_REMEDY, encoder_recipes
from .precision import Machine, assemble, check_precision, dtype_for
from .weights import Weights, read_weights

FILES = "step1x_files"
"""The patcher attachment that holds the encoder's name, precision and files."""


def load_encoder(path: Path, precision: str = "auto", disable_dynamic: bool = False) -> comfy.sd.CLIP:
    clip = build_encoder(read_weights(path, "text_encoder"), path.name, precision, disable_dynamic)
    clip.patcher.cached_patcher_init = (_load_patcher, (path, precision))
    files = files_of(path, "text_encoder")
    clip.patcher.set_attachments(FILES, (path.name, precision, files))
    file = files[0]
    if release := encoder_release(file):
        folder = file.parent.parent.resolve() if file.parent.name == "text_encoder" else None
        clip.patcher.set_attachments(ORIGIN, Origin(release, folder))
    return clip


def _load_patcher(path: Path, precision: str, disable_dynamic: bool = False) -> comfy.model_patcher.ModelPatcher:
    return load_encoder(path, precision, disable_dynamic).patcher


def build_encoder(weights: Weights, name: str, precision: str = "auto", disable_dynamic: bool = False) -> comfy.sd.CLIP:
    """Empties `weights`. The encoder runs once for an edit, so `auto` leaves it as it is in its file."""
    recipes = {key: recipe for key, recipe in encoder_recipes(weights, name).items() if not key.startswith("lm_head.")}
    head = Head(weights["lm_head.weight"], weights.get("lm_head.weight_scale")) if "lm_head.weight" in weights else None
    check_precision(precision, weights, name, Machine.here(comfy.model_management.text_encoder_device()))
    weights = assemble(weights, recipes, quantise=precision == "fp8")
    try:
        options: dict[str, Any] = {"qwen25_7b_class": SizedQwenClip, "step1x_sizes": QwenSizes.of(weights)}
    except KeyError as error:
        raise Step1XError(f"{name} lacks {error.args[0]}, so it is not a whole Qwen2.5-VL. {ENCODER_REMEDY}") from None
    detected = comfy.sd.llama_detect([weights])
    if dtype := dtype_for(precision):
        detected["dtype_llama"] = dtype
    # Otherwise ComfyUI builds it on a large card, and the weights are copied out of their file on the way back.
    options["initial_device"] = comfy.model_management.text_encoder_offload_device()
    clip = comfy.sd.CLIP(
        comfy.supported_models_base.ClipTarget(qwen_image.QwenImageTokenizer, qwen_image.te(**detected)),
        parameters=comfy.utils.calculate_parameters(weights),
        state_dict=[weights],
        model_options=options,
        disable_dynamic=disable_dynamic,
    )
    clip.patcher.set_attachments(HEAD, head)
    return clip
