"""The edit's stages, called as the nodes call them."""

from pathlib import Path

from step1x_edit.model.edit import EditRequest, encode_edit
from step1x_edit.model.latents import connect, decode
from step1x_edit.model.sampling import sample
from support import parity

NO_TEXTS = Path(__file__).parent / "no such folder"


def encode(model, clip, images, instruction="make it sepia", size=64, **options):
    name = model.model.release.name
    options.setdefault("preamble", "" if name == "mini" else parity.preamble(name))
    return encode_edit(model, clip, images, EditRequest(instruction, size=size, **options), NO_TEXTS)


def sampled(model, edit, vae, seed=0, steps=2, cfg=6.0, **options):
    positive, negative, latent = connect(model, edit, vae)
    return sample(model, positive, negative, {"samples": latent}, seed, steps, cfg, **options)["samples"]


def edited(parts, images, instruction, size, **sampling):
    model, clip, vae = parts
    edit = encode(model, clip, images, instruction, size)
    return decode(sampled(model, edit, vae, **sampling), vae, edit)
