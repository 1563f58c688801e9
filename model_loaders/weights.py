"""Read a checkpoint's tensors through ComfyUI, so that they stay memory-mapped."""

from pathlib import Path

import comfy.utils
from torch import Tensor

from .checkpoint import checkpoint_header, files_of

Weights = dict[str, Tensor]


def read_weights(path: Path, component: str) -> Weights:
    """Read all the tensors. Older ways of describing quantised layers are converted to ComfyUI's current one."""
    checkpoint_header(path, component)  # which says what is wrong with a damaged file
    weights: Weights = {}
    metadata: dict[str, str] = {}
    for file in files_of(path, component):
        tensors, notes = comfy.utils.load_torch_file(str(file), safe_load=True, return_metadata=True)
        weights |= tensors
        metadata |= notes or {}
    return comfy.utils.convert_old_quants(weights, "", metadata=metadata)[0]
