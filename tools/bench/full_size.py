"""Whole edits at the real size, on synthetic files, through a real ComfyUI server."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import torch
from PIL import Image

from step1x_edit.client.api import Server
from step1x_edit.client.graphs import EditSettings, Models, edit_graph
from step1x_edit.client.launch import private_server
from step1x_edit.errors import Step1XError
from step1x_edit.imaging.files import to_png

from . import synthetic
from .traced import CAPS_GB

_GB = 2**30
_STAGES = ("model", "encoder", "encode", "connector", "sampler", "decode")


def write_files(models: Path, precisions: Sequence[str]) -> dict[str, float]:
    """Returns each file's size in GB."""
    files = {f"diffusion_models/{name}": (synthetic.dit_shapes(), name == "fp8") for name in precisions}
    files |= {"text_encoders/fp8": (synthetic.encoder_shapes(), True), "vae/ae": (synthetic.manifest("vae"), False)}
    for name, (shapes, quantise) in files.items():
        synthetic.write(models / f"{name}.safetensors", shapes, quantise)
    return {name: (models / f"{name}.safetensors").stat().st_size / _GB for name in files}


def edit(server: Server, model: str, settings: EditSettings, used: Callable[[], float]) -> dict[str, dict[str, float]]:
    """Seconds, and the peak of `used` in GB, for each stage that runs."""
    names = Models(f"{model}.safetensors", "fp8.safetensors", "ae.safetensors")
    image = server.upload(to_png(Image.radial_gradient("L").convert("RGB")))
    graph = edit_graph(names, image, synthetic.INSTRUCTION, replace(settings, preamble=synthetic.PREAMBLE))
    if model == "bf16":
        graph["model"]["inputs"]["precision"] = "bf16"  # or a small card would get fp8
    starts: list[tuple[str, float]] = []
    with _sampled(used) as samples:
        server.run(
            graph, lambda kind, data: starts.append((data["node"], time.monotonic())) if kind == "executing" else None
        )
    stages = {}
    for (name, start), (_, end) in zip(starts, [*starts[1:], ("", time.monotonic())], strict=True):
        if name in _STAGES:
            peak = max(value for when, value in samples if start - 0.1 <= when <= end + 0.1)
            stages[name] = {"seconds": end - start, "peak_gb": peak / _GB}
    return stages


@contextmanager
def _sampled(used: Callable[[], float]) -> Iterator[list[tuple[float, float]]]:
    samples: list[tuple[float, float]] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            samples.append((time.monotonic(), used()))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def host_memory(models: Path) -> dict[str, dict[str, float]]:
    """One small step on the CPU. Anonymous memory leaves out mapped files, which the system can drop."""
    with private_server(models, arguments=["--cpu"]) as server:
        process = psutil.Process().children()[-1]

        def anonymous() -> float:
            memory = process.memory_info()
            return float(memory.rss - memory.shared if hasattr(memory, "shared") else memory.rss)

        return edit(server, "fp8", EditSettings(steps=1, cfg=1.0, size=64), anonymous)


def on_the_card(models: Path, sizes: Sequence[int], caps: Sequence[int] = CAPS_GB) -> list[dict[str, Any]]:
    total = torch.cuda.mem_get_info()[1]
    runs: list[tuple[str, int | None, Sequence[int]]] = [("bf16", None, sizes), ("fp8", None, sizes)]
    runs += [("fp8", cap, sizes[-1:]) for cap in caps if cap * _GB < total]
    return [row for run in runs for row in _under_cap(models, *run)]


def _under_cap(models: Path, model: str, cap: int | None, sizes: Sequence[int]) -> Iterator[dict[str, Any]]:
    torch.cuda.empty_cache()
    # Taking the rest of the card here caps the server whichever allocator it uses.
    ballast = torch.empty(
        max(0, torch.cuda.mem_get_info()[0] - cap * _GB) if cap else 0, dtype=torch.uint8, device="cuda"
    )
    free = torch.cuda.mem_get_info()[0]
    with private_server(models) as server:
        for size in sizes:
            row: dict[str, Any] = {"precision": model, "cap_gb": cap, "size": size}
            try:
                for key, steps in (("cold", 2), ("warm", 28)):
                    settings = EditSettings(size=size, steps=steps)
                    row[key] = edit(server, model, settings, lambda: free - torch.cuda.mem_get_info()[0])
            except Step1XError as error:
                row["failed"] = str(error)
            yield row
    del ballast
