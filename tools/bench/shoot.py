"""The size of ComfyUI's temp folder while `step1x edit` works through a folder of photos."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.client.launch import FLAT_CACHE, private_server

_QUICKLY = ("--model", "mini", "--size", "128", "--steps", "2", "--cfg", "1")


def measure(photos: int) -> dict[str, float]:
    """The photos all differ, so that nothing is reused."""
    with tempfile.TemporaryDirectory() as name, private_server(Path(name), arguments=[FLAT_CACHE]) as server:
        assert server.log
        Path(name, "in").mkdir()
        photo = skimage.data.coffee()
        for number in range(photos):
            Image.fromarray(np.roll(photo, number, axis=1)).save(Path(name, "in", f"{number}.jpg"))
        command = [sys.executable, str(PACK), "edit", "in", "make it night", "-o", "out", "--server", server.url]
        temp, peak = server.log.with_name("temp"), 0
        process = subprocess.Popen([*command, *_QUICKLY], cwd=name, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        while process.poll() is None:
            peak = max(peak, _bytes_in(temp))
            time.sleep(0.02)
        if process.returncode or not peak:
            raise RuntimeError("The benchmark's folder was not edited.")
        return {"peak_mb": peak / 2**20, "left_mb": _bytes_in(temp) / 2**20}


def _bytes_in(folder: Path) -> int:
    total = 0
    for file in folder.glob("*"):
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total
