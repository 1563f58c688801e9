"""Load Qwen2.5-VL as a CLIP."""

from pathlib import Path
from typing import Any

import comfy.model_patcher
import comfy.sd
import comfy.supported_models_base
import comfy.utils
from comfy.text_encoders import qwen_image

from ..errors import Step1XError
from ..model.provenance import ORIGIN, Origin
from ..model.qwen import QwenSizes, SizedQwenClip
from ..model.releases import detect_release
from .checkpoint import files_of, read_header
from .weights import Weights, describe, dtype_for, read_weights

_REMEDY = "Use Qwen2.5-VL-7B: qwen_2.5_vl_7b.safetensors, its transformers folder, or the model's own folder."
# transformers has moved these between versions.
_PREFIXES = {"model.language_model.": "model.", "language_model.": "model.", "model.visual.": "visual."}


def load_encoder(path: Path, precision: str = "auto", disable_dynamic: bool = False) -> comfy.sd.CLIP:
    clip = build_encoder(read_weights(path, "text_encoder"), path.name, precision, disable_dynamic)
    clip.patcher.cached_patcher_init = (_load_patcher, (path, precision))
    if origin := _origin(files_of(path, "text_encoder")[0].parent):
        clip.patcher.set_attachments(ORIGIN, origin)
    return clip


def _load_patcher(path: Path, precision: str, disable_dynamic: bool = False) -> comfy.model_patcher.ModelPatcher:
    return load_encoder(path, precision, disable_dynamic).patcher


def build_encoder(weights: Weights, name: str, precision: str = "auto", disable_dynamic: bool = False) -> comfy.sd.CLIP:
    weights, sizes = standard_layout(weights, name)
    detected = comfy.sd.llama_detect([weights])
    if dtype := dtype_for(precision):
        detected["dtype_llama"] = dtype
    options: dict[str, Any] = {"qwen25_7b_class": SizedQwenClip, "step1x_sizes": sizes}
    return comfy.sd.CLIP(
        comfy.supported_models_base.ClipTarget(qwen_image.QwenImageTokenizer, qwen_image.te(**detected)),
        parameters=comfy.utils.calculate_parameters(weights),
        state_dict=[weights],
        model_options=options,
        disable_dynamic=disable_dynamic,
    )


def standard_layout(weights: Weights, name: str) -> tuple[Weights, QwenSizes]:
    """The keys that ComfyUI's Qwen2.5-VL has, and the sizes that they imply."""
    weights = comfy.utils.state_dict_prefix_replace(weights, _PREFIXES)
    if "model.layers.0.self_attn.k_proj.bias" not in weights:
        raise Step1XError(f"{name} is {describe(weights)}, not Qwen2.5-VL. {_REMEDY}")
    if not any(key.startswith("visual.") for key in weights):
        raise Step1XError(f"{name} has no vision weights, so it cannot see the picture. {_REMEDY}")
    try:
        sizes = QwenSizes.of(weights)
    except KeyError as error:
        raise Step1XError(f"{name} lacks {error.args[0]}, so it is not a whole Qwen2.5-VL. {_REMEDY}") from None
    return {key: tensor for key, tensor in weights.items() if not key.startswith("lm_head.")}, sizes


def _origin(folder: Path) -> Origin | None:
    """The release whose pipeline folder the encoder lies in."""
    if folder.name != "text_encoder" or not (folder.parent / "transformer").is_dir():
        return None
    try:
        keys = {key for file in files_of(folder.parent, "transformer") for key in read_header(file)}
    except Step1XError:
        return None  # loading that transformer reports its fault; here it only leaves the origin unknown
    release = detect_release(keys)
    return Origin(release, folder.parent.resolve()) if release else None
