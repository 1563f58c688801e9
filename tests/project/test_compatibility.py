"""What a release offered and stored still works. The files in data/stored are added to, and never rewritten."""

import json
import shutil
from pathlib import Path

import comfy.sd
import pytest
import safetensors.torch
from PIL import Image

from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.scoring.assessor import files as assessor_files
from step1x_edit.engine.scoring.judges.cache import ReplyCache, key_of
from step1x_edit.engine.scoring.judges.registry import find_judge, open_judge
from step1x_edit.engine.scoring.metrics.embeddings import Clip
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.training.lora.examples import examples_of
from step1x_edit.workbench.training.lora.loop import train
from step1x_edit.workbench.training.lora.settings import TrainSettings
from step1x_edit.workbench.training.triplets.reading import read_triplets
from support import pipeline
from support.graphs import pictures_of
from support.notices import heard
from support.photos import psnr
from support.stored import STORED, stored_commands

OTHER_VALUES = {
    **{
        "--seed": "9",
        "--steps": "3",
        "--cfg": "1.5",
        "--size": "96",
        "--denoise": "0.7",
        "--negative": "make it night",
    },
    "--speed": "balanced",
    "--restore": "local",
    "--precision": "bf16",
    "--preamble-file": "edits.csv",
    "--mask-grow": "5",
    "--mask-feather": "4",
    "--mask-context": "1",
    "--strength": "0.3",
    "--quality": "60",
    "--best-of": "3",
    "--reflect": "2",
    "--passes": "1",
    "--lora-strength": "0.7",
}
SWITCHES = ("--fill-transparent", "--think", "--raw", "--masks")


