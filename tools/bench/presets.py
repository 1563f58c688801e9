"""The speed presets on the miniature: the work that they do, counted at full size, and what they cost in quality."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import skimage.data
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from step1x_edit.imaging.tensors import to_tensor
from step1x_edit.model.edit import EditRequest, encode_edit
from step1x_edit.model.releases import MINI
from step1x_edit.model.sampling import sample
from step1x_edit.model.stages import connect, decode
from step1x_edit.model_loaders import miniature
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.vae import load_vae

from . import synthetic

STEPS, CFG = 28, 6.0
_WIDTH, _PICTURE_TOKENS = 3072, 2 * 4096


def cases() -> Iterator[tuple[str, Image.Image, str]]:
    yield "astronaut's suit", Image.fromarray(skimage.data.astronaut()), "make the red things blue"
    yield "astronaut's flag", Image.fromarray(skimage.data.astronaut()), "make the blue things green"
    for photo, colour, instruction in (
        ("chelsea", (40, 170, 50), "make the green things red"),
        ("rocket", (200, 30, 30), "make the red things blue"),
    ):
        picture = Image.fromarray(getattr(skimage.data, photo)())
        corner, side = picture.height // 2, picture.height // 3
        ImageDraw.Draw(picture).ellipse((corner, corner, corner + side, corner + side), fill=colour)
        yield f"a ball drawn on {photo}", picture, instruction


def pass_flops(share: float) -> float:
    """One pass of the full model at size 1024 that computes this share of the picture."""
    rows, keys = synthetic.TEXT_LENGTH + 1 + share * _PICTURE_TOKENS, synthetic.TEXT_ROWS + _PICTURE_TOKENS
    return (synthetic.DOUBLE_BLOCKS + synthetic.SINGLE_BLOCKS) * rows * (24 * _WIDTH**2 + 4 * keys * _WIDTH)


def measure(size: int = MINI.size) -> dict[str, Any]:
    model, clip, vae = load_model(miniature.MODEL_FILE), miniature.load_mini_encoder(), load_vae(miniature.CODEC_FILE)
    rows: list[int] = []
    model.model.diffusion_model.img_in.register_forward_pre_hook(lambda _, x: rows.extend([x[0].shape[1]] * len(x[0])))
    results: dict[str, dict[str, dict[str, float]]] = {"balanced": {}, "fast": {}, "masked": {}}
    for name, picture, instruction in cases():
        edit = encode_edit(model, clip, to_tensor(picture)[None], EditRequest(instruction, size=size), Path())
        positive, negative, start = connect(model, edit, vae)
        runs = {}
        for speed, masked in (("exact", False), ("balanced", False), ("fast", False), ("exact", True), ("fast", True)):
            latent = {"samples": start} | ({"noise_mask": _tenth(start)} if masked else {})
            rows.clear()
            began = time.perf_counter()
            result = sample(model, positive, negative, latent, 0, STEPS, CFG, speed=speed)["samples"]
            seconds = time.perf_counter() - began
            flops = sum(pass_flops(count / (start[0, 0].numel() / 2)) for count in rows)
            runs[speed, masked] = decode(result, vae, edit, "off").images, flops, seconds
        for preset, (speed, masked) in zip(
            results, (("balanced", False), ("fast", False), ("fast", True)), strict=True
        ):
            (image, flops, seconds), (exact, exact_flops, exact_seconds) = runs[speed, masked], runs["exact", masked]
            psnr = float(-10 * (image - exact).square().mean().log10())
            results[preset][name] = {"speedup": exact_flops / flops, "wall": exact_seconds / seconds, "psnr": psnr}
    return {preset: _summary(each) | {"cases": each} for preset, each in results.items()}


def _summary(each: dict[str, dict[str, float]]) -> dict[str, Any]:
    # A speed-up is a ratio of work, so it is the work that is averaged.
    ratios = {key: 1 / mean(1 / case[key] for case in each.values()) for key in ("speedup", "wall")}
    return ratios | {"psnr": mean(case["psnr"] for case in each.values())}


def _tenth(latent: Tensor) -> Tensor:
    height, width = latent.shape[-2:]
    mask = torch.zeros(1, height, width)
    top, left = height // 2, width // 3
    mask[:, top : top + round(height * 0.1**0.5), left : left + round(width * 0.1**0.5)] = 1
    return mask
