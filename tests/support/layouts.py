"""Write checkpoints in the layouts that are published."""

import json

import torch
from safetensors.torch import save_file

from step1x_edit.model_loaders.layouts import dit_recipes
from support.parity import DATA


def dit_to_diffusers(weights):
    """The loader's table run backwards. test_parity.py checks the result against the publisher's conversion."""
    names = json.loads((DATA / "manifests" / "manifest_diffusers_v1p2.json").read_bytes())
    recipes, width, converted = dit_recipes(names, "manifest"), len(weights["img_in.weight"]), {}
    for key, tensor in weights.items():
        recipe = recipes[key]
        whole = torch.cat(tensor.chunk(2)[::-1]) if recipe.swaps_halves else tensor
        parts = whole.tensor_split([width * i for i in range(1, len(recipe.parts))])
        converted |= {name: part.clone() for name, part in zip(recipe.parts, parts, strict=True)}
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
