"""Make ComfyUI importable in this process, for the tests and for the scripts in tools/."""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from step1x_edit.workbench.client.install import PACK, find_comfyui


def use_comfyui(arguments: Sequence[str] = ()) -> None:
    """`arguments` are ComfyUI's command-line flags. Call this before anything imports ComfyUI."""
    # The pack's folder is removed from the path, because `import nodes` would find our package and not ComfyUI's.
    sys.path[:] = [str(find_comfyui()), *(entry for entry in sys.path if Path(entry).resolve() != PACK)]
    options = importlib.import_module("comfy.cli_args")
    options.parser.parse_args(list(arguments), namespace=options.args)
