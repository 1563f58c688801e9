"""The edit's stages, called as the nodes call them."""

from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.pipeline.decode import decode
from step1x_edit.engine.pipeline.encode import encode_edit
from step1x_edit.engine.sampling.sample import sample
from support import parity

NO_TEXTS = Path(__file__).parent / "no such folder"


def encode(model, clip, images, instruction="make it sepia", size=64, **options):
    name = model.model.release.name
    options.setdefault("preamble", "" if name == "mini" else parity.preamble(name))
    return encode_edit(model, clip, images, instruction, EditOptions(size=size, **options), NO_TEXTS)


_connected = {}


def sampled(model, edit, vae, seed=0, steps=2, cfg=6.0, **options):
    """Tests sample one edit several times, so the last edit's slow pass through the VAE is remembered."""
    if not (_connected.get("edit") is edit and _connected["vae"] is vae):
        _connected.update(edit=edit, vae=vae, result=connect(model, edit, vae))
    positive, negative, latent = _connected["result"]
    return sample(
        model, positive, negative, {"samples": latent}, EditOptions(seed=seed, steps=steps, cfg=cfg, **options)
    )["samples"]


def raw(latent, vae, edit):
    return decode(latent, vae, replace(edit, options=replace(edit.options, restore="off"))).images


def edited(parts, images, instruction, size, **sampling):
    model, clip, vae = parts
    edit = encode(model, clip, images, instruction, size)
    return raw(sampled(model, edit, vae, **sampling), vae, edit)


def noise_pictures(count=1, height=48, width=64, channels=3):
    return torch.rand(count, height, width, channels, generator=torch.Generator().manual_seed(0))


def plain(model):
    """The same model through Flux's own forward, which any patch brings about."""
    patched = model.clone()
    patched.set_model_attn1_output_patch(lambda output, options: output)
    return patched


def lora_for(model, layers):
    """In the publisher's names."""
    lora = {}
    for layer in layers:
        rows, columns = model.model.diffusion_model.get_submodule(layer).weight.shape
        name = "lora_unet_" + layer.replace(".", "_")
        lora[f"{name}.lora_up.weight"] = parity.draw(layer, (rows, 4))
        lora[f"{name}.lora_down.weight"] = parity.draw(layer, (4, columns))
    return lora


@contextmanager
def operations():
    """How often each operation has run, by its name, once the block has ended."""
    seen = Counter()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        yield seen
    seen.update({event.key.rpartition("::")[2]: event.count for event in profile.key_averages()})


@contextmanager
def calls_of(module):
    """The shape of the first input of each call."""
    shapes = []
    hook = module.register_forward_pre_hook(lambda _, inputs: shapes.append(tuple(inputs[0].shape)))
    try:
        yield shapes
    finally:
        hook.remove()
