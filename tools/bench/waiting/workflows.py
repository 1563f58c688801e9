"""Load Photo, Edit Image and Save Photo on a ComfyUI with its default settings, against Load Image and Save Image."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from bench.timing import median_and_spread
from step1x_edit.workbench.client.api import Graph, Server
from step1x_edit.workbench.client.graphs import Models, model_nodes, node
from step1x_edit.workbench.client.install import find_comfyui
from step1x_edit.workbench.client.launch import free_port

from .inputs import SIZE


@contextmanager
def comfyui(pack: Path, inputs: Path) -> Iterator[Server]:
    """It has edited a small photo once, so that all the code and the models are loaded."""
    with tempfile.TemporaryDirectory() as base:
        (nodes := Path(base, "custom_nodes")).mkdir()
        (nodes / "step1x_edit").symlink_to(pack)
        shutil.copy(Path(__file__).with_name("instant_model.py"), nodes)
        port, log = free_port(), Path(base, "log")
        command = [sys.executable, str(find_comfyui() / "main.py"), "--cpu", "--port", str(port), "--disable-api-nodes"]
        command += ["--base-directory", base, "--input-directory", str(inputs), "--database-url", "sqlite:///:memory:"]
        with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                server = Server(f"127.0.0.1:{port}", log, process.pid)
                while process.poll() is None and not server.is_up():
                    time.sleep(0.2)
                server.run(edit_graph("small.jpg"))
                yield server
            finally:
                process.kill()


def edit_graph(photo: str, **options: Any) -> Graph:
    graph, links = model_nodes(Models("mini", "mini", "mini"))
    links |= {"model": ["instant", 0], "vae": ["instant", 1], "image": ["photo", 0]}
    fixed = {
        "instruction": "make the red things blue",
        "seed": 0,
        "steps": 1,
        "cfg": 1.0,
        "size": 1024,
        "speed": "exact",
    }
    return graph | {
        "drawn": node("LoadImage", image="edit.png"),
        "instant": node("InstantModel", model=["model", 0], vae=["vae", 0], picture=["drawn", 0]),
        "photo": node("Step1XLoadPhoto", image=photo),
        "edit": node("Step1XEditImage", **links, **fixed | {"strength": 1.0, "restore": "auto"} | options),
        "save": node("Step1XSavePhoto", images=["edit", 0], photo=["photo", 2], format="jpg", quality=95, subfolder=""),
    }


def stock_graph(photo: str) -> Graph:
    return {"load": node("LoadImage", image=photo), "save": node("SaveImage", images=["load", 0], filename_prefix="a")}


def _seconds(server: Server, graph: Graph) -> float:
    time.sleep(0.5)  # ComfyUI collects garbage after a run
    began = time.perf_counter()
    notes = server.run(graph).notes
    if "edit" in graph and not any("Kept a local edit" in each and "has texture" in each for each in notes):
        raise RuntimeError(f"The benchmark's edit was not restored as a local one with texture: {notes}")
    return time.perf_counter() - began


def _peak_bytes(server: Server, graph: Graph) -> int:
    process, peak = psutil.Process(server.process_id), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(server.run, graph)
        while not running.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    running.result()
    return peak


def ram_in_two_runs(server: Server, graphs: list[Graph], size: tuple[int, int]) -> list[float]:
    """Returns by how many MB for each megapixel the RAM has grown at each run's peak."""
    idle = psutil.Process(server.process_id).memory_info().rss
    return [(_peak_bytes(server, graph) - idle) / (size[0] * size[1]) for graph in graphs]


def measure(pack: Path, inputs: Path, rounds: int) -> dict[str, Any]:
    with comfyui(pack, inputs) as server:
        ram = ram_in_two_runs(server, [edit_graph(f"{rounds}.jpg", seed=seed) for seed in (0, 1)], SIZE)
        rows = []
        for photo in (f"{number}.jpg" for number in range(rounds)):
            graphs = stock_graph(photo), edit_graph(photo), edit_graph(photo, strength=0.7)
            rows.append([_seconds(server, graph) for graph in graphs])
    return {
        "edit_over_stock": median_and_spread([edit / stock for stock, edit, _ in rows]),
        "strength_over_stock": median_and_spread([faded / stock for stock, _, faded in rows]),
        "seconds_of_stock_edit_and_strength": rows,
        "mb_per_megapixel_in_two_runs": ram,
    }
