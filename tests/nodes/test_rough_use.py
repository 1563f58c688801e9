"""Rough use: cancelling, running out of memory, switching models, and values that a stranger's workflow may hold."""

import errno
import json
import pickle
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import comfy.model_management
import comfy.ops
import psutil
import pytest
import safetensors.torch
import torch

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.encoder import cache as encoder_cache
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.scoring.metrics.embeddings import Clip
from step1x_edit.nodes import NODES
from step1x_edit.workbench.client.graphs import Models, node
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.training.triplets.reading import read_triplets
from support import layouts, parity, pipeline
from support.graphs import in_stages, latent_of, mini_graph, pictures_of
from support.photos import photo


def forget(server):
    """ComfyUI empties its cache after the next job."""
    server.request("POST", "/free", json={"unload_models": True, "free_memory": True})
    server.run({"1": node("PreviewAny", source="")})


def edited(server, graph):
    return pictures_of(server, server.run(graph))[0].tobytes()


@pytest.mark.sweep
@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_cancel_at_each_node_and_run_again(server, precision):
    graph = mini_graph(server, photo(size=(96, 64)), size=64, steps=8, cfg=3.0, speed="fast")
    graph["model"]["inputs"]["precision"] = precision
    wanted = edited(server, graph)
    graph["wait"] = node("Step1XSampler", **graph["sampler"]["inputs"] | {"steps": 1000, "latent": ["again", 0]})
    graph["again"] = node("VAEEncode", pixels=["decode", 0], vae=["vae", 0])  # so that no Cancel comes too late
    slow = graph | {"result": node("PreviewAny", source=["wait", 0])}
    stages = ("model", "encoder", "encode", "connector", "sampler", "decode")
    for stage in stages if precision == "auto" else ("model", "sampler"):  # the others do not use the model's weights
        forget(server)

        def cancel(kind, data, stage=stage):
            if kind == "executing" and data["node"] == stage:
                server.cancel(data["prompt_id"])

        with pytest.raises(Step1XError, match="cancelled"):
            server.run(slow, cancel)
        assert edited(server, graph) == wanted, stage


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("fault", "speed"), [(comfy.model_management.InterruptProcessingException, "exact"), (MemoryError, "fast")]
)
def test_a_fault_inside_any_layer_leaves_nothing_behind(mini, monkeypatch, fault, speed):
    count, failing_at = 0, None

    def every_op():
        nonlocal count
        count += 1
        if count == failing_at:
            raise fault

    def edit():
        nonlocal count
        count = 0
        encoder_cache._recent.clear()
        return pipeline.edited(mini, pipeline.noise_pictures(), "make the red things blue", 64, steps=8, speed=speed)

    monkeypatch.setattr(comfy.ops, "run_every_op", every_op)
    wanted, total = edit(), count
    for place in (1, 5, 12, *range(25, total, total // 6), total):
        failing_at = place
        with pytest.raises(fault):
            edit()
        failing_at = None
        assert torch.equal(edit(), wanted), place


@contextmanager
def with_little_memory(server):
    port = server.url.rpartition(":")[2]
    (process,) = (child for child in psutil.Process().children() if port in child.cmdline())
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**30, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


@pytest.mark.sweep
@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's memory")
def test_running_out_of_memory_is_explained_and_the_next_edit_is_unharmed(server):
    graph = mini_graph(server, photo(size=(64, 64)), size=64, steps=1)
    wanted, large = edited(server, graph), mini_graph(server, photo(size=(2000, 2000)), size=64, steps=1)
    large["sampler"]["inputs"]["tries"] = 64
    with with_little_memory(server), pytest.raises(Step1XError, match=r"Step1XDecode ran out of memory.*--size"):
        server.run(large)
    assert edited(server, graph) == wanted


def test_a_full_disk_is_named_and_the_old_file_is_kept(step1x, tmp_path, monkeypatch):
    photo(size=(64, 64)).save(source := tmp_path / "a.png")
    (output := tmp_path / "out.png").write_bytes(b"mine")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    said = step1x("restore", source, source, "-o", output, status=1)
    assert f"No space left on device: {str(output)!r}. Free some space" in said
    assert output.read_bytes() == b"mine" and sorted(tmp_path.iterdir()) == [source, output]


@pytest.mark.sweep
def test_switching_release_precision_and_lora_leaves_no_trace(server, models, model_for):
    layouts.save(pipeline.lora_for(model_for("v1.1"), ["single_blocks.0.linear2"]), models / "loras" / "s.safetensors")
    plain, image = (
        Models("v1p1.safetensors", "qwen.safetensors", "ae.safetensors"),
        server.upload(to_png(photo(size=(64, 64)))),
    )
    tuned = replace(plain, loras=("s.safetensors",))
    choices = [plain, tuned, replace(tuned, precision="fp8"), replace(plain, precision="fp8")]
    choices += [replace(plain, model=name) for name in ("v1p2.safetensors", "v1p0.safetensors")]
    settings = EditOptions(steps=1, size=64, restore="off", preamble=parity.preamble("v1.1"))

    def in_turn(order):
        forget(server)
        graphs = {each: in_stages(each, image, "Remove the cup.", settings, save_latent=True) for each in order}
        return {each: latent_of(server, graph).numpy().tobytes() for each, graph in graphs.items()}

    first = in_turn(choices)
    assert len({*first.values()}) == len(choices) and in_turn(choices[::-1]) == first


@pytest.mark.parametrize("kind", NODES, ids=lambda kind: kind.__name__)
def test_every_number_and_choice_is_held_to_its_limits_before_any_work(kind):
    for spec in kind.define_schema().inputs:
        if spec.io_type in ("INT", "FLOAT"):
            values = [spec.min - 1, spec.max + 1, float("nan"), "3", None, *[0.5] * (spec.io_type == "INT")]
        else:
            values = [7, None] * (spec.io_type in ("STRING", "COMBO"))
            values += ["../other"] * (spec.io_type == "COMBO" and spec.default is not None)
            values = values or ["false"]
        for value in values:
            with pytest.raises(Step1XError, match=f"^{spec.id} is "):
                kind.execute(**{spec.id: [value] if kind.define_schema().is_input_list else value})


def test_a_linked_value_is_checked_in_a_graph(server):
    graph = mini_graph(server, photo(size=(64, 64))) | {"huge": node("PrimitiveInt", value=10**6)}
    graph["encode"]["inputs"]["size"] = ["huge", 0]
    with pytest.raises(Step1XError, match=r"size is 1000000\. Give it a whole number from 64 to 2048"):
        server.run(graph)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image": {"width": 6000, "height": 6000}, "sampler": {"tries": 64}}, "64 results of 36 megapixels"),
        ({"empty": {"batch_size": 300}, "sampler": {"latent": ["empty", 0]}}, "a batch of 300 at 64 x 64"),
        ({"empty": {"width": 8192, "height": 4096}, "sampler": {"latent": ["empty", 0]}}, "at 8192 x 4096"),
        ({"empty": {"width": 512}, "decode": {"latent": ["empty", 0]}}, "512 x 64, which is another shape"),
        ({"encode": {"preamble": "1" * 20_000}}, r"The preamble takes 20,0\d\d tokens"),
        ({"image": {"width": 2000, "height": 2000}, "encode": {"image": ["paired", 0]}}, "limit of 500 megapixels"),
    ],
)
def test_sizes_and_counts_that_multiply_are_refused(server, changes, message):
    graph = mini_graph(server, photo(size=(64, 64)), size=64, steps=1) | {
        "image": node("EmptyImage", width=64, height=64, batch_size=1, color=0),
        "empty": node("EmptySD3LatentImage", width=64, height=64, batch_size=1),
        "paired": node("Step1XPairInstructions", images=["image", 0], instructions="add fog\n" * 200),
    }
    for key, inputs in changes.items():
        graph[key]["inputs"] |= inputs
    with pytest.raises(Step1XError, match=message):
        server.run(graph)


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


