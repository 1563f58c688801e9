"""A checkpoint's tensors, read through ComfyUI so that they stay mapped to their files."""

from pathlib import Path

import comfy.utils
from torch import Tensor

from .checkpoint import files_of, read_header

Weights = dict[str, Tensor]


def read_weights(path: Path, component: str) -> Weights:
    """With any quantisation described in ComfyUI's current form, key by key."""
    files = files_of(path, component)
    for file in files:
        read_header(file)
    weights: Weights = {}
    metadata: dict[str, str] = {}
    for file in files:
        tensors, notes = comfy.utils.load_torch_file(str(file), safe_load=True, return_metadata=True)
        weights |= tensors
        metadata |= notes or {}
    return comfy.utils.convert_old_quants(weights, "", metadata=metadata)[0]
