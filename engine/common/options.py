"""Choices and limits that the nodes and the command line both offer."""

from dataclasses import dataclass

FORMAT_NAMES = ("int8", "fp8")
"""The weight formats' names. They are repeated here because the modules that define the formats are slow to import."""
PRECISIONS = ("auto", *FORMAT_NAMES, "bf16", "fp32")
SPEEDS = ("exact", "balanced", "fast")
"""The speeds of a sampler."""
TURBO = "turbo"
EDIT_SPEEDS = (*SPEEDS, TURBO)
"""The speeds of a whole edit. Turbo also needs the encoder and the VAE, which a sampler does not have."""
MODES = ("auto", "local", "whole", "off", "detail")
FILE_FORMATS = ("png", "jpg", "tiff", "webp", "same")
RUBRICS = ("published", "builtin")
CLIP_MODEL, DINO_MODEL = "openai/clip-vit-base-patch32", "facebook/dino-vits16"
MAX_SEED = 2**64 - 1
MAX_STEPS = 1000
MAX_CFG = 30.0
MAX_PASSES = 16
MAX_TRIES = 64
MAX_ROUNDS = 10
MAX_LORA_STRENGTH = 100.0
MAX_CONTEXT = 100.0
MAX_REACH = 512
"""The most pixels by which a mask can be grown, and the most by which it can be feathered."""


@dataclass(frozen=True)
class MaskSettings:
    context: float = 0.5
    """How much the model sees on each side of the mask, in multiples of the mask's longer side."""
    grow: int = 0
    feather: int = 16
