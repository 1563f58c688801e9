"""Training a LoRA: the gradients are right, each target meets its own source, and the miniature learns a new edit."""

import json
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import comfy.model_management
import comfy.sd
import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.notices import text_of
from step1x_edit.engine.dit.conditioning import reference_of
from step1x_edit.engine.imaging.tensors import to_picture, to_tensor
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.pipeline.latents import encode_pictures
from step1x_edit.model_loaders.checkpoint import read_metadata
from step1x_edit.model_loaders.dit import build_model, load_model
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.training.lora import learner as learner_module
from step1x_edit.workbench.training.lora.adapters import new_adapters, tensors_of
from step1x_edit.workbench.training.lora.examples import batches, examples_of
from step1x_edit.workbench.training.lora.learner import Learner, learning
from step1x_edit.workbench.training.lora.loop import train
from step1x_edit.workbench.training.lora.objective import draw_noise, velocity
from step1x_edit.workbench.training.lora.settings import TrainSettings
from step1x_edit.workbench.training.triplets.reading import read_triplets
from step1x_edit.workbench.training.triplets.tone_effects import EFFECTS
from support import parity, pipeline
from support.background import Background
from support.graphs import from_editor_format, input_folder
from support.notices import heard
from support.photos import photo, psnr
from support.published import picture, save, write_flips
from support.tools import from_tools

generate = from_tools("miniature.pictures").generate
SMALL = TrainSettings(steps=4, rank=2, alpha=3.0, learning_rate=1e-2, size=64, batch_size=2, sample_every=0)


def parity_inputs(model, clip, vae, name):
    case = parity.CASES[name]
    edit = parity.encoded(model, clip, case, pipeline.NO_TEXTS)
    positive, _, latent = connect(model, edit, vae)
    return positive, torch.randn(latent.shape, generator=torch.Generator().manual_seed(case["seed"]))


@pytest.mark.parametrize("name", ["v1p0_plain", "v1p1_quoted", "v1p2_quoted"])
def test_training_sees_the_publishers_own_velocity(model_for, clip, vae, name):
    """So its position ids and its time are each release's own."""
    model = model_for(parity.CASES[name]["version"])
    positive, noise = parity_inputs(model, clip, vae, name)
    learner = Learner(model, SMALL)
    learner.make_room()
    with learning():
        found = velocity(learner.model, noise.clone(), torch.ones(1), [positive])
    assert found.requires_grad
    assert parity.error(found.detach(), parity.expected(parity.CASES[name])["velocity_positive"]) <= parity.TOLERANCE


