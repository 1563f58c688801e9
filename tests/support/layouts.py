"""Write checkpoints in the layouts that are published."""

import json
import re

import torch
from safetensors.torch import save_file

_WHOLE = {
    "img_in": "x_embedder",
    "txt_in": "context_embedder",
    "time_in.in_layer": "time_embed.in_layer",
    "time_in.out_layer": "time_embed.out_layer",
    "vector_in.in_layer": "vec_embed.in_layer",
    "vector_in.out_layer": "vec_embed.out_layer",
    "final_layer.linear": "proj_out",
}
_IN_BLOCKS = {
    "img_mod.lin": ["norm1.linear"],
    "txt_mod.lin": ["norm1_context.linear"],
    "img_attn.qkv": ["attn.to_q", "attn.to_k", "attn.to_v"],
    "txt_attn.qkv": ["attn.add_q_proj", "attn.add_k_proj", "attn.add_v_proj"],
    "img_attn.norm.query_norm": ["attn.norm_q"],
    "img_attn.norm.key_norm": ["attn.norm_k"],
    "txt_attn.norm.query_norm": ["attn.norm_added_q"],
    "txt_attn.norm.key_norm": ["attn.norm_added_k"],
    "img_attn.proj": ["attn.to_out.0"],
    "txt_attn.proj": ["attn.to_add_out"],
    "img_mlp.0": ["ff.net.0.proj"],
    "img_mlp.2": ["ff.net.2"],
    "txt_mlp.0": ["ff_context.net.0.proj"],
    "txt_mlp.2": ["ff_context.net.2"],
    "modulation.lin": ["norm.linear"],
    "linear1": ["attn.to_q", "attn.to_k", "attn.to_v", "proj_mlp"],
    "linear2": ["proj_out"],
    "norm.query_norm": ["attn.norm_q"],
    "norm.key_norm": ["attn.norm_k"],
}


def dit_to_diffusers(weights):
    """Written apart from the loader's table, and checked against checksums of the publisher's conversion."""
    width, converted = len(weights["img_in.weight"]), {}
    for key, tensor in weights.items():
        module, _, kind = key.rpartition(".")
        kind = "weight" if kind == "scale" else kind
        if block := re.fullmatch(r"(double|single)_blocks\.(\d+)\.(.*)", module):
            prefix = f"{'single_' if block[1] == 'single' else ''}transformer_blocks.{block[2]}"
            names = _IN_BLOCKS[block[3]]
            parts = tensor.tensor_split([width * i for i in range(1, len(names))])
            converted |= {f"{prefix}.{name}.{kind}": part.clone() for name, part in zip(names, parts, strict=True)}
        elif module == "final_layer.adaLN_modulation.1":
            converted[f"norm_out.linear.{kind}"] = torch.cat(tensor.chunk(2)[::-1])
        else:
            converted[f"{_WHOLE.get(module, module)}.{kind}"] = tensor
    return converted


def diffusers_vae(weights):
    """The Flux VAE as diffusers' own class, through diffusers' own conversion."""
    from diffusers import AutoencoderKL
    from diffusers.loaders.single_file_utils import convert_ldm_vae_checkpoint

    vae = AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4,
        up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=[128, 256, 512, 512],
        layers_per_block=2,
        latent_channels=16,
        sample_size=1024,
        scaling_factor=0.3611,
        shift_factor=0.1159,
        use_quant_conv=False,
        use_post_quant_conv=False,
    )
    vae.load_state_dict(convert_ldm_vae_checkpoint(weights, vae.config))
    return vae.eval()


def save(weights, path, metadata=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({key: tensor.contiguous() for key, tensor in weights.items()}, path, metadata)
    return path


def save_sharded(weights, folder, stem, count=3):
    """Dealt out in turn, so that the parts of one fused layer land in different shards."""
    names = [f"{stem}-{number + 1:05}-of-{count:05}.safetensors" for number in range(count)]
    places = {key: names[index % count] for index, key in enumerate(sorted(weights))}
    for name in names:
        save({key: weights[key] for key, place in places.items() if place == name}, folder / name)
    (folder / f"{stem}.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))
    (folder / "config.json").write_text("{}")
    return folder
