"""Knowing whether a LoRA is good: held-out pairs, checkpoints, and what its file can be used with."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import comfy.sd
import pytest
import safetensors.torch
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.notices import text_of
from step1x_edit.engine.common.version import VERSION
from step1x_edit.model_loaders import marks
from step1x_edit.model_loaders.checkpoint import read_metadata
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.lora.apply import load_lora
from step1x_edit.workbench.client.graphs import Models, model_nodes, node
from step1x_edit.workbench.runs.folder import Run
from step1x_edit.workbench.training.lora.checkpoints import Checkpoints
from step1x_edit.workbench.training.lora.examples import Example, examples_of
from step1x_edit.workbench.training.lora.held_out import hold_out, warning_about
from step1x_edit.workbench.training.lora.learner import Learner
from step1x_edit.workbench.training.lora.loop import train
from step1x_edit.workbench.training.lora.previews import Previews
from step1x_edit.workbench.training.lora.settings import TrainSettings
from step1x_edit.workbench.training.triplets.reading import read_triplets
from support import parity, pipeline
from support.graphs import from_editor_format, input_folder
from support.miniature import MODEL_FILE
from support.notices import heard
from support.photos import psnr
from support.published import picture, save, write_flips

pytestmark = pytest.mark.sweep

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


# The miniature's held-out loss while it learned a cyanotype look, from 24 images and from 6. Both go on improving.
MEASURED = [
    [1797, 955, 224, 181, 162, 151, 174, 153, 179, 142, 128, 174, 110, 110, 113, 115, 173, 108, 88, 93, 86],
    [2676, 411, 248, 175, 247, 186, 206, 168, 159, 190, 178, 165, 175, 154, 158, 106, 147, 132, 164, 179, 144],
]


def said_about(losses):
    return warning_about({100 * index: loss for index, loss in enumerate(losses)})


@pytest.mark.parametrize("losses", [*MEASURED, [9, 4, 4.02, 4.05, 4.08, 4.1, 4.12], [9, 5, 4, 4, 4, 4, 4, 8]])
def test_noise_is_never_called_overfitting(losses):
    assert not [count for count in range(2, len(losses) + 1) if said_about(losses[:count])]


@pytest.mark.parametrize(
    ("losses", "words"),
    [
        ([9, 5, 4, 4.1, 4.3, 4.6, 4.8, 5], "lowest at step 200, and is 25% higher at step 700"),
        ([*MEASURED[0], 110, 105, 150, 140, 190, 170], "lowest at step 2000"),
        ([3, 4, 5], "not done better than the base model"),
    ],
)
def test_a_lasting_rise_is_warned_of(losses, words):
    assert words in str(said_about(losses))


@pytest.mark.parametrize("checkpoints_gb", [4, 0])
def test_the_best_step_is_saved_and_named_also_after_resuming(mini, tmp_path, monkeypatch, checkpoints_gb):
    examples, losses = examples_of(read_triplets(write_flips(tmp_path / "data")), "both"), [9, 5, 2, 3, 4, 3]
    monkeypatch.setattr(Previews, "loss_on", lambda self, _: losses[len(self.learner.losses)])
    lora = tmp_path / "a.safetensors"

    def trained(steps):
        settings = replace(SMALL, steps=steps, checkpoints_gb=checkpoints_gb)
        return heard(train, mini, examples, settings, tmp_path / "work", lora, pipeline.NO_TEXTS)

    best = trained(2)[0]
    for steps in (4, 5):
        (result, _, notes), about = trained(steps), read_metadata(lora)
        for tensors in (result.lora, safetensors.torch.load_file(lora)):
            assert all(tensors[name].equal(tensor) for name, tensor in best.lora.items())
        assert (about["step1x_steps"], about["step1x_held_out_loss"]) == ("2", "2")
        assert "saved LoRA is that of step 2" in " ".join(notes) and len(result.losses) == steps
        assert psnr(result.samples, best.samples) > 40
    shutil.rmtree(tmp_path / "work" / "checkpoints")
    assert "step 2 was better, but its checkpoint is gone" in " ".join(trained(5)[1])
    assert read_metadata(lora)["step1x_steps"] == "5"


def test_a_lora_that_was_moved_away_is_written_again(server, step1x, tmp_path):
    folder = write_flips(input_folder(server) / "moved", [(64, 64)] * 2)
    graph, wires = model_nodes(Models("mini", "mini", "mini"))
    wires |= {"dataset": "moved", "name": "moved"}
    graph["train"] = node("Step1XTrainLoRA", **wires, **asdict(replace(SMALL, steps=1, hold_out=0.0)))
    lora = server.log.parent / "output" / "loras" / "moved.safetensors"
    for _ in range(2):
        server.run(graph)
        written = lora.stat().st_mtime_ns
        server.run(graph)
        assert lora.stat().st_mtime_ns == written  # nothing has changed, so the node does not run
        lora.unlink()
    command = ["train", "moved", "-o", tmp_path / lora.name, "--model", "mini", "--server", server.url, "--steps", 1]
    command += ["--rank", 2, "--size", 64, "--sample-every", 0]
    shutil.rmtree(server.log.parent / "output" / "step1x_training" / "moved.training")
    for _ in range(2):
        step1x(*command)
        assert read_metadata(tmp_path / lora.name)["step1x_steps"] == "1"
        for file in (lora, tmp_path / lora.name):
            file.unlink()
    step1x(*command)
    save(picture(7, (64, 64)), folder / "t0.png")
    assert "dataset was" in step1x(*command, status=1)
    lora.unlink()
    shutil.rmtree(folder)


def test_a_training_does_not_resume_on_files_that_were_replaced(mini, tmp_path):
    examples = examples_of(read_triplets(write_flips(tmp_path / "data", [(64, 64)])), "both")
    file, settings = Path(shutil.copy(MODEL_FILE, tmp_path / "base.safetensors")), replace(SMALL, steps=1)

    def trained(name, lora=None):
        model = comfy.sd.load_lora_for_models(load_model(file), None, lora, 1, 0)[0] if lora else load_model(file)
        files = tmp_path / name, tmp_path / f"{name}.safetensors", pipeline.NO_TEXTS
        return train((model, *mini[1:]), examples, settings, *files)

    lora = trained("plain").lora
    trained("on a lora", lora)
    assert trained("on a lora", lora).resumed_at == 1
    with pytest.raises(Step1XError, match="weights of the LoRAs on the model was"):
        trained("on a lora", {name: tensor * (2 if tensor.ndim else 1) for name, tensor in lora.items()})
    weights = safetensors.torch.load_file(MODEL_FILE)
    merged = {name: tensor * 2 if "attn.qkv.weight" in name else tensor for name, tensor in weights.items()}
    safetensors.torch.save_file(merged, tmp_path / "new", read_metadata(MODEL_FILE))
    (tmp_path / "new").replace(file)
    with pytest.raises(Step1XError, match=r"model file base\.safetensors was"):
        trained("plain")


@pytest.mark.parametrize(("room", "kept"), [(9, [2, 5, 6, 7]), (2, [2, 7]), (1, [2]), (0.5, [2])])
def test_checkpoints_stay_within_their_limit_and_the_best_comes_first(tmp_path, room, kept):
    checkpoints = Checkpoints(tmp_path, room, 2**30)
    (tmp_path / "mine.safetensors").touch()
    for step in range(1, 8):
        checkpoints.add(step, min(step, 2), lambda file: file.touch())
    assert sorted(file.stem for file in tmp_path.iterdir()) == [*(f"{step:07}" for step in kept), "mine"]
    assert bool(checkpoints.shortage) == (room < 4)


def test_held_out_pairs_are_never_trained_on_and_are_shown_beside_the_base(mini, server, tmp_path, monkeypatch):
    examples, seen, real = examples_of(read_triplets(write_flips(tmp_path / "data")), "both"), set(), Learner.step
    monkeypatch.setattr(Learner, "step", lambda self, t, c: (seen.add(t[0].sum().item()), real(self, t, c)))

    def trained(name, steps, told=None):
        tell = [] if told is None else told
        files = tmp_path / name, tmp_path / f"{name}.safetensors", pipeline.NO_TEXTS
        return train(mini, examples, replace(SMALL, steps=steps), *files, tell.append)

    result, _, notes = heard(trained, "work", 6, told := [])
    assert len(seen) == 3 and len(Run(tmp_path / "work").manifest["held_out"]) == 2
    assert list(result.held_out_losses) == list(range(7)) and len(told) == 6
    best = min(range(1, 7), key=result.held_out_losses.get)
    assert f"best step so far is {best}." in str(told[-1]) and f"that of step {best}," in notes[0]
    assert f"目前最好的是第 {best} 步。" in text_of(told[-1], "zh") and "so far" not in " ".join(notes)
    assert {int(file.stem) for file in (tmp_path / "work/checkpoints").iterdir()} == {best, 4, 5, 6}
    assert (
        result.samples.width == 4 * 384
        and Image.open(tmp_path / f"work/held_out/{best:07}.jpg").size == result.samples.size
    )
    with monkeypatch.context() as patched:
        patched.setattr(marks, "VERSION", "0.0.1")
        trained("resumed", 2)
    assert read_metadata(tmp_path / "resumed" / "state.safetensors")["step1x_version"] == "0.0.1"
    assert trained("resumed", 6).held_out_losses == result.held_out_losses

    about = read_metadata(lora := tmp_path / "work.safetensors")
    assert (about["step1x_release"], json.loads(about["step1x_settings"])["rank"]) == ("mini", 2)
    assert about["step1x_version"] == VERSION
    assert float(about["step1x_held_out_loss"]) == pytest.approx(result.held_out_losses[best], rel=1e-5)
    workflow = tmp_path / "work.workflow.json"
    assert workflow.read_text() == about["workflow"]
    graph = from_editor_format(workflow, server.request("GET", "/object_info").json())
    inputs = {name: value for each in graph.values() for name, value in each["inputs"].items()}
    wanted = {"release": "mini", "lora_name": lora.name, "size": 64, "preamble": "Edit:"}
    assert wanted.items() <= inputs.items() and inputs["instruction"] == json.loads(about["step1x_instructions"])[0]
    assert heard(load_lora, mini[0], lora)[1] == []
    safetensors.torch.save_file(result.lora, tmp_path / "other.safetensors", about | {"step1x_release": "v1.0"})
    assert "was trained on v1.0" in heard(load_lora, mini[0], tmp_path / "other.safetensors")[1][0]


def test_the_export_changes_diffusers_own_blocks_as_the_lora_changes_ours(step1x, model_for, tmp_path):
    from diffusers import FluxTransformer2DModel

    from support.layouts import dit_to_diffusers

    model, weights = model_for("v1.1"), {key: each.float() for key, each in parity.weights("v1p1").items()}
    learner = Learner(model, SMALL)
    with torch.inference_mode(False), torch.no_grad():
        for name, tensor in learner.trained.items():
            tensor.copy_(0.2 * parity.draw(name, tensor.shape))
    learner.save_lora(lora := tmp_path / "ours.safetensors", {"step1x_version": "0.0.1"})
    step1x("export-lora", lora, "-o", exported := tmp_path / "theirs.safetensors")
    tuned, warnings, _ = heard(load_lora, model, lora)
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
    assert warnings == heard(load_lora, model, exported)[1] == []
    assert read_metadata(exported)["step1x_version"] == VERSION
    assert "cannot be exported" in step1x("export-lora", exported, "-o", tmp_path / "again.safetensors", status=1)
    assert "already exists" in step1x("export-lora", lora, "-o", exported, status=1)
