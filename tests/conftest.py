"""Tests run on real ComfyUI: imported into this process, and as a server with this pack in its custom_nodes."""

import gc
import importlib
import os
import tempfile

import pytest
from hypothesis import settings

from step1x_edit.workbench.client.launch import free_port

# Nothing leaves this machine: a test that wants a download starts its own server.
os.environ["STEP1X_TEXTS_MIRROR"] = f"http://127.0.0.1:{free_port()}"
os.environ["NO_PROXY"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("NO_PROXY")]))
for name in [name for name in os.environ if name.startswith("STEP1X_JUDGE_") or name == "OPENAI_API_KEY"]:
    del os.environ[name]
_home = tempfile.TemporaryDirectory(prefix="step1x-home-")
os.environ["STEP1X_HOME"] = _home.name
pytest.register_assert_rewrite("support")
importlib.import_module("support.tools").from_tools("embed").use_comfyui(["--cpu"])
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
pytest_plugins = ["support.fixtures"]


# Each process takes the next whole file, so the long files go first. Otherwise one process is left with one at the end.
_LONGEST_FIRST = (
    "interface",
    "rough_use",
    "browser",
    "following_runs",
    "first_run",
    "slider",
    "training",
    "turbo",
    "restore",
    "runs",
    "server",
    "fast_pass",
    "memory",
    "parity",
)


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(_LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish():
    gc.freeze()  # so that no later collection scans torch's and ComfyUI's modules again
