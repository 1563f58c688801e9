"""The time and memory that restoring takes on large photos, for a local edit and with detail transfer."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import skimage.data
from PIL import Image, ImageDraw

from bench.timing import median_and_spread
from step1x_edit.engine.imaging.arrays import Array
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.workbench.client.install import PACK

_SIZES = {"6 MP": (3000, 2000), "24 MP": (6000, 4000)}
_MESSAGES = {"local": "Kept a local edit", "transfer": "The source's detail is kept in"}


def measure(rounds: int = 3) -> dict[str, Any]:
    """The two kinds of edit take turns. Each time is the best of its rounds."""
    runs: dict[str, dict[str, list[dict[str, float]]]] = {name: {kind: [] for kind in _MESSAGES} for name in _SIZES}
    for name, size in _SIZES.items():
        source, edits = _pictures(size)
        for kind in [*edits] * rounds:
            timed = _command(source, edits[kind], _MESSAGES[kind])
            began = time.perf_counter()
            restore(source, edits[kind])
            runs[name][kind].append(timed | {"seconds_without_files": time.perf_counter() - began})

    figures: dict[str, Any] = {name: {kind: _summary(rows) for kind, rows in runs[name].items()} for name in _SIZES}
    large = runs["24 MP"]
    for key in ("seconds", "seconds_without_files"):
        local, transfer = ([row[key] for row in large[kind]] for kind in ("local", "transfer"))
        ratios = [ours / other for ours, other in zip(transfer, local, strict=True)]
        figures[f"transfer_over_local_{key}"] = {"best": min(transfer) / min(local)} | median_and_spread(ratios)
    small_run, large_run = (figures[name]["transfer"] for name in _SIZES)
    return figures | {"transfer_growth": {key: large_run[key] / small_run[key] for key in large_run}}


def _summary(rows: list[dict[str, float]]) -> dict[str, float]:
    return {key: (max if key == "peak_gb" else min)(row[key] for row in rows) for key in rows[0]}


def _pictures(size: tuple[int, int]) -> tuple[Array, dict[str, Image.Image]]:
    """A grainy photo, and two drifted edits at one megapixel: a disc over a quarter of it, and a colour change."""
    photo = Image.fromarray(skimage.data.coffee())
    grain = np.random.default_rng(0).integers(-5, 6, (size[1], size[0], 1), dtype=np.int16)
    source = (np.asarray(photo.resize(size, Image.Resampling.BICUBIC)) + grain).clip(0, 255).astype(np.uint8)
    small = photo.resize((1248, 832), Image.Resampling.BICUBIC, box=(2, 1, 600, 399))
    local = small.point(lambda level: level + 4)
    ImageDraw.Draw(local).ellipse((600, 100, 1180, 680), fill=(40, 120, 200))
    cooler = small.convert("RGB", (0.7, 0, 0, 0, 0, 0.9, 0, 5, 0, 0, 0.9, 25))
    return source, {"local": local, "transfer": cooler}


def _command(source: Array, edit: Image.Image, expected: str) -> dict[str, float]:
    """Times `step1x restore`, from reading the files to writing the result."""
    with tempfile.TemporaryDirectory() as name:
        Image.fromarray(source).save(Path(name, "source.jpg"), quality=95)
        edit.save(Path(name, "edit.png"))
        command = [sys.executable, str(PACK), "restore", "source.jpg", "edit.png", "-o", "out.png"]
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=name, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if expected not in (message := process.stderr.read()):
            raise RuntimeError(f"The benchmark's edit was not restored: {message}")
        return {"seconds": time.perf_counter() - began, "peak_gb": peak / 2**30}
