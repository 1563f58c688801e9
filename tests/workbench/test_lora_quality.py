"""Knowing whether a LoRA is good: held-out pairs, checkpoints, and what its file can be used with."""

import json
from dataclasses import replace

import pytest
import safetensors.torch
import torch
from PIL import Image

from step1x_edit.model_loaders.checkpoint import read_metadata
from step1x_edit.model_loaders.lora.apply import load_lora
from step1x_edit.workbench.runs.folder import Run
from step1x_edit.workbench.training.lora.checkpoints import Checkpoints
from step1x_edit.workbench.training.lora.examples import Example, examples_of
from step1x_edit.workbench.training.lora.held_out import hold_out, verdicts
from step1x_edit.workbench.training.lora.learner import Learner
from step1x_edit.workbench.training.lora.loop import train
from step1x_edit.workbench.training.lora.settings import TrainSettings
from step1x_edit.workbench.training.triplets.reading import read_triplets
from support import parity, pipeline
from support.graphs import from_editor_format
from support.published import write_flips

SMALL = TrainSettings(6, 2, 3.0, 1e-2, 64, save_every=1, sample_every=0, preamble="Edit:", hold_out=0.4)


def test_no_picture_is_on_both_sides():
    def example(source, target, text):
        return Example(None, text, (1, 1), source + target, (source, target))

    examples = []
    for n in range(40):  # two languages, a second edit of the source, and another source for the same target
        pairs = [(f"s{n}", f"t{n}"), (f"t{n}", f"s{n}"), (f"s{n}", f"u{n}"), (f"v{n}", f"t{n}")]
        examples += [example(*pair, text) for pair in pairs for text in ("en", "cn")]
    held = hold_out(examples, 0.1)
    pictures = [{key for e in examples if (e in held) == side for key in e.picture_keys} for side in (True, False)]
    assert len(held) == 4 * 8 and not pictures[0] & pictures[1]
    assert len({each.picture_keys[0][1:] for each in held[:4]}) == 4
    assert {each.key for each in hold_out(examples[::-1], 0.1)} == {each.key for each in held}
    assert hold_out(examples[:8], 0.5) == hold_out(examples, 0) == []


@pytest.mark.parametrize(
    ("losses", "words"),
    [
        ([9, 5, 4, 3], None),
        ([9, 5, 4, 4.5], None),
        ([9, 4, 4.02, 4.05], None),
        ([9, 4, 4.5, 5], "lowest at step 100, and is 25% higher at step 300. Use best"),
        ([3, 4, 5], "not done better than the base model"),
    ],
)
def test_overfitting_is_told_from_noise(losses, words):
    said = verdicts({100 * index: loss for index, loss in enumerate(losses)}, "best")
    assert [words in each for each in said] == [True] * bool(words)


@pytest.mark.parametrize(("room", "kept"), [(9, [2, 5, 6, 7]), (2, [2, 7]), (1, [2]), (0.5, [])])
def test_checkpoints_stay_within_their_limit_and_the_best_comes_first(tmp_path, room, kept):
    checkpoints = Checkpoints(tmp_path, room, 2**30)
    (tmp_path / "mine.safetensors").touch()
    for step in range(1, 8):
        checkpoints.add(step, min(step, 2), lambda file: file.touch())
    assert sorted(file.stem for file in tmp_path.iterdir()) == [*(f"{step:07}" for step in kept), "mine"]
    assert bool(checkpoints.warnings) == (room < 4)


