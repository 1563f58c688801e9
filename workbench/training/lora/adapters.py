"""Creates ComfyUI LoRA adapters on the same layers, and with the same names, as the publisher's trainer."""

import math
from typing import Any

import torch
from comfy.weight_adapter.lora import LoRAAdapter
from torch import Tensor, nn


def _adapted(dit: nn.Module) -> dict[str, Any]:
    blocks = ("double_blocks.", "single_blocks.")
    return {
        name: layer for name, layer in dit.named_modules() if name.startswith(blocks) and hasattr(layer, "in_features")
    }


def adapter_bytes(dit: nn.Module, rank: int) -> int:
    return 4 * rank * sum(layer.in_features + layer.out_features for layer in _adapted(dit).values())


def new_adapters(dit: nn.Module, rank: int, alpha: float, seed: int, device: torch.device) -> dict[str, Any]:
    """Initialises the adapters as the publisher's trainer does, so that its learning rates work here too."""
    generator, adapters = torch.Generator().manual_seed(seed), {}
    for name, layer in _adapted(dit).items():
        down = (2 * torch.rand(rank, layer.in_features, generator=generator) - 1) / math.sqrt(layer.in_features)
        weights = (torch.zeros(layer.out_features, rank), down, float(alpha), None, None, None)
        with device:
            adapters[name] = LoRAAdapter(set(), weights).to_train()
    return adapters


def tensors_of(adapters: dict[str, Any]) -> dict[str, Tensor]:
    """Returns `lora_up.weight`, `lora_down.weight` and `alpha` for each layer, by their names in a LoRA file."""
    return {
        f"lora_unet_{name.replace('.', '_')}.{part}": tensor
        for name, adapter in adapters.items()
        for part, tensor in adapter.named_parameters()
    }
