"""Runs over many images meet replaced models, each other, and a full disk."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

from step1x_edit import Editor, Step1XWarning
from step1x_edit.engine.hub.catalogue import BUNDLES
from step1x_edit.model_loaders.checkpoint import read_metadata
from step1x_edit.workbench.api.options import ModelOptions
from step1x_edit.workbench.api.session import Session
from step1x_edit.workbench.cli.commands import edit_job
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.client.launch import ARGUMENTS_VARIABLE
from step1x_edit.workbench.runs.folder import writing_in
from support import parity
from support.miniature import MODEL_FILE
from support.photos import photo
from support.published import own_table

STORED = PACK / "tests" / "data" / "stored"
REAL_ARCHITECTURE = ["--encoder", "qwen.safetensors", "--preamble", "Edit:"]
SMALL = ["--size", "64", "--steps", "1", "--cfg", "1"]


@pytest.fixture
def run(server, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    photo(size=(64, 48)).save("in/a.png")

    def command(*arguments, status=0):
        ended, printed = main([*map(str, arguments), "--server", server.url]), capsys.readouterr()
        assert ended == status, printed.err
        return printed.out + printed.err

    return command


@pytest.fixture
def install(models):
    """Puts a file among the server's models, until the test ends."""
    files = set()

    def install(name, tensors, metadata=None):
        files.add(models / name)
        replace_file(models / name, tensors, metadata)

    yield install
    for file in files:
        file.unlink()


def replace_file(file, tensors, metadata=None):
    safetensors.torch.save_file(tensors, file.with_name(".new"), metadata)
    file.with_name(".new").replace(file)


def lora_of(scale):
    tensors = safetensors.torch.load_file(STORED / "0.1.0" / "lora.safetensors")
    return {name: torch.full_like(tensor, scale) if tensor.ndim else tensor for name, tensor in tensors.items()}


def merged(scale):
    """As when a LoRA is merged into a model, only the middle of the file changes."""
    weights = safetensors.torch.load_file(MODEL_FILE)
    weights["single_blocks.0.linear1.weight"] *= scale
    return weights, dict(list((read_metadata(MODEL_FILE) or {}).items())[:1])


def test_a_replaced_lora_or_model_makes_results_out_of_date(run, install):
    install(first := "diffusion_models/own.safetensors", *merged(1))
    install("loras/look.safetensors", lora_of(0.001))
    chosen = ["--model", "own.safetensors", "--lora", "look.safetensors", *SMALL]
    edit = ["edit", "in", "add fog", "-o", "out", *chosen]
    bench = ["bench", "run", "custom", "--data", own_table(Path(), 1), "-o", "run", *chosen]
    run(*edit), run(*bench)
    assert "already done" in run(*edit, "--update") and "1 kept from before" in run(*bench)
    for part, change in (
        ("lora", lambda: install("loras/look.safetensors", lora_of(0.002))),
        ("model", lambda: install(first, *merged(0.5))),
    ):
        change()
        assert f"{part} was" in run(*edit, status=1) and "made with other settings" in run(*bench, status=1)
        assert str(Path("out", "a.png")) in run(*edit, "--update").splitlines()
    assert "already done" in run(*edit)


def test_another_default_model_makes_results_out_of_date(run, install):
    edit = ["edit", "in", "add fog", "-o", "out", *REAL_ARCHITECTURE, *SMALL]
    assert "v1p1.safetensors runs" in run(*edit) and "already done" in run(*edit)
    install(f"diffusion_models/{BUNDLES['v1.1'].model.name}", parity.weights("v1p1"))
    assert "model was" in run(*edit, status=1)


def test_a_workflows_replaced_model_is_noticed(run, install):
    graph = {
        "1": node("LoadImage", image="a.png"),
        "2": node("Step1XLoadVAE", vae_name="own.safetensors"),
        "3": node("VAEEncode", pixels=["1", 0], vae=["2", 0]),
        "4": node("VAEDecode", samples=["3", 0], vae=["2", 0]),
        "5": node("SaveImage", images=["4", 0], filename_prefix="x"),
    }
    Path("own.json").write_text(json.dumps(graph))
    codec = safetensors.torch.load_file(MODEL_FILE.with_name("mini_codec.safetensors"))
    install("vae/own.safetensors", codec)
    command = ["dataset", "make", "remove", "in", "-o", "set", "--subject", "flag", "--workflow", "own.json"]
    run(*command), run(*command)
    install("vae/own.safetensors", {name: tensor / 2 for name, tensor in codec.items()})
    assert "own.safetensors was" in run(*command, status=1)


