"""Loading the pack, and `step1x doctor`. The ways of installing it are in installs.py."""

import ast
import importlib.metadata
import json
import subprocess
import sys

import pytest
import tomllib
from packaging.utils import canonicalize_name

from step1x_edit.engine.common.comfyui_support import OLDEST, check_version
from step1x_edit.engine.common.errors import ADDED_PACKAGES, Step1XError
from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.hub import texts
from step1x_edit.workbench.cli.commands.doctor import advice
from step1x_edit.workbench.client.install import PACK, find_comfyui
from support.installing import comfyuis_packages, copy_pack, requirements_in

PROJECT = tomllib.loads((PACK / "pyproject.toml").read_text())
_LOADING = """
import asyncio, json, logging, sys
sys.path.insert(0, sys.argv[1])
import comfy.cli_args
comfy.cli_args.args.cpu = True
import folder_paths, nodes, server
events, before = [], set(sys.modules)
watched = ("socket.connect", "socket.get", "subprocess.")
sys.addaudithook(lambda event, _: event.startswith(watched) and events.append(event))
loaded = asyncio.run(nodes.load_custom_node(sys.argv[2]))
new = {name.partition(".")[0] for name in sys.modules} - {name.partition(".")[0] for name in before}
folder_paths.__file__ = sys.argv[3]
logging.basicConfig(stream=sys.stderr, force=True)
on_an_old_one = asyncio.run(nodes.load_custom_node(sys.argv[2]))
print(json.dumps([loaded, on_an_old_one, events, sorted(new)]))
"""


@pytest.mark.sweep
def test_a_plain_copy_loads_quietly_and_names_the_comfyui_that_it_needs(tmp_path):
    copy = copy_pack(tmp_path / "custom_nodes" / "My Step1X-Edit")
    (tmp_path / "comfyui_version.py").write_text('__version__ = "0.3.64"\n')
    command = [sys.executable, "-c", _LOADING, find_comfyui(), copy, tmp_path / "folder_paths.py"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace")
    loaded, on_an_old_one, events, imported = json.loads(run.stdout.splitlines()[-1])
    assert (loaded, on_an_old_one, events) == (True, False, []), run.stderr
    assert not {"pyarrow", "ray", "peft", "diffusers", "matplotlib"} & {*imported}
    assert f"needs ComfyUI {OLDEST} or newer. {tmp_path} has 0.3.64. Update it." in run.stderr


@pytest.mark.parametrize(
    ("version", "is_enough"),
    [("0.29.9", False), (None, False), ("0.30.0", True), ("0.30.0rc1", True), ("0.100.2", True), ("0.31-mine", True)],
)
def test_versions_are_compared_as_numbers(tmp_path, version, is_enough):
    assert PROJECT["tool"]["comfy"]["requires-comfyui"] == f">={OLDEST}"
    if version:
        (tmp_path / "comfyui_version.py").write_text(f'# generated\n__version__ = "{version}"\n')
    if is_enough:
        return check_version(tmp_path)
    with pytest.raises(Step1XError, match=f"has {version or 'an older one'}"):
        check_version(tmp_path)


def test_the_requirements_are_what_is_imported_and_comfyui_has_all_but_those_for_users_files():
    wanted, theirs = requirements_in(PACK / "requirements.txt"), comfyuis_packages()
    added = set(map(canonicalize_name, ADDED_PACKAGES))
    shared = [each for each in wanted if canonicalize_name(each.name) not in added]
    assert all(each.specifier.contains(theirs[canonicalize_name(each.name)].version, True) for each in shared)
    assert {bound.operator for each in wanted for bound in each.specifier} == {">="}
    folders = (PACK / name for name in ("engine", "model_loaders", "workbench", "nodes"))
    trees = (ast.parse(file.read_bytes()) for folder in folders for file in folder.rglob("*.py"))
    modules = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module.partition(".")[0])
    owners = importlib.metadata.packages_distributions()
    imported = {canonicalize_name(owners[name][0]) for name in modules & owners.keys()}
    assert imported - {"pyarrow", "ray"} | added == {canonicalize_name(each.name) for each in wanted}


def test_under_a_separate_base_folder_the_commands_use_its_models(tmp_path):
    """As ComfyUI Desktop lays them out."""
    copy = copy_pack(tmp_path / "custom_nodes" / "step1x")
    (tmp_path / "models").mkdir()
    run = subprocess.run([sys.executable, copy, "download", "--texts-only"], capture_output=True, encoding="utf-8")
    assert f"in the folder {texts.folder_in(tmp_path / 'models')}" in run.stderr


def test_doctor_reports_what_is_there_and_what_is_not(step1x, models, tmp_path):
    for name, source in (("diffusion_models/Step1X/renamed", "diffusion_models/v1p1"), ("vae/ae", "vae/ae")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / f"{name}.safetensors").hardlink_to(models / f"{source}.safetensors")
    texts.folder_in(tmp_path).mkdir(parents=True)
    (texts.folder_in(tmp_path) / "conditioner.py").write_text("<html>Not found</html>")
    lines = [" ".join(line.split()) for line in step1x("doctor", "--models-dir", tmp_path).splitlines()]
    assert "v1.1 missing qwen_2.5_vl_7b.safetensors (step1x download v1.1)" in lines
    assert {"Text preamble of v1.0 and v1.1: damaged", "Text preamble of v1.2: missing"} <= {*lines}
    assert "Photos TIFF, HEIC and RAW files can be read" in lines and "Captions Text files can be read" in lines
    assert lines[0].endswith(f" {VERSION}") and PROJECT["project"]["version"] == VERSION
    assert lines[1].endswith(str(find_comfyui())) and lines[3].startswith("Device ") and lines[-2].startswith("Advice")


@pytest.mark.parametrize(
    ("card", "ram", "machine", "parts"),
    [
        (5.8, 15.5, {"kernels": ["int8"]}, ["best in int8", "Speed fast", "--format int8", "int8, rank 8"]),
        (11.7, 31, {"advice": ["CUDA 13"]}, ["best in fp8", "CUDA 13", "fp8, rank 32"]),
        (23.6, 62, None, ["best in 16 bits", "rank 64"]),
    ],
)
def test_the_advice_follows_the_card(card, ram, machine, parts):
    assert all(part in line for part, line in zip(parts, advice("cuda", card, ram, machine), strict=True))
