"""Stop at NaN with a remedy that suits the GPU, so that no black image is saved."""

import comfy.model_management
import torch
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice, sentences


def check_finite(result: Tensor, dtype: torch.dtype) -> None:
    """`dtype` is what the model computes in. This waits for the GPU."""
    if not result.isfinite().all():
        remedies = *overflow_remedy(dtype, result.device), Notice("edit.other_causes_of_nan")
        raise Step1XError(sentences(Notice("edit.model_nan", dtype=dtype), *remedies))


def overflow_remedy(dtype: torch.dtype, device: torch.device) -> list[Notice]:
    """Empty unless the model computes in fp16, the only type that can overflow."""
    if dtype != torch.float16:
        return []
    if comfy.model_management.should_use_bf16(device):
        return [Notice("edit.use_bf16")]
    # Before RTX 30, PyTorch has no fused bf16 attention, and its fallback needs 17 GB at size 1024.
    return [Notice("edit.use_fp32")]
