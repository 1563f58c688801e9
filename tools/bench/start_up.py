"""What the pack adds to ComfyUI's start, in a new process that has loaded all the stock nodes."""

import json
import subprocess
import sys
from typing import Any

from step1x_edit.workbench.client.install import PACK, find_comfyui

from .timing import median_and_spread

_SCRIPT = """
import asyncio, sys, time
start = time.perf_counter()
import comfy.cli_args
comfy.cli_args.args.cpu = True
import nodes, server
asyncio.run(nodes.init_builtin_extra_nodes())
middle = time.perf_counter()
assert asyncio.run(nodes.load_custom_node(sys.argv[1]))
print([middle - start, time.perf_counter() - middle])
"""


def measure(rounds: int = 3) -> dict[str, Any]:
    command = [sys.executable, "-c", _SCRIPT, str(PACK)]
    runs = (subprocess.run(command, cwd=find_comfyui(), capture_output=True, check=True) for _ in range(rounds))
    pairs = [json.loads(run.stdout.splitlines()[-1]) for run in runs]
    comfyui, pack = map(min, zip(*pairs, strict=True))
    shares = median_and_spread([ours / theirs for theirs, ours in pairs])
    return {"seconds": pack, "share_of_comfyuis": pack / comfyui} | shares
