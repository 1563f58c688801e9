"""Imports run one way, and some folders never import ComfyUI."""

import ast
import subprocess
from collections import Counter

import pytest

from step1x_edit.workbench.client.install import PACK

LAYERS = ("engine", "model_loaders", "workbench", "nodes")
SOURCES = sorted(file for folder in LAYERS for file in (PACK / folder).rglob("*.py"))
COMFYUI = {"comfy", "comfy_api", "comfy_extras", "folder_paths", "latent_preview", "node_helpers", "nodes", "server"}
WITHOUT_COMFYUI = [f"engine/{name}" for name in ("common", "hub", "imaging", "scoring")]
WITHOUT_COMFYUI += [
    f"workbench/{name}" for name in ("benchmarks", "cli", "client", "runs", "tables", "training/triplets")
]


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
            assert not ours or LAYERS.index(top) <= LAYERS.index(home), (file, top)


@pytest.mark.parametrize("folder", WITHOUT_COMFYUI)
def test_folder_needs_no_comfyui_even_indirectly(folder):
    waiting, seen = list((PACK / folder).rglob("*.py")), set()
    while waiting:
        file = waiting.pop()
        seen.add(file)
        for ours, parts in imports(file):
            assert ours or parts[0] not in COMFYUI, (file, parts)
            places = [PACK.joinpath(*parts[:length]) for length in range(1, len(parts) + 1)]
            modules = {each for place in places for each in (place.with_suffix(".py"), place / "__init__.py")}
            waiting += [module for module in modules - seen if ours and module.is_file()]


def test_every_source_folder_is_a_package_that_setuptools_finds():
    assert {file.parent for file in SOURCES} == {file.parent for file in SOURCES if file.name == "__init__.py"}


def test_the_root_and_each_source_folder_can_be_taken_in_at_a_glance():
    listed = subprocess.run(["git", "ls-files"], cwd=PACK, capture_output=True, text=True).stdout.splitlines()
    if not listed:
        pytest.skip("needs a git checkout")
    assert len({name.partition("/")[0] for name in listed if not name.startswith(".")}) <= 19
    sizes = Counter(name.rpartition("/")[0] for name in listed if name.endswith(".py"))
    assert not {folder: size for folder, size in sizes.items() if size > 25}
