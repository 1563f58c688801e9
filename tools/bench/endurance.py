"""Queue a hundred edits of mixed sizes, to see whether RAM use stays flat and the last edit equals the first."""

import tempfile
import time
from pathlib import Path

import psutil
import skimage.data
from PIL import Image

from step1x_edit.engine.common.options import SPEEDS, EditOptions
from step1x_edit.engine.imaging.files import from_png, to_png
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.graphs import Models
from step1x_edit.workbench.client.launch import FLAT_CACHE, private_server

from .stages import in_stages

_SOURCES = ((640, 480), (333, 777), (1920, 1080), (96, 96), (1500, 2000), (1024, 300), (512, 512))
_SIZES = (128, 256, 192, 384)
_INSTRUCTIONS = ("make the red things blue", "make it sepia", "add fog", "make it night", "invert the colours")


def _queue(server: Server, number: int) -> str:
    picture = Image.fromarray(skimage.data.astronaut()).resize(_SOURCES[number % len(_SOURCES)])
    settings = EditOptions(number, 8, 2.0, _SIZES[number % len(_SIZES)], speed=SPEEDS[number % len(SPEEDS)])
    instruction = _INSTRUCTIONS[number % len(_INSTRUCTIONS)]
    graph = in_stages(Models("mini", "mini", "mini"), server.upload(to_png(picture)), instruction, settings)
    return str(server.request("POST", "/prompt", json={"prompt": graph}).json()["prompt_id"])


def measure(edits: int = 100) -> dict[str, float | bool]:
    """Without the cache flag, ComfyUI keeps every result until the RAM is nearly full, whatever the nodes do."""
    with tempfile.TemporaryDirectory() as name, private_server(Path(name), arguments=[FLAT_CACHE]) as server:
        (process,) = (each for each in psutil.Process().children() if "--base-directory" in each.cmdline())
        pictures, resident = [], []
        for number, job in enumerate([_queue(server, number % (edits - 1)) for number in range(edits)]):
            while not (history := server.request("GET", f"/history/{job}").json()):
                time.sleep(0.05)
            resident.append(process.memory_info().rss)
            file = history[job]["outputs"]["result"]["images"][0]
            if number in (0, edits - 1):
                pictures.append(from_png(server.fetch(file)).tobytes())
    quarter = edits // 4
    return {
        "last_equals_first": pictures[0] == pictures[1],
        "peak_mb": max(resident) / 2**20,
        "last_quarter_over_second": max(resident[-quarter:]) / max(resident[quarter : 2 * quarter]),
    }
