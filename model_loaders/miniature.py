"""Load the miniature test model. Its DiT and codec come with this pack, and its encoder is generated from a seed."""

import math
import zlib
from functools import cache

import comfy.sd
import numpy as np
import torch

from ..engine.encoder.qwen import QwenSizes, SizedQwen
from ..engine.releases import MINI
from .encoder import build_encoder
from .weights import Weights

ENCODER_SIZES = QwenSizes(width=128, mlp=256, layers=2, key_width=128, vision_width=80, vision_mlp=96, vision_layers=1)


def load_mini_encoder(precision: str = "auto") -> comfy.sd.CLIP:
    return build_encoder(encoder_weights(), MINI.name, precision)


def encoder_weights() -> Weights:
    """Each caller gets its own copy, because a LoRA changes weights in place."""
    return {key: tensor.clone() for key, tensor in _generated_weights().items()}


@cache
def _generated_weights() -> Weights:
    """Generate the encoder's weights, which are random but the same every time.

    The encoder needs no training, because the miniature only needs different outputs for different instructions. As a
    file, the weights would take 40 MB. NumPy guarantees that RandomState's numbers never change between versions.
    """
    # Use torch's own layers, because with dynamic VRAM, ComfyUI's layers have no weights until they are loaded.
    shapes = SizedQwen({"sizes": ENCODER_SIZES}, torch.float32, "meta", torch.nn).state_dict()
    weights = {}
    for key, placeholder in shapes.items():
        shape = tuple(placeholder.shape)
        if len(shape) == 1:
            values = np.full(shape, float(key.endswith("weight")))
        else:
            bound = math.sqrt(3 / (1 if "embed_tokens" in key else math.prod(shape[1:])))
            values = np.random.RandomState(zlib.crc32(key.encode())).uniform(-bound, bound, shape)
        weights[key] = torch.from_numpy(values).bfloat16()
    # Weaken the image's effect on the output. At full strength it would outweigh the few words of an instruction.
    weights["visual.merger.mlp.2.weight"] /= 16
    weights["visual.merger.mlp.2.bias"] += 1
    return weights
