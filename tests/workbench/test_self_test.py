"""`step1x doctor --trial`."""

import json
import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from step1x_edit.engine.imaging.trial_scene import KEEPS_LAYOUT, layout_score, scene
from step1x_edit.workbench.cli.commands import trial_report
from step1x_edit.workbench.cli.commands.trial import inexactness, why_not
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.install import find_comfyui
from support import layouts, parity

GB = 2**30
SMALL = ["--size", "128", "--steps", "2"]


@pytest.mark.sweep
def test_without_weights_it_tries_the_miniature_in_each_precision(step1x, server, tmp_path, monkeypatch):
    # Starting a server for each precision is slow, so they share the session's. The next test starts a real one.
    if not torch.cuda.is_available():  # the session's server never uses the GPU
        monkeypatch.setattr("step1x_edit.workbench.api.models.private_server", lambda *_: nullcontext(server))
    report = step1x("doctor", "--trial", "--json", "--models-dir", tmp_path, *SMALL)
    trial = report["trial"]
    rows = {row["precision"]: row for row in trial["precisions"]}
    assert {"fp32", "bf16", "int8", "fp8"} <= rows.keys() and trial["most_exact"] == "fp32"
    assert all(row["finite"] and row["keeps_layout"] and row["seconds_per_step"] >= 0 for row in rows.values())
    assert all(row["peak_ram_gb"] > 0.2 for row in rows.values())
    assert 0 == rows["fp32"]["latent_error"] < rows["int8"]["latent_error"] < rows["fp8"]["latent_error"] < 0.1
    assert trial["files"]["model"] == "mini" and "No complete release" in trial["notes"][0] and report["advice"]
    assert not [path for path in (tmp_path, find_comfyui(), Path.home()) if str(path) in json.dumps(report)]
    lines = [" ".join(line.split()) for line in trial_report.trial_as_text(report).splitlines()]
    assert any(line.startswith("int8 int8") and line.endswith("dB yes kept") for line in lines)


@pytest.mark.sweep
def test_a_users_broken_file_is_reported_without_its_path(server, models, tmp_path, capsys, monkeypatch):
    # The session's server can list these models for the report. The edit still starts its own, to load the files.
    monkeypatch.setattr("step1x_edit.workbench.cli.commands.doctor.private_server", lambda _: nullcontext(server))
    folder = tmp_path / "Jane Doe" / "my models"
    weights = parity.weights("v1p2")
    del weights["double_blocks.1.img_mlp.0.weight"]
    file = layouts.save(weights, folder / "tuned.safetensors")
    shutil.copyfile(models / "vae" / "ae.safetensors", folder / "ae.safetensors")
    options = [
        "--model",
        file,
        "--vae",
        folder / "ae.safetensors",
        "--encoder",
        "qwen.safetensors",
        "--models-dir",
        models,
    ]
    assert main(["doctor", "--trial", "--json", *map(str, options), *SMALL]) == 1
    printed = capsys.readouterr()
    trial = json.loads(printed.out)["trial"]
    assert (
        "lacks 1 of its tensors" in trial["precisions"][0]["error"] and trial["files"]["model"] == "tuned.safetensors"
    )
    assert "Jane" not in printed.out and "No precision gave a usable image" in printed.err


def test_precisions_are_ranked_by_what_they_came_to():
    kinds = [("fp32", "fp32"), ("bf16", "bf16"), ("int8", "fp16"), ("int8", "int8"), ("fp8", "fp16"), (None, None)]
    rows = [{"stored": stored, "multiplied": multiplied} for stored, multiplied in kinds]
    assert sorted(rows[::-1], key=inexactness) == rows


def test_its_options_need_it(step1x):
    assert "goes with --trial" in step1x("doctor", "--model", "mini", status=1)


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("/home/Jane Doe/ComfyUI/models/vae/ae.safetensors is truncated", "ae.safetensors is truncated"),
        (r"Cannot read D:\jane\models\ae.safetensors: denied", "Cannot read ae.safetensors: denied"),
        (r'File "C:\Users\Jane Doe\ops.py", line 3', 'File "ops.py", line 3'),
        (f"in {tempfile.gettempdir()}/step1x-1/x.png and ~/jane/a.txt", "in x.png and a.txt"),
        (r"D:\Acme Corp\J. Doe's job\x.safetensors is damaged", "x.safetensors is damaged"),
        (r"/media/jane/My Passport/x.sft or \\nas\jane\y.json", "x.sft or y.json"),
        ("The folder /home/Jane Doe holds no vae", "The folder folder holds no vae"),
        ("Save https://huggingface.co/a/b in models/vae; 3 s/step", None),
    ],
)
def test_paths_are_cut_to_their_last_part(text, cleaned):
    report = trial_report.without_paths({"errors": [text], "n": 1}, [Path("/home/Jane Doe"), Path("/")])
    assert report == {"errors": [cleaned or text], "n": 1}


def test_the_layout_check_passes_a_recolouring_and_fails_a_lost_picture():
    source = scene()
    swapped = Image.merge("RGB", source.split()[::-1]).resize((256, 256))
    assert min(layout_score(source, each) for each in (swapped, source.convert("L"))) > KEEPS_LAYOUT + 0.2
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (256, 256, 3), dtype=np.uint8))
    assert max(layout_score(source, each) for each in (noise, Image.new("RGB", (9, 9)), ImageOps.mirror(source))) < 0.3


@pytest.mark.parametrize(
    ("in_file", "machine", "tried"),
    [
        (None, {"ram_bytes": 64 * GB}, ["int8", "fp8", "bf16", "fp32"]),
        (None, {}, ["int8", "fp8", "bf16"]),
        (None, {"ram_bytes": 16 * GB}, ["bf16"]),
        (None, {"holds_fp8": False}, ["int8", "bf16"]),
        ("int8", {"ram_bytes": 16 * GB, "has_bf16": False}, ["int8", "fp32"]),
    ],
)
def test_which_precisions_fit_the_real_model(in_file, machine, tried):
    loaded = {"parameters": sum(map(torch.numel, parity.manifest("v1p1").values())), "quantised_in_file": in_file}
    machine = {"ram_bytes": 32 * GB, "holds_fp8": True, "has_bf16": True} | machine
    assert [name for name in ("int8", "fp8", "bf16", "fp32") if not why_not(name, loaded, machine)] == tried


@pytest.mark.parametrize(
    ("int8", "advised"),
    [
        ((1.0, 34, True), "auto"),
        ((2.1, 34, True), "auto"),
        ((3, 34, True), "bf16"),
        ((1, 15, True), "bf16"),
        ((1, 34, False), "bf16"),
    ],
)
def test_the_fastest_sound_precision_is_advised(int8, advised):
    keys = ("precision", "seconds_per_step", "psnr_db", "keeps_layout")
    rows = [
        dict(zip(keys, row, strict=True))
        for row in (("bf16", 2.0, 99, True), ("int8", *int8), ("fp8", None, None, None))
    ]
    lines = trial_report.settings_to_use({"precisions": rows, "auto": "int8", "settings": {"size": 1024}})
    assert lines[0].startswith(f"Use precision {advised}:")
    assert f"about {28 * (int8[0] if advised == 'auto' else 2):.0f} s" in lines[1]
