"""How much RAM ComfyUI takes for other kinds of photos and edits than the timed one. Each gets a new ComfyUI."""

from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from step1x_edit.engine.imaging.photos.icc import D65, P3_PRIMARIES, profile_of, space_for
from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import node

from .inputs import SIZE
from .workflows import comfyui, edit_graph, ram_in_two_runs

_HUGE = 15480, 10320
_ADOBE_RGB = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256


def _write_inputs(folder: Path) -> None:
    photo = Image.open(folder / "0.jpg")
    photo.resize(_HUGE).save(folder / "huge.jpg")
    photo.save(folder / "p3.jpg", quality=92, icc_profile=profile_of(space_for(P3_PRIMARIES), "Display P3"))
    finer = np.random.default_rng(0).integers(256, size=(*SIZE[::-1], 3), dtype=np.uint8)
    profile = profile_of(space_for(*_ADOBE_RGB), "Adobe RGB")
    tifffile.imwrite(folder / "adobe.tif", np.asarray(photo) * np.uint16(256) + finer, iccprofile=profile)
    (mask := Image.new("L", SIZE)).paste(255, (2000, 1500, 2600, 2100))
    mask.save(folder / "square.png")


def _graph(photo: str, kind: str, seed: int) -> Graph:
    graph = edit_graph(photo, seed=seed)
    graph["save"]["inputs"]["format"] = "same"
    if kind == "whole":
        real = {"model": ["model", 0], "vae": ["vae", 0], "size": 256, "steps": 4}
        graph["edit"]["inputs"] |= real | {"instruction": "make it warmer"}
    elif kind == "masked":
        graph["mask"] = node("Step1XLoadMask", image="square.png", source=["photo", 0])
        graph["edit"]["inputs"]["mask"] = ["mask", 0]
    return graph


def measure(pack: Path, inputs: Path) -> dict[str, list[float]]:
    """In MB for each megapixel, in a first and a second run."""
    _write_inputs(inputs)
    figures = {}
    jobs = {"huge.jpg": ["local"], "0.jpg": ["whole", "masked"], "p3.jpg": ["whole"], "adobe.tif": ["whole", "masked"]}
    for photo, kind in ((photo, kind) for photo, kinds in jobs.items() for kind in kinds):
        with comfyui(pack, inputs) as server:
            graphs = [_graph(photo, kind, seed) for seed in (0, 1)]
            figures[f"{photo}, {kind}"] = ram_in_two_runs(server, graphs, _HUGE if photo == "huge.jpg" else SIZE)
    return figures
