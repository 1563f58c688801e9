"""Merge a PEFT LoRA into a model.

PEFT is not used, because ComfyUI does not install it, and because it only warns when a newer transformers has renamed
an adapter's layers. The base model would then answer without the adapter, unnoticed.
"""

import json
import math
import re
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ...common.errors import Step1XError
from ...common.notices import Notice

_KEY = re.compile(r"(.+)\.lora_([AB])\.weight")
_UNSUPPORTED = ("use_dora", "alpha_pattern", "fan_in_fan_out")


def _plain(name: str) -> str:
    """A layer's name without the wrappers that PEFT and the versions of transformers put around it."""
    return re.sub(r"^((base_model|model|language_model)\.)+", "", name)


def merge_adapter(model: nn.Module, folder: Path) -> None:
    try:
        config = json.loads((folder / "adapter_config.json").read_bytes())
        alpha, tensors = float(config["lora_alpha"]), load_file(folder / "adapter_model.safetensors")
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise Step1XError(Notice("judges.not_an_adapter", folder=folder, error=str(error))) from None
    odd = [option for option in _UNSUPPORTED if config.get(option)] + [k for k in tensors if not _KEY.fullmatch(k)]
    if odd or not tensors:
        found = odd[0] if odd else Notice("judges.no_weights")
        raise Step1XError(Notice("judges.odd_adapter", folder=folder, found=found))
    layers = {_plain(name): layer for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    for name in sorted({key.rpartition(".lora_")[0] for key in tensors}):
        down, up, layer = (
            tensors.get(f"{name}.lora_A.weight"),
            tensors.get(f"{name}.lora_B.weight"),
            layers.get(_plain(name)),
        )
        if down is None or up is None or layer is None or layer.weight.shape != (len(up), down.shape[1]):
            raise Step1XError(Notice("judges.adapter_misfit", adapter=folder.name, name=name))
        scale = alpha / (math.sqrt(len(down)) if config.get("use_rslora") else len(down))
        merged = torch.addmm(layer.weight.float(), up.float(), down.float(), alpha=scale)
        layer.weight = nn.Parameter(merged.to(layer.weight.dtype), requires_grad=False)
