"""Rewrite a LoRA under the layer names of diffusers. This module does not import ComfyUI."""

from pathlib import Path

import safetensors.torch
from torch import Tensor

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ..checkpoint import read_header
from ..layouts import diffusers_layers
from ..marks import marks
from .names import layer_of, plain_name

_DOWN, _UP = "lora_down.weight", "lora_up.weight"


def export_for_diffusers(source: Path, output: Path) -> int:
    """Return the number of layers written. Alpha is multiplied into the weights, because diffusers may ignore it."""
    layers = dict.fromkeys(map(layer_of, read_header(source)))
    if not layers:
        raise Step1XError(Notice("loras.no_tensors", name=source.name))
    tensors = {}
    with safetensors.safe_open(source, "pt") as file:
        keys, metadata = set(file.keys()), file.metadata() or {}
        for layer in layers:
            names, pair = diffusers_layers(plain_name(layer)), [f"{layer}.{_DOWN}", f"{layer}.{_UP}"]
            extra = [key for key in keys - {*pair, f"{layer}.alpha"} if key.startswith(f"{layer}.")]
            if not names or extra or not keys.issuperset(pair):
                raise Step1XError(Notice("loras.not_exportable", name=source.name, layer=layer[:200]))
            down, up = map(file.get_tensor, pair)
            scale = file.get_tensor(f"{layer}.alpha").item() / len(down) if f"{layer}.alpha" in keys else 1
            for name, part in zip(names, _parts(up, down.shape[1], len(names), source), strict=True):
                tensors[f"transformer.{name}.lora_A.weight"] = down.clone()
                tensors[f"transformer.{name}.lora_B.weight"] = (part.float() * scale).to(up.dtype)
    atomic.check_space(output, sum(tensor.nbytes for tensor in tensors.values()))
    kept = {key: text for key, text in metadata.items() if key.startswith("step1x_")}
    with atomic.replacing(output) as scratch:
        safetensors.torch.save_file(tensors, scratch, kept | marks() | {"format": "pt"})
    return len(tensors) // 2


def _parts(up: Tensor, width: int, count: int, source: Path) -> list[Tensor]:
    """A merged layer's rows are the query's, the key's and the value's, and then those of a single block's MLP."""
    if len(up) <= width * (count - 1):
        raise Step1XError(Notice("loras.other_sizes_to_export", name=source.name))
    return list(up.tensor_split([width * number for number in range(1, count)]))
