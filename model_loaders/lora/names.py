"""The names that LoRA trainers give to the model's layers. This module does not import ComfyUI.

Trainers differ in their prefix, in dots against underscores, and in whose names for the layers they use: the
publisher's (which kohya's scripts and our training use too), diffusers', or DiffSynth's.
"""

import re
from collections.abc import Collection, Iterator

from ...engine.common.notices import Notice, Words

_PREFIXES = re.compile(
    r"^(base_model_model_|model_|diffusion_model_|transformer_(?!blocks)|unet_|pipe_|dit_|lora_|lycoris_)+"
)
_PART = re.compile(
    r"(\.(lora[._]|hada_|lokr_|oft_|glora_|dora_scale|diff(_b)?$|alpha$|[ab][12]\.weight|[wb]_norm$|set_weight$"
    r"|reshape_weight$|rescale$)|_lora\d?\.(up|down)\.)"
)
_ENCODER = re.compile(r"lora_te\d?_|text_encoders?(_\d)?\.")

# Layer names that ComfyUI does not know, each mapped to the publisher's name for the layer.
_OUTSIDE_BLOCKS = {
    # The publisher's diffusers fork
    "time_embed.in_layer": "time_in.in_layer",
    "time_embed.out_layer": "time_in.out_layer",
    "vec_embed.in_layer": "vector_in.in_layer",
    "vec_embed.out_layer": "vector_in.out_layer",
    # DiffSynth
    "time_embedder.timestep_embedder.0": "time_in.in_layer",
    "time_embedder.timestep_embedder.2": "time_in.out_layer",
    "pooled_text_embedder.0": "vector_in.in_layer",
    "pooled_text_embedder.2": "vector_in.out_layer",
    "final_norm_out.linear": "final_layer.adaLN_modulation.1",
    "final_proj_out": "final_layer.linear",
}
_DIFFSYNTH_DOUBLE = {
    f"{stream}_{ours}": theirs.format(letter)
    for stream, letter in (("img", "a"), ("txt", "b"))
    for ours, theirs in {
        "mod.lin": "norm1_{}.linear",
        "attn.qkv": "attn.{}_to_qkv",
        "attn.proj": "attn.{}_to_out",
        "mlp.0": "ff_{}.0",
        "mlp.2": "ff_{}.2",
    }.items()
}
_DIFFSYNTH_SINGLE = {"modulation.lin": "norm.linear", "linear1": "to_qkv_mlp", "linear2": "proj_out"}

# Patterns in layer names that show which model a LoRA was made for. The first that matches any layer is used.
_SIGNS: dict[str, Words] = {
    r"(input|output|down|up)_blocks_|middle_block|mid_block": Notice("loras.stable_diffusion"),
    r"joint_blocks": "Stable Diffusion 3",
    r"transformer_blocks_\d+_(img|txt)_(mlp|mod)": "Qwen-Image",
    r"transformer_blocks_59_": "Qwen-Image",
    r"blocks_\d+_(self_attn|cross_attn|ffn)": "Wan",
    r"double_stream_modulation|to_qkv_mlp_proj": "FLUX.2",
    r"(double|single)_stream_blocks": "HiDream",
    r"^layers_\d+_(attention|feed_forward)|noise_refiner": Notice("loras.lumina"),
    r"layers_\d+_(self_attn|mlp)": Notice("models.a_language_model"),
    r"blocks_\d+_processor_": Notice("loras.xlabs"),
    r"guidance_in|guidance_embedder": "FLUX.1",
    r"(double|single|single_transformer)_blocks_|^blocks_\d+_(attn_[ab]_to|ff_[ab])": Notice("loras.flux_or_step1x"),
}


def layer_of(key: str) -> str:
    """A tensor's key without the ending that says which part of the adapter it is."""
    part = _PART.search(key)
    return key[: part.start()] if part else key


def plain_name(layer: str) -> str:
    """Remove a trainer's prefix and replace dots with underscores, so that names from different trainers can match."""
    return _PREFIXES.sub("", layer.replace(".", "_"))


def is_for_the_encoder(layer: str) -> bool:
    return bool(_ENCODER.match(layer))


def other_names(layer: str) -> Iterator[str]:
    """Given the publisher's name for a layer, yield the names that other trainers use and ComfyUI does not know."""
    yield from (theirs for theirs, ours in _OUTSIDE_BLOCKS.items() if ours == layer)
    kind, _, rest = layer.partition(".")
    number, _, inner = rest.partition(".")
    if kind == "double_blocks" and inner in _DIFFSYNTH_DOUBLE:
        yield f"blocks.{number}.{_DIFFSYNTH_DOUBLE[inner]}"
    elif kind == "single_blocks" and inner in _DIFFSYNTH_SINGLE:
        yield f"single_blocks.{number}.{_DIFFSYNTH_SINGLE[inner]}"
    elif kind == "connector":  # DiffSynth treats the connector as a separate model
        yield from (rest, f"step1x_connector.{rest}")


def seems_made_for(layers: Collection[str]) -> Words | None:
    names = [plain_name(layer) for layer in layers if not is_for_the_encoder(layer)]
    if layers and not names:
        return Notice("loras.a_text_encoder")
    return next((model for sign, model in _SIGNS.items() if any(re.search(sign, name) for name in names)), None)


def is_adapter(keys: Collection[str]) -> bool:
    return any(_PART.search(key) for key in keys)
