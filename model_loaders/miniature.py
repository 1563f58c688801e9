"""The miniature's three parts. Its DiT and codec are shipped; its encoder is drawn from a seed."""

import math
import zlib
from pathlib import Path

import comfy.sd
import numpy as np
import torch

from ..model.qwen import QwenSizes, SizedQwen
from .encoder import build_encoder
from .weights import Weights

ASSETS = Path(__file__).resolve().parent.parent / "assets"
MODEL_FILE = ASSETS / "mini.safetensors"
CODEC_FILE = ASSETS / "mini_codec.safetensors"
ENCODER_SIZES = QwenSizes(width=128, mlp=256, layers=2, key_width=128, vision_width=80, vision_mlp=96, vision_layers=1)


def load_mini_encoder(precision: str = "auto") -> comfy.sd.CLIP:
    return build_encoder(encoder_weights(), "mini", precision)


def encoder_weights() -> Weights:
    """Random and frozen: all that the miniature needs is different states for different instructions.

    As a file it would take 40 MB. NumPy promises that RandomState's stream never changes.
    """
    # torch's own layers, because under dynamic VRAM ComfyUI's have no weights until they are loaded.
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
    # The picture only nudges the states. At full strength it would drown the few words of an instruction.
    weights["visual.merger.mlp.2.weight"] /= 16
    weights["visual.merger.mlp.2.bias"] += 1
    return weights
