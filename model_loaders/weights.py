"""A checkpoint's tensors, read through ComfyUI so that they stay mapped to their files."""

from pathlib import Path

import comfy.utils
import torch
from torch import Tensor

from ..errors import Step1XError
from .checkpoint import files_of, read_header

Weights = dict[str, Tensor]

PRECISIONS = {"auto": None, "bf16": torch.bfloat16, "fp32": torch.float32}


def dtype_for(precision: str) -> torch.dtype | None:
    if precision not in PRECISIONS:
        raise Step1XError(f"There is no precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
    return PRECISIONS[precision]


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


def describe(weights: Weights) -> str:
    """What a checkpoint seems to be, for errors about the wrong one."""
    signs = {
        "lora_": "a LoRA",
        "connector.global_proj_out": "a Step1X-Edit model",
        "double_blocks.": "a Flux model",
        "single_transformer_blocks.": "a Flux model",
        "input_blocks.": "a Stable Diffusion model",
        "transformer_blocks.": "another diffusion model",
        "decoder.conv": "a VAE",
        "encoder.block.0.": "a T5 encoder",
        "text_model.encoder.": "a CLIP encoder",
        "embed_tokens.": "a language model",
    }
    return next((kind for sign, kind in signs.items() if any(sign in key for key in weights)), "another kind of model")
