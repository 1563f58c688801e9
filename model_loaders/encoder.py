"""Load Qwen2.5-VL as a CLIP."""

from functools import cache
from pathlib import Path
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.supported_models_base
import comfy.utils
from comfy.text_encoders import qwen_image

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from ..engine.encoder.generation import HEAD, Head
from ..engine.encoder.provenance import ORIGIN, Origin
from ..engine.encoder.qwen import QwenSizes, SizedQwenClip
from .checkpoint import encoder_release, files_of
from .layouts import ENCODER_REMEDY, encoder_recipes
from .quantization.formats import dtype_name, format_in
from .quantization.layers import notes_in
from .quantization.machine import Machine
from .quantization.precision import DTYPES, assemble, choose_for_encoder
from .quantization.products import plan_products
from .quantization.report import REPORT, encoder_report
from .weights import Weights, read_weights

FILES = "step1x_files"
"""The key of the patcher attachment that stores the encoder's name, precision and files."""


def load_encoder(path: Path, precision: str = "auto", disable_dynamic: bool = False) -> comfy.sd.CLIP:
    clip = build_encoder(read_weights(path, "text_encoder"), path.name, precision, disable_dynamic)
    clip.patcher.cached_patcher_init = (_load_patcher, (path, precision))
    files = files_of(path, "text_encoder")
    clip.patcher.set_attachments(FILES, (path.name, precision, files))
    if release := encoder_release(files[0]):
        folder = files[0].parents[1].resolve() if files[0].parent.name == "text_encoder" else None
        clip.patcher.set_attachments(ORIGIN, Origin(release, folder))
    return clip


def _load_patcher(path: Path, precision: str, disable_dynamic: bool = False) -> comfy.model_patcher.ModelPatcher:
    return load_encoder(path, precision, disable_dynamic).patcher


def build_encoder(weights: Weights, name: str, precision: str = "auto", disable_dynamic: bool = False) -> comfy.sd.CLIP:
    """Build a CLIP from a state dict. The tensors are removed from `weights`, so that originals can be freed early."""
    recipes = {key: recipe for key, recipe in encoder_recipes(weights, name).items() if not key.startswith("lm_head.")}
    head, machine = _head(weights), Machine.here(comfy.model_management.text_encoder_device())
    choice = choose_for_encoder(precision, weights, name, machine)
    weights = assemble(weights, recipes, choice.quantise_to)
    products, stored = plan_products(precision, weights, machine), format_in(weights)
    try:
        options: dict[str, Any] = {"qwen25_7b_class": SizedQwenClip, "step1x_sizes": QwenSizes.of(weights)}
    except KeyError as error:
        raise Step1XError(
            Notice("models.encoder_lacks_tensor", name=name, tensor=error.args[0], remedy=ENCODER_REMEDY)
        ) from None
    detected = comfy.sd.llama_detect([weights])
    if dtype := DTYPES.get(precision):
        detected["dtype_llama"] = dtype
    # With enough VRAM, ComfyUI would build the encoder on the GPU. Offloading it later would then copy the weights into
    # RAM, instead of leaving them memory-mapped.
    options["initial_device"] = comfy.model_management.text_encoder_offload_device()
    clip = comfy.sd.CLIP(
        comfy.supported_models_base.ClipTarget(lambda **_: _stock_tokenizer(), qwen_image.te(**detected)),
        parameters=comfy.utils.calculate_parameters(weights),
        state_dict=[weights],
        model_options=options,
        disable_dynamic=disable_dynamic,
    )
    products.widen(clip.patcher, "qwen25_7b.transformer.")
    clip.patcher.set_attachments(HEAD, head)
    clip.patcher.set_attachments(REPORT, encoder_report(name, stored or dtype_name(detected["dtype_llama"]), choice))
    return clip


@cache
def _stock_tokenizer() -> qwen_image.QwenImageTokenizer:
    """Only ComfyUI's own text nodes use it. It takes a second to load, so all encoders share one, as clones do."""
    return qwen_image.QwenImageTokenizer()


def _head(weights: Weights) -> Head | None:
    """Return the output layer, if the file has one. `step1x quantize` never quantises it, but other tools may."""
    if "lm_head.weight" not in weights:
        return None
    note = notes_in(weights).get("lm_head", {})
    rotation = note.get("convrot_groupsize", 256) if note.get("convrot") else None
    return Head(weights["lm_head.weight"], weights.get("lm_head.weight_scale"), rotation)
