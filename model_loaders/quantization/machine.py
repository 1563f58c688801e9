"""What this computer and its GPU can do."""

from dataclasses import dataclass

import comfy.memory_management
import comfy.model_management
import comfy.quant_ops
import psutil
import torch

from ...engine.common.notices import Notice
from .formats import FORMATS, INT8, WeightFormat

_RTX_20 = (7, 5)
_LITTLE_RAM = 24 * 2**30


@dataclass(frozen=True)
class Machine:
    card_bytes: int | None
    """The total VRAM, or None if the model runs on the CPU."""
    ram_bytes: int
    holds_fp8: bool
    """Whether the device can store fp8 tensors, even if it cannot multiply them."""
    kernels: tuple[str, ...] = ()
    """The names of the weight formats that the GPU can multiply in."""
    has_bf16: bool = True
    """False on GPUs before RTX 30, where PyTorch has no fused bf16 attention."""
    needs_cuda_13: bool = False
    """Whether the GPU supports the int8 kernels, but PyTorch was built for a CUDA version before 13."""
    pins_weights: bool = False
    """Whether ComfyUI locks offloaded weights in RAM, as it does without dynamic VRAM."""
    kitchen_fault: str | None = None
    """Why comfy-kitchen's CUDA kernels did not load on an NVIDIA GPU."""

    @classmethod
    def here(cls, device: torch.device) -> "Machine":
        manager, is_cpu = comfy.model_management, device.type == "cpu"
        is_nvidia = device.type == "cuda" and torch.version.cuda is not None
        has_int8 = is_nvidia and torch.cuda.get_device_capability(device) >= _RTX_20
        registry = comfy.quant_ops.ck.registry
        return cls(
            card_bytes=None if is_cpu else manager.get_total_memory(device),
            ram_bytes=psutil.virtual_memory().total,
            holds_fp8=manager.supports_cast(device, torch.float8_e4m3fn),
            kernels=tuple(name for name, each in FORMATS.items() if _has_kernel(each, device)),
            has_bf16=device.type != "cuda" or manager.should_use_bf16(device),
            needs_cuda_13=has_int8 and int(str(torch.version.cuda).partition(".")[0]) < 13,
            pins_weights=not (is_cpu or comfy.memory_management.aimdo_enabled) and manager.MAX_PINNED_MEMORY > 0,
            kitchen_fault=registry.list_backends()["cuda"]["unavailable_reason"] if is_nvidia else None,
        )

    def advice(self) -> list[Notice]:
        """What the user could change in their setup to make edits faster."""
        lines = []
        if self.needs_cuda_13 and INT8.name not in self.kernels:
            lines.append(Notice("precision.install_cuda_13"))
        elif self.kitchen_fault:
            lines.append(Notice("precision.kernels_did_not_load", reason=self.kitchen_fault))
        if self.pins_weights and self.ram_bytes < _LITTLE_RAM:
            lines.append(Notice("precision.pinned_memory"))
        return lines


def _has_kernel(weight_format: WeightFormat, device: torch.device) -> bool:
    operation = weight_format.kitchen_kernel
    if operation is None:
        can_ask = device.type == "cuda" or comfy.model_management.SUPPORT_FP8_OPS
        return bool(can_ask and comfy.model_management.supports_fp8_compute(device))
    if device.type != "cuda":  # PyTorch also calls AMD GPUs "cuda"
        return False
    # ComfyUI has disabled the backends that this build of PyTorch cannot run. "eager" is the slow fallback.
    registry = comfy.quant_ops.ck.registry
    usable = (name for name in registry.list_backends() if name != "eager" and registry.is_available(name))
    return any(
        needs is not None and torch.cuda.get_device_capability(device) >= (needs.min_compute_capability or (0, 0))
        for needs in (registry.get_constraints(name, operation) for name in usable)
    )