def test_held_out_pairs_are_never_trained_on_and_are_shown_beside_the_base(mini, server, tmp_path, monkeypatch):
    examples, seen, real = examples_of(read_triplets(write_flips(tmp_path / "data")), "both"), set(), Learner.step
    monkeypatch.setattr(Learner, "step", lambda self, t, c: (seen.add(t[0].sum().item()), real(self, t, c)))

    def trained(name, steps, told=None):
        tell = [] if told is None else told
        files = tmp_path / name, tmp_path / f"{name}.safetensors", pipeline.NO_TEXTS
        return train(mini, examples, replace(SMALL, steps=steps), *files, tell.append)

    result = trained("work", 6, told := [])
    assert len(seen) == 3 and len(Run(tmp_path / "work").manifest["held_out"]) == 2
    assert list(result.held_out_losses) == list(range(7)) and len(told) == 6 and result.notes[0] in told[-1]
    best = min(range(1, 7), key=result.held_out_losses.get)
    assert {int(file.stem) for file in (tmp_path / "work/checkpoints").iterdir()} == {best, 4, 5, 6}
    assert (
        result.samples.width == 4 * 384
        and Image.open(tmp_path / "work/held_out/0000006.jpg").size == result.samples.size
    )
    trained("resumed", 2)
    assert trained("resumed", 6).held_out_losses == result.held_out_losses

    about = read_metadata(lora := tmp_path / "work.safetensors")
    assert (about["step1x_release"], json.loads(about["step1x_settings"])["rank"]) == ("mini", 2)
    assert float(about["step1x_held_out_loss"]) == pytest.approx(result.held_out_losses[6], rel=1e-5)
    workflow = tmp_path / "work.workflow.json"
    assert workflow.read_text() == about["workflow"]
    graph = from_editor_format(workflow, server.request("GET", "/object_info").json())
    inputs = {name: value for each in graph.values() for name, value in each["inputs"].items()}
    wanted = {"release": "mini", "lora_name": lora.name, "size": 64, "preamble": "Edit:"}
    assert wanted.items() <= inputs.items() and inputs["instruction"] == json.loads(about["step1x_instructions"])[0]
    assert load_lora(mini[0], lora)[1] == []
    safetensors.torch.save_file(result.lora, tmp_path / "other.safetensors", about | {"step1x_release": "v1.0"})
    assert "was trained on v1.0" in load_lora(mini[0], tmp_path / "other.safetensors")[1][0]


def test_the_export_changes_diffusers_own_blocks_as_the_lora_changes_ours(step1x, model_for, tmp_path):
    from diffusers import FluxTransformer2DModel

    from support.layouts import dit_to_diffusers

    model, weights = model_for("v1.1"), {key: each.float() for key, each in parity.weights("v1p1").items()}
    learner = Learner(model, SMALL)
    with torch.inference_mode(False), torch.no_grad():
        for name, tensor in learner.trained.items():
            tensor.copy_(0.2 * parity.draw(name, tensor.shape))
    learner.save_lora(lora := tmp_path / "ours.safetensors")
    step1x("export-lora", lora, "-o", exported := tmp_path / "theirs.safetensors")
    tuned, warnings = load_lora(model, lora)
    for key in (key.removeprefix("diffusion_model.") for key in tuned.patches):
        up, down = tuned.patches[f"diffusion_model.{key}"][0][1].weights[:2]
        weights[key] = weights[key] + SMALL.alpha / SMALL.rank * up.float() @ down.float()

    dit = model.model.diffusion_model
    with torch.inference_mode(False):
        sizes = {"num_layers": len(dit.double_blocks), "num_single_layers": len(dit.single_blocks)}
        flux = FluxTransformer2DModel(
            attention_head_dim=dit.hidden_size // dit.num_heads, num_attention_heads=dit.num_heads, **sizes
        )
        flux.load_state_dict(
            {k: v for k, v in dit_to_diffusers(parity.weights("v1p1")).items() if "transformer_blocks" in k},
            strict=False,
        )
        flux.load_lora_adapter(safetensors.torch.load_file(exported), prefix="transformer")
        flux.fuse_lora()
        flux.unload_lora()
    wanted = {key: each for key, each in dit_to_diffusers(weights).items() if "transformer_blocks" in key}
    assert wanted.keys() == {key for key in flux.state_dict() if "transformer_blocks" in key}
    assert max(parity.error(flux.state_dict()[key], each) for key, each in wanted.items()) < 1e-3
    assert warnings == load_lora(model, exported)[1] == []
    assert "cannot be exported" in step1x("export-lora", exported, "-o", tmp_path / "again.safetensors", status=1)
    assert "already exists" in step1x("export-lora", lora, "-o", exported, status=1)
