"""Load a Step1X-Edit checkpoint as a MODEL."""

import logging
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.utils
import torch

from ..errors import Step1XError
from ..model import native
from ..model.patcher import prioritised
from ..model.provenance import ORIGIN, Origin
from . import fp8
from .checkpoint import is_scaled
from .layouts import dit_recipes
from .precision import Machine, assemble, check_precision, dit_wants_fp8, dtype_for
from .weights import Weights, read_weights


def load_model(path: Path, precision: str = "auto", disable_dynamic: bool = False) -> comfy.model_patcher.ModelPatcher:
    model = build_model(read_weights(path, "transformer"), path.name, precision, disable_dynamic)
    # ComfyUI calls this to get a fresh copy for another GPU, or one without dynamic VRAM.
    model.cached_patcher_init = (load_model, (path, precision))
    if path.is_dir():
        folder = path if (path / "transformer").is_dir() else path.parent
        model.set_attachments(ORIGIN, Origin(native.step1x_model(model).release, folder.resolve()))
    return model


def build_model(
    weights: Weights, name: str, precision: str = "auto", disable_dynamic: bool = False
) -> comfy.model_patcher.ModelPatcher:
    """Empties `weights`."""
    native.register()
    recipes, machine = dit_recipes(weights, name), Machine.here(comfy.model_management.get_torch_device())
    check_precision(precision, weights, name, machine)
    parameters = comfy.utils.calculate_parameters(weights)
    is_wide = comfy.utils.weight_dtype(weights).itemsize > 1
    quantise = precision == "fp8" or (precision == "auto" and is_wide and dit_wants_fp8(parameters, machine))
    weights = comfy.utils.convert_old_quants(assemble(weights, recipes, quantise))[0]
    scaled, asked = is_scaled(weights), dtype_for(precision)
    options = {"dtype": asked or (None if scaled else _storage_dtype(weights, parameters, machine))}
    if scaled and asked:
        weights = fp8.with_wide_products(weights)
    elif disable_dynamic and not scaled:  # beside dynamic VRAM, ComfyUI's layers keep the dtype that they are given
        weights = {key: t if key.endswith("scale_factor") else t.to(options["dtype"]) for key, t in weights.items()}
    stock = comfy.sd.load_diffusion_model_state_dict(weights, model_options=options, disable_dynamic=disable_dynamic)
    if stock is None or not isinstance(stock.model, native.Step1XModel):
        raise Step1XError(f"{name} has Step1X-Edit's connector but not its DiT. Download it again.")
    model = prioritised(stock)
    # Left to itself, ComfyUI computes in fp16 on a card without native bf16, whatever the weights are.
    if asked and (scaled or (machine.card_bytes is not None and stock.model.get_dtype_inference() != asked)):
        model.set_model_compute_dtype(asked)
    held = "scaled fp8" if scaled else stock.model.get_dtype()
    logging.info("Step1X-Edit: %s is %s, held as %s", name, stock.model.release.name, held)
    return model


def _storage_dtype(weights: Weights, parameters: int, machine: Machine) -> torch.dtype:
    """ComfyUI's choice, unless that means a copy too large for this computer. Then each layer is cast as it is used."""
    in_file = comfy.utils.weight_dtype(weights)
    preferred = comfy.model_management.unet_dtype(
        model_params=parameters, supported_dtypes=native.Step1XConfig.supported_inference_dtypes, weight_dtype=in_file
    )
    is_too_large = parameters * preferred.itemsize > machine.ram_bytes / 4
    return in_file if is_too_large and preferred.itemsize >= in_file.itemsize else preferred