def test_a_record_that_does_not_say_which_model_made_it_is_out_of_date(run):
    shutil.copytree(STORED / "edit_records_1", "old")
    record = json.loads((file := Path("old/out/.step1x/a.png.json")).read_bytes())
    record["made_with"] |= {"model": None, "encoder": "mini", "vae": "mini"}
    file.write_text(json.dumps(record))
    command = ["edit", "old/in", "add fog", "-o", "old/out", *REAL_ARCHITECTURE]
    command += ["--size", 128, "--steps", 2, "--cfg", 1]
    assert "does not say that this model was used" in run(*command, status=1)
    assert "a.png" in run(*command, "--update") and "already done" in run(*command)


@pytest.mark.sweep
def test_an_open_editor_takes_up_a_lora_that_was_replaced(models, tmp_path, monkeypatch):
    monkeypatch.setenv(ARGUMENTS_VARIABLE, "--cpu")
    replace_file(file := tmp_path / "look.safetensors", lora_of(0.001))
    with Editor("mini", lora=[file], models_dir=models, size=64, steps=1, raw=True) as editor:
        first = editor.edit(photo(size=(64, 48)), "add fog").image
        replace_file(file, lora_of(0.02))
        with pytest.warns(Step1XWarning, match="LoRA's file has changed"):
            assert editor.edit(photo(size=(64, 48)), "add fog").image != first


@pytest.mark.sweep
def test_a_command_keeps_the_lora_that_it_began_with(models, tmp_path, monkeypatch):
    monkeypatch.setenv(ARGUMENTS_VARIABLE, "--cpu")
    replace_file(file := tmp_path / "look.safetensors", lora_of(0.001))
    with Session(ModelOptions.of({"model": "mini", "lora": [str(file)], "models_dir": models})) as session:
        server = session.server()
        replace_file(file, lora_of(0.02))
        assert session.server() is server


MINI = ["add fog", "--model", "mini", *SMALL]


def test_a_second_command_on_a_folder_is_refused_until_the_first_ends(run, monkeypatch):
    others = [
        ["edit", "in", *MINI, "-o", "out", "--overwrite"],
        ["edit", "in", *MINI, "-o", "other", "--mask-out", "masks"],
        ["edit", "in/a.png", *MINI, "-o", "out"],
        ["compare", "in", *MINI, "-o", "out"],
    ]
    said, finish = [], edit_job.finish

    def meanwhile(*given):
        monkeypatch.setattr(edit_job, "finish", finish)
        said.extend(run(*other, status=1) for other in others)
        return finish(*given)

    monkeypatch.setattr(edit_job, "finish", meanwhile)
    run("edit", "in", *MINI, "-o", "out", "--mask-out", "masks")
    assert ["Another command is working" in each for each in said] == [True] * 4
    run(*others[0])
    with writing_in(Path("benchmark")):
        assert "Another command" in run("edit", "in", *MINI, "-o", "benchmark", status=1)


@pytest.mark.parametrize("source", ["in", "in/a.png"])
def test_a_file_that_appears_while_its_edit_runs_is_not_overwritten(run, monkeypatch, source):
    Path("out").mkdir()
    fetch = Server.fetch
    monkeypatch.setattr(Server, "fetch", lambda *given: Path("out/a.png").write_text("theirs") and fetch(*given))
    assert "was written by something else" in run("edit", source, *MINI, "-o", "out", status=1)
    assert Path("out/a.png").read_text() == "theirs"


@pytest.mark.parametrize("command", ["edit", "compare"])
def test_a_full_disk_stops_the_run_at_once(run, monkeypatch, command):
    for name in "bcd":
        shutil.copy("in/a.png", f"in/{name}.png")
    sampled, fetch = set(), Server.fetch

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Server, "fetch", lambda self, file: sampled.add(file["filename"]) or fetch(self, file))
    monkeypatch.setattr(os, "fsync", full)
    said = run(command, "in", *MINI, "-o", "out", status=1)
    assert "disk is full" in said and "failed" not in said and len(sampled) <= (1 if command == "edit" else 3)


def test_a_folder_that_stops_taking_files_ends_the_run(run, monkeypatch):
    for name in "bcdefg":
        shutil.copy("in/a.png", f"in/{name}.png")

    def broken(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", broken)
    assert "5 times in a row" in run("edit", "in", *MINI, "-o", "out", status=1)


def test_the_apostrophes_rule_outdates_only_the_results_that_it_changes(run):
    shutil.copyfile("in/a.png", "in/b.png")
    Path("in/b.txt").write_text("make the dog's collar red")
    command = ["edit", "in", "add fog", "-o", "out", "--model", "mini", *SMALL]
    run(*command, "--no-apostrophe-as-letter")
    said = run(*command, status=1)
    assert "apostrophe as letter was False and is now True" in said and "b.png" in said and "a.png" not in said
