"""Copy tensors to the GPU without making the CPU wait."""

import comfy.model_management
import torch
from torch import Tensor


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor to `device`, through pinned RAM where possible.

    A copy from ordinary RAM blocks until the GPU has finished all its queued work. A copy from pinned RAM is only added
    to the queue. PyTorch keeps the pinned buffer until the GPU has read it, and then reuses it.
    """
    if device.type == "cuda" and comfy.model_management.MAX_PINNED_MEMORY > 0:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