@pytest.fixture(params=STORED, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return tmp_path / "stored"


@pytest.fixture
def with_lora(stored, models):
    yield shutil.copy("lora.safetensors", file := models / "loras" / "lora.safetensors")
    file.unlink()


def with_one_setting_changed(command):
    """Each way to change or drop one of the command's settings, or to give one that it left to the model."""
    for place, word in enumerate(command):
        if word in OTHER_VALUES:
            yield [*command[: place + 1], OTHER_VALUES[word], *command[place + 2 :]]
        elif word in SWITCHES:
            yield [*command[:place], *command[place + 1 :]]
    for flag in ("--steps", "--cfg", "--size") if "--model" in command else ():
        if flag not in command:
            yield [*command, flag, OTHER_VALUES[flag]]


def holds(new, old):
    """Later releases may add keys, and cut an interval off at the end of its scale."""
    if isinstance(old, dict):
        if old.get("low") is not None:
            ends = {end: new[end] for end in ("low", "high") if new[end] in (-1, 0, 1, 10)}
            old = old | {end: value for end, value in ends.items() if old["low"] <= value <= old["high"]}
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def test_nodes_commands_and_functions_are_as_recorded(server, monkeypatch):
    monkeypatch.syspath_prepend(PACK / "tools")
    from surface import RECORD, breaks, surface

    recorded, now = (
        RECORD.read_text(encoding="utf-8").splitlines(),
        surface(server.request("GET", "/object_info").json()),
    )
    assert breaks(recorded, now) == []
    assert recorded == now, "record what was added: python3 tools/dev.py workflows"
    changed = [line.replace("steps INT default=28", "steps INT default=30") for line in now]
    assert breaks(recorded, changed) and breaks(recorded, [*now, "node Step1XDecode: input 4 new INT required"])
    assert not breaks(
        recorded, [*now, "node Step1XDecode: input 4 new INT optional", "node New: input 0 a INT required"]
    )


def test_an_exported_workflow_gives_the_same_picture(stored, server):
    graph = json.loads((stored / "miniature.api.json").read_bytes())
    keys = {node["class_type"]: key for key, node in graph.items()}
    graph[keys["LoadImage"]]["inputs"]["image"] = server.upload(to_png(Image.open("photos/coffee.png")))
    (as_saved,) = pictures_of(server, server.run(graph), keys["SaveImage"])
    assert psnr(as_saved.reduce(8), Image.open("miniature.png").reduce(8)) > 35
    if "Step1XDecode" in keys:  # 0.1.0 gave the model's whole edit, to which `auto` now adds the source's detail
        graph[keys["Step1XDecode"]]["inputs"]["restore"] = "whole"
    assert psnr(pictures_of(server, server.run(graph), keys["SaveImage"])[0], Image.open("miniature.png")) > 45


def test_a_run_and_its_scoring_resume_and_give_the_same_report(stored, step1x, server, endpoint):
    journal = (stored / "run" / "rows.jsonl").read_bytes()
    settings = ["--name", "one", "--model", "mini", "--size", "64", "--steps", "2", "--server", server.url]
    step1x("bench", "run", "custom", "--data", "edits.csv", "-o", "run", *settings)
    assert (stored / "run" / "rows.jsonl").read_bytes() == journal
    scored = step1x("bench", "score", "custom", "run", "--judge", "loopback", "--rubric", "builtin")
    assert "0 rows done, 2 kept" in scored and endpoint.calls == []
    old = json.loads((stored / "report.json").read_bytes())
    assert holds(step1x("bench", "report", "custom", "run", "--json", "-o", "report.html"), old)
    # The earlier report is recognised as one, and is replaced.
    assert json.loads((stored / "report.json").read_bytes())["pack_version"] == VERSION
    for name in ("report.html", "report_tables.md", "report_tables.tex"):
        assert f"version {VERSION}" in (stored / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("stored", "command"), stored_commands("runs"), indirect=["stored"])
def test_a_run_goes_on_with_its_own_settings_and_no_others(stored, command, step1x, server, endpoint, with_lora):
    command = [*command, "--server", server.url]
    for changed in with_one_setting_changed(command):
        assert "was made with other settings" in step1x(*changed, status=1), changed
    assert "0 rows done, 1 kept" in step1x(*command)
    (result,) = Path(command[command.index("-o") + 1]).glob("*/*.png")
    earlier = result.rename("earlier.png")
    assert "1 rows done" in step1x(*command) and psnr(Image.open(result), Image.open(earlier)) > 45


@pytest.mark.parametrize(("stored", "command"), stored_commands("edited"), indirect=["stored"])
def test_a_photo_is_done_with_its_own_settings_and_no_others(stored, command, capsys, server, endpoint, with_lora):
    command = [*command, "--server", server.url]
    if "--think" in command:  # the default has changed since, and matters for any instruction that a judge may write
        command.append("--no-apostrophe-as-letter")
    for changed in with_one_setting_changed(command):
        assert main(changed) == 1 and "out of date" in capsys.readouterr().err, changed
    assert main(command) == 0 and "Skipping 1 of 1" in capsys.readouterr().err


def test_a_dataset_keeps_its_triplets_captions_and_scores(stored, step1x):
    def triplets():
        return [*map(json.loads, (stored / "dataset" / "triplets.jsonl").read_bytes().splitlines())]

    before = triplets()
    step1x("dataset", "make", "tone", "photos", "--effect", "cyanotype", "-o", "dataset")
    assert holds(triplets(), before) and [row["instruction"] for row in before] == ["Print it in blue."] * 2


def test_a_lora_loads_and_its_training_resumes(stored, mini):
    lora = safetensors.torch.load_file("lora.safetensors")
    assert len(comfy.sd.load_lora_for_models(mini[0], None, lora, 1, 0)[0].patches) == len(lora) // 3
    settings = TrainSettings(3, rank=1, alpha=16.0, learning_rate=2e-3, size=64, language="en")
    examples = examples_of(read_triplets(stored / "dataset"), "en")
    trained, _, notes = heard(
        train, mini, examples, settings, stored / "lora.training", stored / "lora.safetensors", pipeline.NO_TEXTS
    )
    assert (trained.resumed_at, len(trained.losses)) == (2, 3)
    assert trained.held_out_losses == {} and notes[0].startswith("No pairs are held out")


@pytest.mark.parametrize(
    "file",
    [file for folder in STORED for file in sorted(folder.glob("mini_*.safetensors"))],
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_quantised_file_edits_as_its_original_does(file, mini):
    picture = to_tensor(Image.open(file.parent / "photos" / "coffee.png"))[None]
    results = [
        pipeline.edited((model, *mini[1:]), picture, "make it sepia", 64, steps=4, cfg=1.0)
        for model in (mini[0], load_model(file))
    ]
    assert psnr(*results, 1) > 35


def test_an_assessor_scores(stored, small_clip, monkeypatch):
    with safetensors.safe_open("assessor.safetensors", "pt") as file:  # how a random CLIP is drawn may change
        signature = float(file.metadata()["backbone_signature"])
    monkeypatch.setattr(assessor_files, "signature", lambda _: signature)
    assessor = assessor_files.Assessor.load(stored / "assessor.safetensors", lambda _: Clip(small_clip))
    grey = Image.new("RGB", (32, 32), "grey")
    assert 1 < assessor.score([(grey, grey)], "make it darker")[0] < 5


def test_a_judges_settings_and_paid_replies_are_found(stored, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    settings = find_judge("ollama", stored / "home", [])
    assert (settings.model, settings.protocol, settings.concurrency) == ("qwen2.5vl:32b", "qwen", 1)
    identity = open_judge(settings).identity
    question = identity.manner.question("Is it a cup?", [Image.open("photos/coffee.png")], identity.manner.sampling)
    assert ReplyCache.in_home(stored / "home").get(key_of(identity, question, "reply")) == "It is."


def test_a_studys_grades_are_collected(stored, step1x):
    preference = step1x("study", "collect", "study.key.json", "grades.json", "--json")["preference"]
    assert {name: each["full"]["value"] for name, each in preference.items()} == {"one": 6, "two": 6}
