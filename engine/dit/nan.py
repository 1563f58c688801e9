"""Stop at NaN with a remedy that suits the GPU, so that no black image is saved."""

import comfy.model_management
import torch
from torch import Tensor

from ..common.errors import Step1XError


def check_finite(result: Tensor, dtype: torch.dtype) -> None:
    """`dtype` is what the model computes in. This waits for the GPU."""
    if not result.isfinite().all():
        remedies = [
            *overflow_remedy(dtype, result.device),
            "If ComfyUI was started with SageAttention or --fast, start it without them.",
            "Other causes are a LoRA that is too strong or made for another model, and a damaged file.",
        ]
        raise Step1XError(f"The model returned NaN while computing in {dtype}. {' '.join(remedies)}")


def overflow_remedy(dtype: torch.dtype, device: torch.device) -> list[str]:
    """Empty unless the model computes in fp16, the only type that can overflow."""
    if dtype != torch.float16:
        return []
    if comfy.model_management.should_use_bf16(device):
        return ["fp16 can overflow: set precision to bf16."]
    # Before RTX 30, PyTorch has no fused bf16 attention, and its fallback needs 17 GB at size 1024.
    return ["fp16 can overflow: set precision to fp32, with an int8 or fp8 file so that the model still fits."]
