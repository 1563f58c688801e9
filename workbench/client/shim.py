"""Loads this pack from wherever it is, without a symbolic link. It is copied into a private server's `custom_nodes`."""

import contextlib
import gc
import importlib.util
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

WEB_DIRECTORY = os.path.join(os.environ.get("STEP1X_PACK", ""), "js")


def _watch(pid: int) -> None:
    """A killed command cannot clear up. So its server deletes the copies of the photos, and exits to free its VRAM."""
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(1)
    for _ in range(2):  # a node may still be writing a file
        shutil.rmtree(os.environ["STEP1X_SCRATCH"], ignore_errors=True)
    os._exit(1)


def comfy_entrypoint() -> Any:
    threading.Thread(target=_watch, args=(int(os.environ["STEP1X_PARENT"]),), daemon=True).start()
    spec = importlib.util.spec_from_file_location("step1x_edit", Path(os.environ["STEP1X_PACK"], "__init__.py"))
    assert spec and spec.loader
    pack = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(pack)
    # ComfyUI collects garbage between runs. Without this, each time would scan every imported module's objects.
    gc.freeze()
    return pack.comfy_entrypoint()