@pytest.mark.parametrize("precision", ["fp32", "fp8", "int8"])
def test_gradients_through_an_offloaded_base_are_those_of_plain_autograd(mini, precision):
    model = load_model(PACK / "engine" / "miniature" / "mini.safetensors", precision)
    edit = pipeline.encode(model, mini[1], to_tensor(photo(size=(64, 64)))[None])
    positive, _, latent = connect(model, edit, mini[2])
    learner = Learner(model, SMALL)
    learner.make_room()
    learner.model.partially_unload(learner.model.offload_device, model.model_size() // 2)

    def gradients(patcher):
        x, sigma = torch.randn(latent.shape, generator=torch.Generator().manual_seed(1)), torch.tensor([0.6])
        return torch.autograd.grad(velocity(patcher, x, sigma, [positive]).square().mean(), [*learner.trained.values()])

    with learning():
        for index, tensor in enumerate(learner.trained.values()):
            tensor.data = 0.2 * parity.draw(str(index), tensor.shape).float()
        ours = gradients(learner.model)
        weights = {key: each.dequantize().clone() for key, each in model.model.diffusion_model.named_parameters()}
        plain = build_model(weights | {"step1x_miniature_version": torch.ones(1)}, "plain", "fp32")
        plain.model.requires_grad_(False)
        for name, layer in plain.model.diffusion_model.named_modules():
            up, down = (
                learner.trained.get(f"lora_unet_{name.replace('.', '_')}.lora_{part}.weight") for part in ("up", "down")
            )
            if up is not None:
                layer.register_forward_hook(lambda _, x, y, up=up, down=down: y + 1.5 * x[0] @ down.T @ up.T)
        with torch.autograd.graph.saved_tensors_hooks(torch.clone, lambda saved: saved):
            wanted = gradients(plain)
    assert parity.error(*(torch.cat([each.flatten() for each in found]) for found in (ours, wanted))) < 1e-4


def test_a_compute_dtype_of_fp16_scales_the_gradients(mini):
    model = mini[0].clone()
    model.set_model_compute_dtype(torch.float16)
    assert Learner(model, SMALL).scaler.is_enabled() and not Learner(mini[0], SMALL).scaler.is_enabled()


def test_the_full_model_gets_the_publishers_304_layers_and_names():
    with torch.device("meta"):
        dit = build_model(parity.manifest("v1p1"), "v1p1").model.diffusion_model
    tensors = tensors_of(new_adapters(dit, 1, 32, 0, torch.device("cpu")))
    assert len(tensors) == 3 * 304 and tensors["lora_unet_single_blocks_37_modulation_lin.alpha"] == 32
    assert tensors["lora_unet_double_blocks_0_img_attn_qkv.lora_up.weight"].shape == (9216, 1)


def trained(parts, tmp_path, settings=SMALL, name="work"):
    examples = examples_of(read_triplets(tmp_path / "data"), "both")
    return train(parts, examples, settings, tmp_path / name, tmp_path / f"{name}.safetensors", pipeline.NO_TEXTS)


def test_each_target_meets_its_own_source_and_instruction(mini, tmp_path, monkeypatch):
    examples = examples_of(read_triplets(write_flips(tmp_path / "data")), "both")
    known = []
    for example in examples:
        source, target = (to_tensor(each)[None] for each in example.pictures(64))
        states = connect(mini[0], pipeline.encode(*mini[:2], source, example.instruction), mini[2])[0][0][0]
        known.append([encode_pictures(mini[2], source), encode_pictures(mini[2], target), states])
    seen, real = [], learner_module.flow_loss

    def spy(model, targets, conds, generator):
        for target, cond in zip(targets, conds, strict=True):
            given = reference_of(cond), target, cond[0][0]
            fits = [
                [a.shape == b.shape and parity.error(a, b) < 2e-3 for a, b in zip(given, own, strict=True)]
                for own in known
            ]
            seen.append(fits.index([True] * 3))
        return real(model, targets, conds, generator)

    monkeypatch.setattr(learner_module, "flow_loss", spy)
    trained(mini, tmp_path, replace(SMALL, steps=3))
    assert sorted(seen) == list(range(5))
    assert all(len({each.shape for each in batch}) == 1 for batch in islice(batches(examples, 2, 0), 9))


def test_a_batch_is_its_pictures_one_by_one(model_for, clip, vae):
    model, pictures = model_for("v1.1"), pipeline.noise_pictures(2, 32, 32)
    conds = [
        connect(model, pipeline.encode(model, clip, pictures[n : n + 1], "word " * (1 + 9 * n)), vae)[0]
        for n in range(2)
    ]
    learner, x, sigma = Learner(model, SMALL), torch.randn(2, 16, 8, 8), torch.tensor([0.3, 0.9])
    learner.make_room()
    alone = [velocity(learner.model, x[n : n + 1], sigma[n : n + 1], conds[n : n + 1]) for n in range(2)]
    assert parity.error(velocity(learner.model, x, sigma, conds), torch.cat(alone)) < 1e-5


@pytest.mark.sweep
def test_v1_2_trains_in_bf16_and_leaves_the_base_as_it_was(models, clip, vae, tmp_path, monkeypatch):
    model = load_model(models / "diffusion_models" / "v1p2.safetensors", "bf16")
    monkeypatch.setattr(
        "step1x_edit.workbench.training.lora.session.Session.samples", lambda _: Image.new("RGB", (8, 8))
    )
    write_flips(tmp_path / "data", [(64, 64)] * 2)
    edit = pipeline.encode(model, clip, pipeline.noise_pictures())
    before = pipeline.sampled(model, edit, vae)
    result = trained((model, clip, vae), tmp_path, replace(SMALL, steps=2, preamble="Edit:"))
    assert np.isfinite(result.losses).all() and all(tensor.any() for tensor in result.lora.values())
    tuned = comfy.sd.load_lora_for_models(model, None, result.lora, 1, 0)[0]
    assert len(tuned.patches) == len(result.lora) // 3
    assert pipeline.sampled(model, edit, vae).equal(before)


def test_a_cancelled_training_resumes_to_the_same_lora_and_encodes_once(mini, tmp_path, monkeypatch):
    write_flips(tmp_path / "data")
    unbroken, real = trained(mini, tmp_path, name="unbroken"), Learner.step

    def step(self, *arguments):
        if len(self.losses) == 3:
            comfy.model_management.interrupt_current_processing()
        real(self, *arguments)

    with monkeypatch.context() as patched:
        patched.setattr(Learner, "step", step)
        with pytest.raises(comfy.model_management.InterruptProcessingException):
            trained(mini, tmp_path)
    assert not comfy.model_management.in_training and not (tmp_path / "work.safetensors").exists()
    with pytest.raises(Step1XError, match="rank was 2 and is now 4"):
        trained(mini, tmp_path, replace(SMALL, rank=4))
    with pytest.raises(Step1XError, match="LoRAs on the model was"):
        trained((comfy.sd.load_lora_for_models(mini[0], None, unbroken.lora, 1, 0)[0], *mini[1:]), tmp_path)
    assert not mini[0].object_patches_backup
    cached = {file: file.stat().st_mtime_ns for file in (tmp_path / "work" / "cache").rglob("*.safetensors")}
    resumed = trained(mini, tmp_path)
    assert (resumed.resumed_at, resumed.losses) == (3, unbroken.losses)
    assert all(tensor.equal(unbroken.lora[name]) for name, tensor in resumed.lora.items())
    assert cached == {file: file.stat().st_mtime_ns for file in cached} != {}
    save(picture(7), tmp_path / "data" / "t0.png")
    with pytest.raises(Step1XError, match="dataset was"):
        trained(mini, tmp_path)


def test_a_file_that_windows_holds_open_does_not_end_a_training(mini, tmp_path, monkeypatch):
    write_flips(tmp_path / "data", [(64, 64)])
    held, real = {"loss.csv", "work.safetensors"}, Path.replace

    def replace_unless_held(self, target):
        if target.name in held:
            raise PermissionError(13, "Access is denied")
        return real(self, target)

    monkeypatch.setattr(Path, "replace", replace_unless_held)
    with pytest.raises(Step1XError, match=r"work\.safetensors is in use"):
        trained(mini, tmp_path)
    held.remove("work.safetensors")
    result, warnings, _ = heard(trained, mini, tmp_path)
    (warning,) = warnings
    assert result.resumed_at == SMALL.steps and "training continues" in warning and "loss.csv is in use" in warning


def test_bad_rows_are_all_reported_before_anything_starts(step1x, tmp_path, monkeypatch):
    monkeypatch.setenv("COMFYUI_PATH", str(tmp_path))  # starting a server would fail in another way
    folder = write_flips(tmp_path / "data")
    (folder / "s0.png").unlink()
    (folder / "t1.png").write_bytes(b"no picture")
    save(picture(0, (64, 96)), folder / "t2.png")
    (folder / "metadata.json").write_text(
        (folder / "metadata.json").read_text().replace('"flip \\"it\\" \\"it\\" \\"it\\""', '""')
    )
    lines = step1x("train", folder, "--model", "mini", "-o", tmp_path / "a.safetensors", status=1).splitlines()[-5:]
    wanted = [
        "4 rows cannot be used",
        "row 1 (t0.png): Cannot read",
        "(t1.png): Cannot read its target",
        "do not match",
        "no instruction",
    ]
    assert [part in line for part, line in zip(wanted, lines, strict=True)] == [True] * 5
    (tmp_path / "a.safetensors").touch()
    (tmp_path / "a.training").mkdir()
    assert "already exists" in step1x("train", folder, "-o", tmp_path / "a.safetensors", status=1)


def test_bad_rows_are_reported_in_chinese_too_and_only_the_first_twenty(tmp_path):
    (tmp_path / "rows.csv").write_text("source,target\n" + "a.png,b.png\n" * 23)
    with pytest.raises(Step1XError, match=r"\n\.\.\.and 3 more\.$") as caught:
        examples_of(read_triplets(tmp_path / "rows.csv"), "en")
    head, *rows, _ = text_of(caught.value, "zh").splitlines()
    assert head.startswith("有 23 行") and ["它没有 instruction" in row for row in rows] == [True] * 20


@pytest.mark.sweep
def test_the_workflow_trains_and_stays_inside_comfyuis_folders(server, tmp_path):
    folder = write_flips(input_folder(server) / "my_dataset")
    graph = from_editor_format(
        PACK / "workflows" / "step1x_train_lora.json", server.request("GET", "/object_info").json()
    )
    for each in graph.values():
        each["inputs"] |= {"release": "mini"} if "release" in each["inputs"] else {}
    (key,) = (key for key, each in graph.items() if each["class_type"] == "Step1XTrainLoRA")
    graph[key]["inputs"] |= {"dataset": folder.name, "name": "my_edit", "steps": 2, "rank": 2, "size": 64}
    result = server.run(graph)
    assert (
        len(result.gathered("images")) == 2
        and server.choices("LoraLoaderModelOnly", "lora_name").count("my_edit.safetensors") == 1
    )
    assert not [name for name in server.choices("LoraLoaderModelOnly", "lora_name") if "training" in name]
    graph["use"] = node(
        "LoraLoaderModelOnly", model=graph[key]["inputs"]["model"], lora_name="my_edit.safetensors", strength_model=1
    )
    logged_before = server.log.stat().st_size
    server.run(graph | {"shown": node("PreviewAny", source=["use", 0])})
    assert b"lora key not loaded" not in server.log.read_bytes()[logged_before:]
    save(picture(0), tmp_path / "private.png")
    for changes, message in (
        ({"name": "../up"}, "cannot be a file's"),
        ({"dataset": str(tmp_path)}, "refused the workflow"),
    ):
        with pytest.raises(Step1XError, match=message):
            server.run(graph | {key: node("Step1XTrainLoRA", **graph[key]["inputs"] | changes)})
    outside = {
        "t0.png": {"ref_image_path": str(tmp_path / "private.png"), "caption": "x"},
        "../x.png": {"ref_image_path": "s0.png", "caption": "x"},
    }
    (folder / "metadata.json").write_text(json.dumps(outside))
    with pytest.raises(Step1XError, match=r"source is outside(.|\n)*target is outside"):
        server.run(graph)
    (server.log.parent / "output" / "loras" / "my_edit.safetensors").unlink()
    shutil.rmtree(folder)


@pytest.mark.sweep
def test_the_whole_loop_teaches_the_miniature_a_new_edit_despite_a_kill(step1x, mini, tmp_path):
    random, effect = np.random.RandomState(1), EFFECTS["cyanotype"]
    for number in range(24):
        save(to_picture(generate(random)), tmp_path / "photos" / f"{number}.png")
    step1x("dataset", "make", "tone", tmp_path / "photos", "--effect", "cyanotype", "-o", tmp_path / "made")
    for number, row in enumerate(read_triplets(tmp_path / "made")):  # as ai-toolkit keeps its pairs
        for role, name in (("source", "control"), ("target", "images")):
            save(row.photo(role).seen(), tmp_path / "pairs" / name / f"{number}.png")
        text = row.fields["instruction_cn" if number % 2 else "instruction"]
        (tmp_path / "pairs" / "images" / f"{number}.txt").write_text(text, encoding="utf-8")
    step1x("dataset", "make", "pairs", tmp_path / "pairs", "--category", "tone", "-o", tmp_path / "set")
    assert step1x("dataset", "filter", tmp_path / "set", "--json")["categories"]["tone"]["kept"] >= 20
    lora = tmp_path / "cyanotype.safetensors"
    command = ["train", tmp_path / "set", "--model", "mini", "-o", lora, "--steps", "150", "--save-every", "20"]
    killed = Background(command, tmp_path / "cyanotype.training")
    killed.wait_for((killed.folder / "loss.csv").exists)
    for process in (*killed.servers(), killed.process):
        process.kill()
    killed.process.wait()
    assert not lora.exists()
    step1x(*command)
    assert len((killed.folder / "loss.csv").read_bytes().splitlines()) == 151
    about = read_metadata(lora)
    assert {int(file.stem) for file in killed.folder.glob("samples/*.jpg")} == {100, int(about["step1x_steps"])}
    assert float(about["step1x_held_out_loss"]) < float(about["step1x_held_out_loss_of_base"]) / 2
    assert (killed.folder / "held_out" / "0000140.jpg").is_file() and lora.with_suffix(".workflow.json").is_file()

    tuned = comfy.sd.load_lora_for_models(mini[0], None, safetensors.torch.load_file(lora), 1, 0)[0]
    for name, text in (("chelsea", effect.instruction), ("astronaut", effect.instruction_cn)):
        unseen = to_tensor(photo(name, (192, 192)))
        wanted = effect.apply(unseen.numpy(), random)
        before, after = (
            psnr(pipeline.edited((model, *mini[1:]), unseen[None], text, 192, steps=8, cfg=1.0)[0], wanted, 1)
            for model in (mini[0], tuned)
        )
        assert after >= max(before, psnr(unseen, wanted, 1)) + 6


@pytest.mark.parametrize(("side", "median"), [(32, 0.622), (128, 0.760)])
def test_training_noise_levels_are_shifted_for_the_size_as_the_samplers_are(side, median):
    """Unshifted, half of them would lie under 0.5. The sampler's shift is e^0.5 for 256 tokens and e^1.15 for 4,096."""
    generator, target = torch.Generator().manual_seed(0), torch.empty(1, 1, side, side)
    levels = torch.cat([draw_noise(target, generator)[0] for _ in range(1000)])
    assert levels.median().item() == pytest.approx(median, abs=0.03)
