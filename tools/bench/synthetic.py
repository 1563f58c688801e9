"""Weights of the real widths, filled with noise. They take the same time and memory as the real ones."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from step1x_edit.engine.encoder.qwen import QwenSizes, SizedQwen
from step1x_edit.model_loaders.quantization import formats
from step1x_edit.model_loaders.tensor_files import write_tensors
from step1x_edit.workbench.client.install import PACK

Shapes = dict[str, tuple[int, ...]]

QWEN_7B = QwenSizes(
    width=3584, mlp=18944, layers=28, key_width=512, vision_width=1280, vision_mlp=3420, vision_layers=32
)
DOUBLE_BLOCKS, SINGLE_BLOCKS = 19, 38
TEXT_ROWS, TEXT_LENGTH = 640, 345  # a short instruction with a square picture, in v1.1
PREAMBLE = "Stand-in" + " word" * 198 + "\nUser Prompt:"  # as many tokens as the publisher's
INSTRUCTION = "Remove the lamp post on the left."


def manifest(name: str) -> Shapes:
    shapes = json.loads((PACK / "tests" / "data" / "manifests" / f"manifest_{name}.json").read_bytes())
    return {key: tuple(shape) for key, shape in shapes.items()}


def dit_shapes(double: int = DOUBLE_BLOCKS, single: int = SINGLE_BLOCKS) -> Shapes:
    def is_kept(key: str) -> bool:
        block = re.match(r"(double|single)_blocks\.(\d+)", key)
        return not block or int(block[2]) < (double if block[1] == "double" else single)

    return {key: shape for key, shape in manifest("v1p1").items() if is_kept(key)}


def encoder_shapes(layers: int = QWEN_7B.layers, vision_layers: int = QWEN_7B.vision_layers) -> Shapes:
    sizes = replace(QWEN_7B, layers=layers, vision_layers=vision_layers)
    weights = SizedQwen({"sizes": sizes}, torch.bfloat16, "meta", torch.nn).state_dict()
    return {key: tuple(tensor.shape) for key, tensor in weights.items()}


@cache
def _noise() -> Tensor:
    return torch.randn(1_000_003, generator=torch.Generator().manual_seed(0))


def fill(key: str, shape: tuple[int, ...], dtype: torch.dtype = torch.bfloat16) -> Tensor:
    if len(shape) == 1:
        return torch.full(shape, 0.0 if key.endswith("bias") else 1.0, dtype=dtype)
    pattern = (_noise() / math.sqrt(math.prod(shape[1:]))).to(dtype)
    return pattern.repeat(math.prod(shape) // len(pattern) + 1)[: math.prod(shape)].view(shape)


def weights(shapes: Shapes) -> dict[str, Tensor]:
    return {key: fill(key, shape) for key, shape in shapes.items()}


def placeholders(shapes: Shapes, device: str = "meta") -> dict[str, Tensor]:
    return {key: torch.empty(shape, dtype=torch.bfloat16, device=device) for key, shape in shapes.items()}


def write(path: Path, shapes: Shapes, weight_format: str | None) -> None:
    """The file that `step1x quantize` would write, without needing the disk space for its source."""
    target = formats.FORMATS.get(weight_format or "")

    def tensors(filled: bool) -> Iterator[tuple[str, Tensor]]:
        for key, empty in placeholders(shapes).items():
            yield from formats.convert(key, fill(key, shapes[key]) if filled else empty, target).items()

    write_tensors(path, dict(tensors(filled=False)), tensors(filled=True), {})
