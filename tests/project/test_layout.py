"""Imports run downward only, and some floors never import ComfyUI."""

import ast

import pytest
import tomllib

from step1x_edit.client.install import PACK

FLOORS = {
    "nodes": 4,
    "cli": 4,
    "model_loaders": 3,
    "training": 3,
    "benchmarks": 3,
    "runs": 2,
    "tables": 1,
    "model": 2,
    "scoring": 2,
    "imaging": 1,
    "hub": 1,
    "client": 1,
}
SOURCES = sorted(file for folder in FLOORS for file in (PACK / folder).rglob("*.py"))
COMFYUI = {"comfy", "comfy_api", "comfy_extras", "folder_paths", "latent_preview", "node_helpers", "nodes", "server"}
# The miniature's recipe makes what the loaders load, and triplets are read and judged as a benchmark's rows are.
SAME_FLOOR = {("training", "model_loaders"), ("training", "benchmarks")}


def imports(file):
    """Pairs of (whether it is ours, the module's dotted parts)."""
    package = file.relative_to(PACK).parts[:-1]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((False, tuple(alias.name.split("."))) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = (*base, *filter(None, (node.module or "").split(".")))
            yield from ((node.level > 0, (*module, alias.name)) for alias in node.names)


def test_imports_run_downward_and_are_relative():
    for file in SOURCES:
        home = file.relative_to(PACK).parts[0]
        for ours, (top, *_) in imports(file):
            assert ours or top != "step1x_edit", file
            if ours and top != home and (home, top) not in SAME_FLOOR:
                assert FLOORS.get(top, 0) < FLOORS[home], (file, top)


@pytest.mark.parametrize("folder", ["cli", "benchmarks", "runs", "scoring", "tables", "imaging", "hub", "client"])
def test_floor_needs_no_comfyui_even_indirectly(folder):
    waiting, seen = list((PACK / folder).rglob("*.py")), set()
    while waiting:
        file = waiting.pop()
        seen.add(file)
        for ours, parts in imports(file):
            assert ours or parts[0] not in COMFYUI, (file, parts)
            modules = {PACK.joinpath(*parts[:length]).with_suffix(".py") for length in range(1, len(parts) + 1)}
            waiting += [module for module in modules - seen if ours and module.is_file()]


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((PACK / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(["step1x_edit", *file.parent.relative_to(PACK).parts]) for file in SOURCES}
    assert set(listed) == found | {"step1x_edit"}
