"""Map the tensor names in a checkpoint to the names that the model expects. This module does not import ComfyUI."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import torch
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from ..engine.releases import CONNECTOR_KEY
from .checkpoint import describe, is_scaled

ENCODER_REMEDY = Notice("models.use_qwen")

# How the layer names in the publisher's diffusers layout correspond to the original ones.
_OUTSIDE_BLOCKS = {
    "x_embedder": "img_in",
    "context_embedder": "txt_in",
    "time_embed.in_layer": "time_in.in_layer",
    "time_embed.out_layer": "time_in.out_layer",
    "vec_embed.in_layer": "vector_in.in_layer",
    "vec_embed.out_layer": "vector_in.out_layer",
    "proj_out": "final_layer.linear",
    "norm_out.linear": "final_layer.adaLN_modulation.1",
}
_QKV = ("attn.to_q", "attn.to_k", "attn.to_v")
_DOUBLE = {
    "img_mod.lin": ("norm1.linear",),
    "txt_mod.lin": ("norm1_context.linear",),
    "img_attn.qkv": _QKV,
    "txt_attn.qkv": ("attn.add_q_proj", "attn.add_k_proj", "attn.add_v_proj"),
    "img_attn.norm.query_norm": ("attn.norm_q",),
    "img_attn.norm.key_norm": ("attn.norm_k",),
    "txt_attn.norm.query_norm": ("attn.norm_added_q",),
    "txt_attn.norm.key_norm": ("attn.norm_added_k",),
    "img_attn.proj": ("attn.to_out.0",),
    "txt_attn.proj": ("attn.to_add_out",),
    "img_mlp.0": ("ff.net.0.proj",),
    "img_mlp.2": ("ff.net.2",),
    "txt_mlp.0": ("ff_context.net.0.proj",),
    "txt_mlp.2": ("ff_context.net.2",),
}
_SINGLE = {
    "modulation.lin": ("norm.linear",),
    "linear1": (*_QKV, "proj_mlp"),
    "linear2": ("proj_out",),
    "norm.query_norm": ("attn.norm_q",),
    "norm.key_norm": ("attn.norm_k",),
}
_BLOCK = re.compile(r"(single_)?transformer_blocks\.(\d+)\.(.+)")


@dataclass(frozen=True)
class Recipe:
    """How to make one of the model's tensors from the tensors in a file."""

    parts: tuple[str, ...]
    """The names of the tensors in the file. They are concatenated along their first dimension."""
    swaps_halves: bool = False

    def make(self, read: Callable[[str], Tensor]) -> Tensor:
        parts = [read(key) for key in self.parts]
        if self.swaps_halves:
            parts = list(parts[0].chunk(2)[::-1])
        return parts[0] if len(parts) == 1 else torch.cat(parts)


def dit_recipes(keys: Collection[str], name: str) -> dict[str, Recipe]:
    """Return a recipe for each DiT tensor, under its original name, whatever layout and key prefix the file has."""
    marker = next((key for key in keys if key.endswith(CONNECTOR_KEY)), None)
    if marker is None:
        raise Step1XError(Notice("models.no_connector", name=name, kind=describe(keys)))
    prefix = marker.removesuffix(CONNECTOR_KEY)
    own = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
    if "x_embedder.weight" not in own:
        return {key: Recipe((prefix + key,)) for key in own}
    if is_scaled(own):
        raise Step1XError(Notice("models.quantised_diffusers", name=name))
    recipes = {}
    for target, parts in map(_original, own):
        recipes[target] = Recipe(tuple(prefix + part for part in parts), swaps_halves="final_layer.adaLN" in target)
        if missing := [part for part in recipes[target].parts if part not in keys]:
            raise Step1XError(Notice("models.lacks_tensor", name=name, tensor=missing[0]))
    return recipes


def _original(key: str) -> tuple[str, list[str]]:
    """For a diffusers tensor name, return its original name and all the diffusers tensors that make up that one."""
    module, _, kind = key.rpartition(".")
    if block := _BLOCK.fullmatch(module):
        for target, parts in (_SINGLE if block[1] else _DOUBLE).items():
            if block[3] in parts:
                place = f"{'single' if block[1] else 'double'}_blocks.{block[2]}.{target}"
                stem = module.removesuffix(block[3])
                return f"{place}.{'scale' if target.endswith('_norm') else kind}", [f"{stem}{p}.{kind}" for p in parts]
    return (f"{_OUTSIDE_BLOCKS[module]}.{kind}" if module in _OUTSIDE_BLOCKS else key), [key]


def diffusers_layers(plain_name: str) -> list[str]:
    """For a block's layer, named with underscores for dots, return the diffusers layers that it is merged from."""
    if not (block := re.fullmatch(r"(double|single)_blocks_(\d+)_(.+)", plain_name)):
        return []
    stem, layers = ("transformer_blocks", _DOUBLE) if block[1] == "double" else ("single_transformer_blocks", _SINGLE)
    parts = next((parts for name, parts in layers.items() if name.replace(".", "_") == block[3]), ())
    return [f"{stem}.{block[2]}.{part}" for part in parts]


def encoder_recipes(keys: Collection[str], name: str) -> dict[str, Recipe]:
    """Return a recipe for each encoder tensor, under its published name. Newer transformers versions rename them."""
    recipes = {
        re.sub(r"^(model\.)?language_model\.", "model.", key).replace("model.visual.", "visual."): Recipe((key,))
        for key in keys
    }
    if "model.layers.0.self_attn.k_proj.bias" not in recipes:
        raise Step1XError(Notice("models.not_qwen", name=name, kind=describe(keys), remedy=ENCODER_REMEDY))
    if not any(key.startswith("visual.") for key in recipes):
        raise Step1XError(Notice("models.no_vision", name=name, remedy=ENCODER_REMEDY))
    return recipes
