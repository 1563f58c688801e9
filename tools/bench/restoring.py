"""`step1x restore` on large photos, from reading the files to writing the result."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import skimage.data
from PIL import Image, ImageDraw

from step1x_edit.client.install import PACK


def measure(size: tuple[int, int]) -> dict[str, float]:
    """A grainy photo, and an edit of a quarter of it at one megapixel, with drift and a cast."""
    photo = Image.fromarray(skimage.data.coffee())
    grain = np.random.default_rng(0).integers(-5, 6, (size[1], size[0], 1), dtype=np.int16)
    source = (np.asarray(photo.resize(size, Image.Resampling.BICUBIC)) + grain).clip(0, 255).astype(np.uint8)
    edit = photo.resize((1248, 832), Image.Resampling.BICUBIC, box=(2, 1, 600, 399)).point(lambda level: level + 4)
    ImageDraw.Draw(edit).ellipse((600, 100, 1180, 680), fill=(40, 120, 200))
    with tempfile.TemporaryDirectory() as name:
        Image.fromarray(source).save(Path(name, "source.jpg"), quality=95)
        edit.save(Path(name, "edit.png"))
        command = [sys.executable, str(PACK), "restore", "source.jpg", "edit.png", "-o", "out.png"]
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=name, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if "Kept a local edit" not in (message := process.stderr.read()):
            raise RuntimeError(f"The benchmark's edit was not restored: {message}")
        return {"seconds": time.perf_counter() - began, "peak_gb": peak / 2**30}