@pytest.mark.parametrize(
    ("part", "folder"), [("model", "diffusion_models"), ("encoder", "text_encoders"), ("vae", "vae")]
)
def test_a_loader_opens_no_pickle_and_nothing_outside_its_folder(server, models, tmp_path, part, folder):
    files = [models / folder / name for name in ("trap.ckpt", "trap.pt", "trap.safetensors")]
    try:
        for file in files:
            file.write_bytes(pickle.dumps(Trap(tmp_path / "opened")))
        for name in (
            *(file.name for file in files),
            str(PACK / "engine/miniature/mini.safetensors"),
            "../vae/ae.safetensors",
        ):
            graph = mini_graph(server, photo(size=(64, 64)))
            graph["name"] = node("ComfySwitchNode", switch=True, on_true=name, on_false=name)
            graph[part]["inputs"][f"{part}_name"] = ["name", 0]
            with pytest.raises(Step1XError, match=r"is a pickle or zip file|There is no"):
                server.run(graph)
    finally:
        for file in files:
            file.unlink()
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("named_in", ["config.json", "model.safetensors.index.json"])
def test_a_transformers_folder_cannot_point_at_a_pickle(small_clip, tmp_path, named_in):
    folder = shutil.copytree(small_clip, tmp_path / "clip")
    torch.save(weights := safetensors.torch.load_file(folder / "model.safetensors"), folder / "adapter_model.bin")
    (folder / "model.safetensors").unlink()
    config = json.loads((folder / "config.json").read_bytes()) | {"transformers_weights": "adapter_model.bin"}
    index = {"metadata": {}, "weight_map": dict.fromkeys(weights, "adapter_model.bin")}
    (folder / named_in).write_text(json.dumps(config if named_in == "config.json" else index))
    with pytest.raises(Step1XError, match=r"its weights are in adapter_model\.bin"):
        Clip(folder)


@pytest.mark.parametrize("name", ["metadata.json", "data/train.parquet"])
def test_a_strangers_dataset_cannot_link_to_a_list_outside(tmp_path, name):
    (tmp_path / "set" / "data").mkdir(parents=True)
    (tmp_path / "private").write_text('{"key": "secret"}')
    (tmp_path / "set" / name).symlink_to(tmp_path / "private")
    with pytest.raises(Step1XError, match="is a link that leads outside"):
        next(read_triplets(tmp_path / "set", confined=True))
