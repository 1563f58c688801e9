"""Every option of an edit reaches every way of editing. A new option is checked here without a change to this file."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest
import torch
from PIL import Image

from step1x_edit import Editor
from step1x_edit.engine import edit
from step1x_edit.engine.common.options import DEFAULTS, ENCODE, REDRAW, RESTORE, SAMPLE, EditOptions
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.pipeline import job, results, stages
from step1x_edit.engine.releases import MINI
from step1x_edit.engine.scoring.judges.registry import find_judge, open_judge
from step1x_edit.engine.turbo import drafting
from step1x_edit.nodes import NODES
from step1x_edit.nodes.editing import decode, encode, sampling
from step1x_edit.workbench.api.unused import flag
from step1x_edit.workbench.client.install import home_folder
from support.judges import likes_bright
from support.photos import photo
from support.published import own_table

OPTIONS = EditOptions.options()
SOURCE, INSTRUCTION = photo("chelsea", (240, 160)), "make it night"
MASK = torch.zeros(1, 160, 240)
MASK[:, 40:110, 60:150] = 1
NODE = {node.__name__.removeprefix("Step1X"): node for node in NODES}


def another_value(name):
    option = OPTIONS[name]
    if chosen := {"steps": 3, "cfg": 2.0, "size": 128, "restore": "whole"}.get(name):  # these are quick, and show
        return chosen
    if option.choices:
        return next(choice for choice in option.choices if choice != option.default)
    if option.kind in (bool, str):
        return not option.default if option.kind is bool else "add fog"
    return option.default + 5 if option.kind is int else option.default / 2 or option.step


CHANGED = EditOptions(**{name: another_value(name) for name in OPTIONS})


def run(name, **inputs):
    """Gives the node every option that it has a widget for, as ComfyUI would."""
    widgets = {each.id for each in NODE[name].define_schema().inputs} & OPTIONS.keys()
    return NODE[name].execute(**{each: getattr(CHANGED, each) for each in widgets} | inputs).result


@pytest.fixture
def arrived(monkeypatch):
    """The options with which each stage was last called, and the strength at which the result was last faded."""
    seen = {}

    def watch(module, function, *own_stages):
        def watched(*given, original=getattr(module, function)):  # noqa: B008
            (options,) = (each for each in given if isinstance(each, EditOptions))
            seen.update({name: getattr(options, name) for name in options.names(*own_stages)})
            return original(*given)

        monkeypatch.setattr(module, function, watched)

    for module in (job, encode):
        watch(module, "encode_edit", ENCODE)
    for module, function in ((stages, "sample"), (sampling, "sample_tries"), (drafting, "sample_steps")):
        watch(module, function, SAMPLE)
    watch(results, "restore", RESTORE)
    for module in (edit, decode):
        watch(module, "redrawn", REDRAW)
    faded = results.Results.faded
    monkeypatch.setattr(results.Results, "faded", lambda *given: seen.update(strength=given[-1]) or faded(*given))
    stages._recent.clear(), drafting._recent.clear(), results._recent.clear()
    return seen


@pytest.fixture
def inputs(mini):
    return dict(zip(("model", "clip", "vae"), mini, strict=True)) | {"image": to_tensor(SOURCE)[None], "mask": MASK}


def test_edit_image(arrived, inputs):
    run("EditImage", **inputs, instruction=INSTRUCTION)
    assert arrived == asdict(CHANGED)


@pytest.mark.parametrize(("name", "own"), [("Reflect", {"rounds": 1}), ("Choose", {"tries": 2})])
def test_the_nodes_with_a_judge_which_sees_the_edit_at_full_strength(arrived, inputs, endpoint, name, own):
    endpoint.answer, judge = likes_bright, open_judge(find_judge("loopback", home_folder(), []))
    given = inputs | own | {"instruction": INSTRUCTION, "think": False, "judge": judge, "rubric": "builtin"}
    faded = run(name, **given)[0]
    assert arrived == asdict(replace(CHANGED, seed=CHANGED.seed + own.get("tries", 1) - 1))
    asked = len(endpoint.calls)
    whole = run(name, **given, strength=1.0)[0]
    assert len(endpoint.calls) == asked  # the judge was shown the same pictures, so its replies were cached
    assert torch.allclose(faded, torch.lerp(inputs["image"], whole, CHANGED.strength), atol=1 / 255)


def test_draft_and_finish_draft(arrived, inputs):
    drafts = run("Draft", **inputs, instruction=INSTRUCTION, tries=1)[0]
    drafted = {name: arrived[name] for name in EditOptions.names(ENCODE, SAMPLE)}
    run("FinishDraft", drafts=drafts, pick=1)
    assert arrived | drafted == asdict(replace(CHANGED, speed="turbo", size=CHANGED.size // 2))


def test_the_four_stages(arrived, inputs):
    model, vae = inputs["model"], inputs.pop("vae")
    edit = run("Encode", **inputs, instruction=INSTRUCTION)[0]
    positive, negative, latent = run("Connector", model=model, edit=edit, vae=vae)
    (latent,) = run("Sampler", model=model, positive=positive, negative=negative, latent=latent)
    run("Decode", latent=latent, vae=vae, edit=edit, model=model, clip=inputs["clip"])
    assert arrived == asdict(CHANGED)


@pytest.mark.parametrize("name", [name for name, option in OPTIONS.items() if option.changes_result])
def test_no_cache_hides_a_changed_option(arrived, inputs, name):
    usual = asdict(replace(DEFAULTS.for_release(MINI), size=64, steps=2))
    for options in (usual, usual | {name: getattr(CHANGED, name)}):
        arrived.clear()
        NODE["EditImage"].execute(**inputs, instruction=INSTRUCTION, **options)
    assert arrived[name] == getattr(CHANGED, name)
    assert ("seed" in arrived) == (OPTIONS[name].stage in (ENCODE, SAMPLE)), "only these stages sample again"


def words_for(options, without=()):
    words = []
    for name, value in asdict(options).items():
        if name not in without:
            words += [flag(name if value else f"no_{name}")] if isinstance(value, bool) else [flag(name), value]
    return words


def queued(server):
    """The options of the editing node in the server's last workflow."""
    (last,) = server.request("GET", "/history", params={"max_items": 1}).json().values()
    return {name: last["prompt"][2]["edit"]["inputs"][name] for name in OPTIONS}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    SOURCE.save("in/a.png")
    Image.fromarray(MASK[0].numpy() > 0).save("mask.png")


