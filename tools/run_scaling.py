"""Compares the time and RAM that `step1x bench run` needs for N rows and for ten times as many.

The editor only inverts each image, so this measures the runner and its server, not a model.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK

WORKFLOW = {
    "1": node("LoadImage", image="example.png"),
    "2": node("ImageInvert", image=["1", 0]),
    "3": node("StringLength", string="{instruction}"),
    "4": node("ImageFromBatch", image=["2", 0], batch_index=0, length=["3", 0]),
    "5": node("SaveImage", images=["4", 0], filename_prefix="x"),
}


def measure(folder: Path, rows: int) -> dict[str, float]:
    """Seconds from the first row to the last, and the peak megabytes of each process."""
    command = [sys.executable, str(PACK), "bench", "run", "custom", "--data", "rows.csv", "--workflow", "workflow.json"]
    process = subprocess.Popen([*command, "--count", str(rows), "-o", str(rows)], cwd=folder)
    journal, started, peaks = folder / str(rows) / "rows.jsonl", 0.0, {"command_mb": 0.0, "server_mb": 0.0}
    while process.poll() is None:
        started = started or (time.time() if journal.exists() else 0)
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            for name, each in zip(peaks, (parent, *parent.children()), strict=False):
                peaks[name] = max(peaks[name], each.memory_info().rss / 1e6)
        time.sleep(0.05)
    if process.returncode:
        sys.exit("The run failed.")
    return {"seconds": journal.stat().st_mtime - started, **peaks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100)
    rows, random = parser.parse_args().rows, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(10 * rows):
            small = Image.fromarray(random.integers(0, 256, (16, 16, 3), dtype=np.uint8))
            small.resize((384, 384)).save(folder / f"{number}.jpg")
        (folder / "rows.csv").write_text("source,instruction\n" + "".join(f"{n}.jpg,x\n" for n in range(10 * rows)))
        (folder / "workflow.json").write_text(json.dumps(WORKFLOW))
        few, many = measure(folder, rows), measure(folder, 10 * rows)
    ratios = {f"{name}_ratio": round(many[name] / few[name], 2) for name in few}
    print(json.dumps({"rows": rows, "few": few, "many": many, **ratios}, indent=1))


if __name__ == "__main__":
    main()
