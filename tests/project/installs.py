"""Every way of installing what is committed, each ending in an edit. Run by `python3 tools/dev.py installs`."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest
from packaging.utils import canonicalize_name
from PIL import Image

from step1x_edit.engine.common.errors import ADDED_PACKAGES, EXTRAS
from step1x_edit.engine.hub import catalogue, texts
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.client.launch import free_port
from support.graphs import from_editor_format, pictures_of
from support.hub import running_hub
from support.installing import User, stop
from support.photos import photo

_QUIET = ("DO_NOT_TRACK", "COMFY_NO_UPDATE_CHECK", "COMFY_CLI_NO_REMOTE_REFRESH", "COMFY_KNOWLEDGE_DISABLE")


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path, with_pip=True)
    photo("coffee").save(tmp_path / "photo.png")
    (user.comfyui / "input" / "example.png").unlink()
    user.run("git", "clone", "--quiet", "--bare", PACK, "ComfyUI-Step1X-Edit.git")
    user.repository = tmp_path / "ComfyUI-Step1X-Edit.git"
    return user


def assert_grey(picture):
    before, after = (np.ptp(np.asarray(each.convert("RGB")), axis=-1).mean() for each in (photo("coffee"), picture))
    assert picture.size == (600, 400) and after < before / 8


def assert_only_added(before, after, *more):
    added = {canonicalize_name(line.partition("==")[0]) for line in after - before}
    had = {canonicalize_name(line.partition("==")[0]) for line in before}  # Manager itself needs chardet
    assert before <= after and added == {*map(canonicalize_name, ADDED_PACKAGES), *more} - had


def edit_in_a_graph(server, pack):
    schemas = server.request("GET", "/object_info").json()
    graph = from_editor_format(pack / "workflows" / "step1x_miniature.json", schemas)
    (saver,) = (key for key, node in graph.items() if node["class_type"] == "Step1XSavePhoto")
    assert_grey(pictures_of(server, server.run(graph), saver)[0])


def edit_by_command(user, *command, **variables):
    user.run(*command, "edit", "photo.png", "make it black and white", "-o", "out.png", "--model", "mini", **variables)
    assert_grey(Image.open(user.root / "out.png"))


def test_a_clone_under_a_name_with_spaces_and_hyphens(user):
    pack, before = user.comfyui / "custom_nodes" / "Step1X-Edit - my copy", user.packages()
    user.run("git", "clone", "--quiet", user.repository, pack)
    user.run(user.python, "-m", "pip", "install", "--requirement", pack / "requirements.txt")
    assert_only_added(before, user.packages())
    with user.serving() as server:
        edit_in_a_graph(server, pack)
        templates = server.request("GET", "/workflow_templates").json()[pack.name]
        assert sorted(templates) == sorted(file.stem for file in PACK.glob("workflows/*.json"))
        assert server.request("GET", f"/api/workflow_templates/{pack.name}/{templates[0]}.jpg").ok
        assert "Sampler" in server.request("GET", f"/extensions/{pack.name}/docs/Step1XSampler.md").text
        assert "Step1XSampler" in server.request("GET", "/i18n").json()["zh"]["nodeDefs"]
    edit_by_command(user, user.python, pack)
    assert json.loads(user.run(user.python, pack, "doctor", "--json"))["extras"] == dict.fromkeys(EXTRAS, False)
    assert user.run("git", "status", "--porcelain", cwd=pack) == ""


def test_manager_from_a_git_url(user, models):
    user.run(user.python, "-m", "pip", "install", "--requirement", user.comfyui / "manager_requirements.txt")
    (config := user.comfyui / "user" / "__manager" / "config.ini").parent.mkdir()
    config.write_text("[default]\nnetwork_mode = offline\nallow_git_url_install = true\nuse_uv = false\n")
    port, pack = free_port(), user.comfyui / "custom_nodes" / "ComfyUI-Step1X-Edit"
    options = ["--export-all", "--listen=127.0.0.1", f"--port={port}", f"--base-path={user.root}"]
    daemon = subprocess.Popen(["git", "daemon", *options])
    try:
        with user.serving("--enable-manager", "--enable-manager-legacy-ui") as server:
            before, url = user.packages(), f"git://127.0.0.1:{port}/{user.repository.name}"
            assert server.request("POST", "/v2/customnode/install/git_url", data=url).ok
            said = server.log.read_text()  # it answers 200 even when pip fails
            assert "Installation was successful" in said and "ERROR: " not in said.partition("Install: pip")[2], said
    finally:
        stop(daemon)
    assert_only_added(before, user.packages())
    with user.serving("--enable-manager") as server:
        edit_in_a_graph(server, pack)
    edit_by_command(user, user.python, pack)

    if not (real_texts := os.environ.get("STEP1X_REAL_TEXTS")):
        pytest.skip("Installed and edited; a download is tried only when STEP1X_REAL_TEXTS names the real texts")
    bundle = catalogue.BUNDLES["v1.1"]
    with running_hub() as hub:
        for item, name in zip(bundle.items, ("v1p1", "qwen", "ae"), strict=True):
            small = (models / item.folder / f"{name}.safetensors").read_bytes()
            hub.repositories.setdefault(item.repository, {})[item.path] = small
        for source in (text.source for text in bundle.published_texts):
            hub.plain[f"/{source.repository}/{source.commit}/{source.path}"] = Path(
                real_texts, source.name
            ).read_bytes()
        user.run(user.python, pack, "download", HF_ENDPOINT=hub.url, **{texts.MIRROR_VARIABLE: hub.url})
    assert json.loads(user.run(user.python, pack, "doctor", "--json"))["missing"]["v1.1"] == []
    small = ["--size", "96", "--steps", "2", "--raw"]
    user.run(user.python, pack, "edit", "photo.png", "Remove the cup.", "-o", "v1.1.png", *small, HF_HUB_OFFLINE="1")
    assert np.asarray(Image.open(user.root / "v1.1.png")).std() > 0


def test_comfy_cli_validates_packs_launches_and_runs(user):
    venv.create(tools := user.root / "comfy-cli", with_pip=True)
    user.run(tools / "bin" / "pip", "install", "comfy-cli==1.23.0")
    user.environment |= dict.fromkeys((*_QUIET, "COMFY_NO_WATCH"), "1") | {"HOME": str(user.root / "home")}
    user.environment["PATH"] += f"{os.pathsep}{tools / 'bin'}"
    comfy = ["comfy", "--skip-prompt", "--workspace", user.comfyui]
    user.run("git", "clone", "--quiet", user.repository, checkout := user.root / "checkout")
    assert "warning" not in user.run(*comfy, "node", "validate", cwd=checkout).lower()
    user.run(*comfy, "node", "pack", cwd=checkout)
    with zipfile.ZipFile(checkout / "node.zip") as archive:  # as the registry would deliver it
        assert not [name for name in archive.namelist() if name.startswith(("tests/", "tools/", ".ci/", ".github/"))]
        archive.extractall(pack := user.comfyui / "custom_nodes" / "step1x-edit")
    port = str(free_port())
    try:
        user.run(*comfy, "launch", "--background", "--", "--cpu", "--disable-api-nodes", "--port", port)
        workflow = pack / "workflows" / "step1x_miniature.json"
        user.run(*comfy, "run", "--workflow", workflow, "--host", "127.0.0.1", "--port", port, "--wait")
    finally:
        user.run(*comfy, "stop")
    (result,) = (user.comfyui / "output").glob("*.png")
    assert_grey(Image.open(result))


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip(user, way):
    wanted, before = f"git+{user.repository.as_uri()}", user.packages()
    if way == "wheel":
        user.run(sys.executable, "-m", "pip", "wheel", "--no-deps", wanted)
        (wanted,) = user.root.glob("*.whl")
    user.run(user.python, "-m", "pip", "install", wanted)
    assert_only_added(before, user.packages(), "step1x-edit")
    edit_by_command(user, "step1x", COMFYUI_PATH=str(user.comfyui))
    (settings := user.root / "home" / ".config" / "comfy-cli").mkdir(parents=True)
    (settings / "config.ini").write_text(f"[DEFAULT]\ndefault_workspace = {user.comfyui}\n")
    script = (
        "from step1x_edit import Editor; Editor('mini').edit('photo.png', 'make it black and white').save('api.png')"
    )
    user.run(user.python, "-c", script, HOME=str(user.root / "home"))
    assert_grey(Image.open(user.root / "api.png"))
    (installed,) = user.bin.parent.glob("lib/*/site-packages/step1x_edit")
    shipped = {name for name in user.run("git", "ls-files", cwd=PACK).splitlines() if "/" in name}
    absent = {name.partition("/")[0] for name in shipped if not (installed / name).is_file()}
    assert absent == {".ci", ".github", "docs", "tests", "tools"}
