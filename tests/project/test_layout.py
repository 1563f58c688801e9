"""Imports run one way, and some folders never import ComfyUI."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter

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


@cache
def imports_between_siblings():
    """Each module or folder, by its dotted name, with those beside it that it imports."""
    imported = defaultdict(set)
    for file in SOURCES:
        own = file.relative_to(PACK).with_suffix("").parts
        for other in (parts for ours, parts in imports(file) if ours):
            depth = next((index for index, (a, b) in enumerate(zip(own, other, strict=False), 1) if a != b), None)
            if depth:
                place = PACK.joinpath(*other[:depth])
                is_module = place.is_dir() or place.with_suffix(".py").is_file()
                target = other[:depth] if is_module else (*other[: depth - 1], "__init__")
                imported[".".join(own[:depth])].add(".".join(target))
    return imported


@pytest.mark.parametrize("layer", LAYERS)
def test_no_modules_or_folders_import_each_other_in_a_circle(layer):
    imported = {name: others for name, others in imports_between_siblings().items() if name.startswith(f"{layer}.")}
    TopologicalSorter(imported).prepare()  # its error names the circle


def test_the_commands_use_the_python_api_which_uses_the_client():
    imported = imports_between_siblings()
    cli, api, client = (f"workbench.{name}" for name in ("cli", "api", "client"))
    assert api in imported[cli] and client in imported[api]
    assert cli not in imported[api] and not {cli, api} & imported[client]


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
