"""Whole edits at the real size, on synthetic files, through a real ComfyUI server."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import skimage.data
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.files import from_png, to_png
from step1x_edit.engine.releases import V1_1
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.graphs import Models
from step1x_edit.workbench.client.launch import private_server
from step1x_edit.workbench.client.metering import Gauge, Meter, ram_gauge

from . import synthetic
from .stages import in_stages

_GB = 2**30
_STAGES = ("model", "encoder", "encode", "connector", "sampler", "decode")
_ENCODER = "int8"


def write_shared_files(models: Path) -> dict[str, float]:
    """The encoder and the VAE. Returns each file's size in GB."""
    encoder = _write(models, f"text_encoders/{_ENCODER}", synthetic.encoder_shapes(), _ENCODER)
    return encoder | _write(models, "vae/ae", synthetic.manifest("vae"), None)


def write_model(models: Path, precision: str) -> dict[str, float]:
    """It takes the place of the last one, so that the disk need hold only one."""
    for file in models.glob("diffusion_models/*.safetensors"):
        file.unlink()
    return _write(models, f"diffusion_models/{precision}", synthetic.dit_shapes(), precision)


def _write(models: Path, name: str, shapes: synthetic.Shapes, precision: str | None) -> dict[str, float]:
    synthetic.write(file := models / f"{name}.safetensors", shapes, precision)
    return {name: file.stat().st_size / _GB}


def edit(server: Server, precision: str, settings: EditOptions, photo: Image.Image, used: Gauge) -> dict[str, Any]:
    """Seconds, and the peak of `used` in GB, for each stage that runs; and what came back."""
    names = Models(f"{precision}.safetensors", f"{_ENCODER}.safetensors", "ae.safetensors")
    settings = replace(settings, preamble=synthetic.PREAMBLE).for_release(V1_1)
    graph = in_stages(names, server.upload(to_png(photo)), synthetic.INSTRUCTION, settings, save_latent=True)
    graph["model"]["inputs"]["precision"] = precision
    meter = Meter({"memory": used})
    with meter.watching() as listener:
        outputs = server.run(graph, listener).outputs
    latent = safetensors.numpy.load(server.fetch(outputs["save_latent"]["latents"][0]))["latent_tensor"]
    stages = (name for name in meter.nodes if name in _STAGES)
    return {name: {"seconds": meter.seconds(name), "peak_gb": meter.peak_gb("memory", name)} for name in stages} | {
        "runs_as": outputs["model"]["step1x_precision"][0]["message"],
        "finite": bool(np.isfinite(latent).all()),
        "has_the_photos_size": from_png(server.fetch(outputs["result"]["images"][0])).size == photo.size,
    }


def on_the_cpu(models: Path) -> dict[str, Any]:
    """A photo, at size 512 for two guided steps in int8. The memory is what the system cannot drop."""
    with private_server(models, arguments=["--cpu"]) as server:
        photo = Image.fromarray(skimage.data.coffee())
        return edit(server, "int8", EditOptions(steps=2, size=512), photo, ram_gauge(server))


def on_the_card(models: Path, precision: str, sizes: Sequence[int], caps: Sequence[int]) -> list[dict[str, Any]]:
    """Each size with all the VRAM, and the largest under each cap."""
    total = torch.cuda.mem_get_info()[1]
    runs = [(None, sizes), *((cap, sizes[-1:]) for cap in caps if cap * _GB < total)]
    return [row for cap, own_sizes in runs for row in _under_cap(models, precision, cap, own_sizes)]


def gpu_headlines(rows: Sequence[dict[str, Any]]) -> dict[str, float | None]:
    """For a warm 1024 edit of 28 guided steps, from reading the instruction to decoding. None if that run failed."""

    def seconds(precision: str, cap: int | None = None) -> float | None:
        wanted = (precision, cap, 1024)
        warm = next((row.get("warm") for row in rows if (row["precision"], row["cap_gb"], row["size"]) == wanted), None)
        return sum(warm[stage]["seconds"] for stage in _STAGES if stage in warm) if warm else None

    whole, capped = seconds("int8"), seconds("int8", 6)
    slowdown = capped / whole if capped and whole else None
    return {"gpu_bf16_seconds": seconds("bf16"), "gpu_int8_seconds": whole, "gpu_6_gb_slowdown": slowdown}


def _under_cap(models: Path, precision: str, cap: int | None, sizes: Sequence[int]) -> Iterator[dict[str, Any]]:
    torch.cuda.empty_cache()
    # Taking the rest of the VRAM here limits the server, whichever allocator it uses.
    ballast = torch.empty(
        max(0, torch.cuda.mem_get_info()[0] - cap * _GB) if cap else 0, dtype=torch.uint8, device="cuda"
    )
    free, square = torch.cuda.mem_get_info()[0], Image.fromarray(skimage.data.astronaut())
    with private_server(models) as server:
        for size in sizes:
            row: dict[str, Any] = {"precision": precision, "cap_gb": cap, "size": size}
            try:
                # Another image for the warm run, or ComfyUI would reuse the cold run's encodings.
                for key, steps, photo in (("cold", 2, square.rotate(90)), ("warm", 28, square)):
                    settings = EditOptions(size=size, steps=steps)
                    row[key] = edit(server, precision, settings, photo, lambda: free - torch.cuda.mem_get_info()[0])
            except Step1XError as error:
                row["failed"] = str(error)
            yield row
    del ballast
