"""The command against Pillow, and the Python API against an earlier checkout's, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from PIL import Image

from bench.timing import median_and_spread

_RESTORING = """
import sys, time, warnings, step1x_edit
from pathlib import Path
warnings.simplefilter("ignore")
pairs = [(source, edit) for source in sorted(Path(sys.argv[1]).glob("*/source.*"))
         for edit in sorted(source.parent.iterdir()) if edit != source][:: int(sys.argv[2])]
step1x_edit.restore(*pairs[0])
began = time.process_time()
for pair in pairs:
    step1x_edit.restore(*pair).image
print((time.process_time() - began) / len(pairs))
"""
_MASKED = """
import psutil, step1x_edit
def used():
    return sum(sum(each.cpu_times()[:2]) for each in (psutil.Process(), *psutil.Process().children(True)))
with step1x_edit.Editor(model="mini", steps=1, cfg=1, size=512) as editor:
    editor.edit("small.jpg", "make it night")
    began = used()
    editor.edit("deep.tif", "make the red things blue", mask="mask.png").save("deep_out.tif")
    print(used() - began)
"""
_EVERY = 7  # of the real results, so that each editor has its turn


def command_over_pillow(pack: Path, inputs: Path, rounds: int) -> dict[str, Any]:
    """Pillow's time is without starting Python, and the command's is with it."""
    command, rows = [sys.executable, str(pack), "restore", "0.jpg", "edit.png", "-o", "out.jpg"], []
    for _ in range(rounds):
        began = time.perf_counter()
        Image.open(inputs / "0.jpg").save(inputs / "copy.jpg", quality=95, subsampling=0)
        middle = time.perf_counter()
        said = subprocess.run(command, cwd=inputs, capture_output=True, text=True).stderr
        rows.append((middle - began, time.perf_counter() - middle))
        if not ("Kept a local edit" in said and "has texture" in said):
            raise RuntimeError(f"The benchmark's edit was not restored as a local one with texture: {said}")
    return median_and_spread([ours / pillow for pillow, ours in rows]) | {"seconds_of_pillow_and_ours": rows}


def restoring_over_earlier(pack: Path, earlier: Path, results: Path, rounds: int) -> dict[str, Any]:
    return _over_earlier(pack, earlier, rounds, results, _RESTORING, str(results), str(_EVERY))


def masked_over_earlier(pack: Path, earlier: Path, inputs: Path, rounds: int) -> dict[str, Any]:
    return _over_earlier(pack, earlier, rounds, inputs, _MASKED)


def _over_earlier(pack: Path, earlier: Path, rounds: int, folder: Path, *script: str) -> dict[str, Any]:
    rows = [[_cpu_seconds(each, folder, *script) for each in (earlier, pack)] for _ in range(rounds)]
    return median_and_spread([ours / theirs for theirs, ours in rows]) | {"cpu_seconds_of_earlier_and_ours": rows}


def _cpu_seconds(pack: Path, folder: Path, *script: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "step1x_edit").symlink_to(pack)
        command, environment = [sys.executable, "-c", *script], os.environ | {"PYTHONPATH": name}
        return float(json.loads(subprocess.check_output(command, cwd=folder, env=environment)))
