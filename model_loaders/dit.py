"""Load a Step1X-Edit checkpoint as a MODEL."""

from dataclasses import replace
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.utils
import torch

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from ..engine.dit import comfy_model
from ..engine.encoder.provenance import ORIGIN, Origin
from ..engine.memory.patcher import prioritised
from .checkpoint import is_scaled
from .layouts import dit_recipes
from .quantization.formats import dtype_name, format_in
from .quantization.machine import Machine
from .quantization.precision import DTYPES, assemble, choose_for_dit
from .quantization.products import plan_products
from .quantization.report import REPORT, dit_report
from .weights import Weights, read_weights


def load_model(path: Path, precision: str = "auto", disable_dynamic: bool = False) -> comfy.model_patcher.ModelPatcher:
    model = build_model(read_weights(path, "transformer"), path.name, precision, disable_dynamic)
    # ComfyUI calls this to get a fresh copy for another GPU, or one without dynamic VRAM.
    model.cached_patcher_init = (load_model, (path, precision))
    if path.is_dir():
        folder = path if (path / "transformer").is_dir() else path.parent
        model.set_attachments(ORIGIN, Origin(comfy_model.step1x_model(model).release, folder.resolve()))
    return model


def build_model(
    weights: Weights, name: str, precision: str = "auto", disable_dynamic: bool = False
) -> comfy.model_patcher.ModelPatcher:
    """Build a MODEL from a state dict. The tensors are removed from `weights`, so that originals can be freed early."""
    comfy_model.register()
    recipes, machine = dit_recipes(weights, name), Machine.here(comfy.model_management.get_torch_device())
    choice = choose_for_dit(precision, weights, name, machine)
    parameters, in_file = comfy.utils.calculate_parameters(weights), format_in(weights)
    weights = comfy.utils.convert_old_quants(assemble(weights, recipes, choice.quantise_to))[0]
    products, stored = plan_products(precision, weights, machine), format_in(weights)
    scaled, asked = is_scaled(weights), DTYPES.get(precision)
    options = {"dtype": asked or (None if scaled else _storage_dtype(weights, parameters, machine))}
    if scaled:
        weights = products.mark(weights)
    elif disable_dynamic:
        # While dynamic VRAM is on, ComfyUI's layers keep the dtype of the tensors that they load, so cast them here.
        weights = {key: t if key.endswith("scale_factor") else t.to(options["dtype"]) for key, t in weights.items()}
    stock = comfy.sd.load_diffusion_model_state_dict(weights, model_options=options, disable_dynamic=disable_dynamic)
    if stock is None or not isinstance(stock.model, comfy_model.Step1XModel):
        raise Step1XError(Notice("models.no_dit", name=name))
    model = prioritised(stock)
    # On a GPU without native bf16, ComfyUI would otherwise compute in fp16, whatever the dtype of the weights.
    if asked and (scaled or (machine.card_bytes is not None and stock.model.get_dtype_inference() != asked)):
        model.set_model_compute_dtype(asked)
    products.widen(model, "diffusion_model.")
    stored, computed = stored or dtype_name(stock.model.get_dtype()), comfy_model.compute_dtype(model)
    report = dit_report(name, stored, computed, choice, products, machine)
    model.set_attachments(REPORT, replace(report, parameters=parameters, quantised_in_file=in_file))
    return model


def _storage_dtype(weights: Weights, parameters: int, machine: Machine) -> torch.dtype:
    """Return the dtype that ComfyUI prefers for the weights, unless converting to it would take too much RAM.

    In that case the weights keep the file's dtype and stay memory-mapped, and each layer is cast when it runs.
    """
    in_file = comfy.utils.weight_dtype(weights)
    preferred = comfy.model_management.unet_dtype(
        model_params=parameters,
        supported_dtypes=comfy_model.Step1XConfig.supported_inference_dtypes,
        weight_dtype=in_file,
    )
    is_too_large = parameters * preferred.itemsize > machine.ram_bytes / 4
    return in_file if is_too_large and preferred.itemsize >= in_file.itemsize else preferred
