"""Load a Step1X-Edit checkpoint as a MODEL."""

from pathlib import Path

import comfy.model_patcher
import comfy.sd
import comfy.utils

from ..errors import Step1XError
from ..model import native
from ..model.provenance import ORIGIN, Origin
from ..model.releases import CONNECTOR_KEY
from .diffusers_layout import is_diffusers, to_original
from .weights import Weights, describe, dtype_for, read_weights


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
    native.register()
    options = {"dtype": dtype_for(precision)}
    model = comfy.sd.load_diffusion_model_state_dict(
        original_layout(weights, name), model_options=options, disable_dynamic=disable_dynamic
    )
    if model is None or not isinstance(model.model, native.Step1XModel):
        raise Step1XError(f"{name} has Step1X-Edit's connector but not its DiT. Download it again.")
    return model


def original_layout(weights: Weights, name: str) -> Weights:
    """The publisher's original keys, whatever the layout and the wrapper's prefix."""
    marker = next((key for key in weights if key.endswith(CONNECTOR_KEY)), None)
    if marker is None:
        raise Step1XError(
            f"{name} is {describe(weights)}, not Step1X-Edit: it has no connector. "
            "Choose a Step1X-Edit file or folder; the Step1X Download node fetches one."
        )
    if prefix := marker.removesuffix(CONNECTOR_KEY):
        weights = comfy.utils.state_dict_prefix_replace(weights, {prefix: ""}, filter_keys=True)
        weights = comfy.utils.convert_old_quants(weights)[0]
    return to_original(weights) if is_diffusers(weights) else weights
