"""Choose the device and dtype for a local model. Inside ComfyUI, its memory manager chooses instead."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

Ready = Callable[[], "torch.device"]
"""Loads the model onto its device if necessary, and returns the device for its inputs."""
Build = Callable[["torch.dtype"], "torch.nn.Module"]
Placer = Callable[[Build], tuple["torch.nn.Module", Ready]]


def best_device() -> "torch.device":
    import torch

    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def on_best_device(build: Build) -> tuple["torch.nn.Module", Ready]:
    import torch

    device = best_device()
    if device.type == "cuda":
        dtype = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    else:
        dtype = torch.float16 if device.type == "mps" else torch.float32
    return build(dtype).to(device), lambda: device
