"""The publisher's diffusers layout, turned into the original one."""

from collections import defaultdict

import comfy.model_detection
import comfy.utils
import torch
from torch import Tensor

from ..errors import Step1XError
from .weights import Weights

# Where the publisher's names differ from those of Flux in diffusers, which ComfyUI knows.
_EMBEDDERS = {"time_embed.": "time_in.", "vec_embed.": "vector_in."}


def is_diffusers(weights: Weights) -> bool:
    return "x_embedder.weight" in weights


def to_original(weights: Weights) -> Weights:
    """Empties `weights` as it goes."""
    if any(key.endswith((".comfy_quant", ".weight_scale")) for key in weights):
        raise Step1XError(
            "This model is quantised in the diffusers layout, whose separately scaled layers cannot be joined. "
            "Use the unquantised folder."
        )
    sizes = {
        "depth": comfy.model_detection.count_blocks(weights, "transformer_blocks.{}."),
        "depth_single_blocks": comfy.model_detection.count_blocks(weights, "single_transformer_blocks.{}."),
        "hidden_size": len(weights["x_embedder.weight"]),
    }
    targets = comfy.utils.flux_to_diffusers(sizes)
    original: Weights = {}
    slices: dict[str, dict[int, Tensor]] = defaultdict(dict)
    while weights:
        key, tensor = weights.popitem()
        match targets.get(key) or _renamed(key):
            case str(name):
                original[name] = tensor
            case (name, None, transform):
                original[name] = transform(tensor)
            case (name, (_, offset, _)):
                slices[name][offset] = tensor
    while slices:
        name, parts = slices.popitem()
        if len(parts) == (4 if ".linear1." in name else 3):  # else it is left out, and reported as missing
            original[name] = torch.cat([parts[offset] for offset in sorted(parts)])
    return original


def _renamed(key: str) -> str:
    return next((new + key.removeprefix(old) for old, new in _EMBEDDERS.items() if key.startswith(old)), key)