@pytest.mark.parametrize("way", ["in/a.png -o a.png", "in -o out", "in -o out --best-of 2", "in -o out --reflect 1"])
def test_the_edit_command_and_its_records(server, step1x, endpoint, files, way):
    endpoint.answer = likes_bright
    source, *rest = way.split() + ["--judge", "loopback", "--rubric", "builtin"] * ("--" in way)
    command = ["edit", source, INSTRUCTION, *rest, "--mask", "mask.png", "--model", "mini", "--server", server.url]
    step1x(*command, *words_for(CHANGED))
    assert queued(server) == asdict(CHANGED)
    if way == "in -o out":
        recorded = json.loads(Path("out/.step1x/a.png.json").read_bytes())["made_with"]
        unrecorded = {name for name in OPTIONS if recorded.get(name) != getattr(CHANGED, name)}
        assert unrecorded == {"require_mask", "apostrophe_as_letter"}  # neither can change this result


def test_compare(server, step1x, files):
    command = ["compare", "in/a.png", INSTRUCTION, "-o", "page", "--mask", "mask.png", "--model", "mini"]
    step1x(*command, "--server", server.url, *words_for(CHANGED, without=["speed"]))
    assert queued(server) == asdict(replace(CHANGED, speed="turbo"))


def test_a_benchmark_run_and_its_folder(server, step1x, files):
    command = ["bench", "run", "custom", "--data", own_table(Path(), 1), "-o", "run", "--model", "mini"]
    command += ["--server", server.url, *words_for(CHANGED, without=["require_mask"])]
    assert "1 failed" in step1x(*command, "--require-mask", status=1)
    step1x(*command)
    seed = json.loads(Path("run/rows.jsonl").read_bytes().splitlines()[-1])["values"]["seed"]  # each row has its own
    assert queued(server) == asdict(replace(CHANGED, seed=seed, require_mask=False))
    assert "editor.strength was 0.5 and is now 0.25" in step1x(*command, "--strength", 0.25, status=1)


def test_python(server, files):
    with Editor("mini", server=server.url) as editor, pytest.warns(match="no transparent part"):
        editor.edit(SOURCE, INSTRUCTION, mask="mask.png", **asdict(CHANGED))
    assert queued(server) == asdict(CHANGED)
