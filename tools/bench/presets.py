"""The speed presets on the miniature: the work that they do, counted at full size, and what they cost in quality."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

import skimage.data
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.pipeline.decode import decode
from step1x_edit.engine.pipeline.encode import encode_edit
from step1x_edit.engine.releases import BUILT_IN, MINI
from step1x_edit.engine.sampling.sample import sample
from step1x_edit.engine.turbo.work import pass_flops
from step1x_edit.model_loaders import miniature
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.vae import load_vae

from .timing import median_and_spread, now

_FILES = BUILT_IN["mini"]
STEPS, CFG = 28, 6.0
_RUNS = (("exact", False), ("balanced", False), ("fast", False), ("exact", True), ("fast", True))  # speed, masked
_PRESETS = {"balanced": ("balanced", False), "fast": ("fast", False), "masked": ("fast", True)}
_TOKENS = 4096  # at size 1024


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


def measure(size: int = MINI.size, rounds: int = 3) -> dict[str, Any]:
    """Only the wall times differ between rounds. `wall` is the first round's, and every other round runs backwards."""
    model, clip, vae = (load_model(_FILES.model_file), miniature.load_mini_encoder(), load_vae(_FILES.codec_file))
    rows: list[int] = []
    model.model.diffusion_model.img_in.register_forward_pre_hook(lambda _, x: rows.extend([x[0].shape[1]] * len(x[0])))
    results: dict[str, list[dict[str, dict[str, float]]]] = {preset: [{} for _ in range(rounds)] for preset in _PRESETS}
    for (name, picture, instruction), turn in product(cases(), range(rounds)):
        edit = encode_edit(
            model, clip, to_tensor(picture)[None], instruction, EditOptions(size=size, restore="off"), Path()
        )
        positive, negative, start = connect(model, edit, vae)
        runs = {}
        for speed, masked in _RUNS[:: -1 if turn % 2 else 1]:
            latent = {"samples": start} | ({"noise_mask": _tenth(start)} if masked else {})
            rows.clear()
            began = now()
            result = sample(model, positive, negative, latent, EditOptions(seed=0, steps=STEPS, cfg=CFG, speed=speed))[
                "samples"
            ]
            seconds = now() - began
            flops = sum(pass_flops(_TOKENS, count / (start[0, 0].numel() / 2)) for count in rows)
            runs[speed, masked] = decode(result, vae, edit).images, flops, seconds
        for preset, (speed, masked) in _PRESETS.items():
            (image, flops, seconds), (exact, exact_flops, exact_seconds) = runs[speed, masked], runs["exact", masked]
            psnr = float(-10 * (image - exact).square().mean().log10())
            figures = {"speedup": exact_flops / flops, "wall": exact_seconds / seconds, "psnr": psnr}
            results[preset][turn][name] = figures
    return {preset: _over_rounds(each) for preset, each in results.items()}


def _over_rounds(rounds: list[dict[str, dict[str, float]]]) -> dict[str, Any]:
    walls = median_and_spread([_summary(each)["wall"] for each in rounds])
    return _summary(rounds[0]) | {f"wall_{key}": value for key, value in walls.items()} | {"cases": rounds[0]}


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
