"""Finding a release among the user's files, and downloading the rest in 8 bits from a hub on loopback."""

import os
import shutil
from dataclasses import replace
from functools import partial

import pytest
import safetensors.torch
import torch

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.hub import catalogue
from step1x_edit.engine.hub.download import deliver
from step1x_edit.engine.releases import V1_0, V1_1, V1_2
from step1x_edit.model_loaders import marks
from step1x_edit.model_loaders.checkpoint import read_metadata
from step1x_edit.model_loaders.fingerprints import checkpoint_fingerprint, lora_fingerprint
from step1x_edit.model_loaders.quantization.machine import Machine
from step1x_edit.model_loaders.quantization.precision import format_to_download
from step1x_edit.model_loaders.quantization.write_file import quantize_file
from step1x_edit.model_loaders.release import conversion
from step1x_edit.model_loaders.release.fetching import plan_download
from step1x_edit.model_loaders.release.finding import Shelves, find_release
from step1x_edit.workbench.api.models import names_on
from step1x_edit.workbench.api.options import ModelOptions
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import model_folders
from step1x_edit.workbench.client.launch import private_server
from support import parity
from support.hub import DROP, Watching, point_at, running_hub
from support.notices import heard

GB = 2**30
MODEL, ENCODER, VAE = "diffusion_models/v1p1.safetensors", "text_encoders/qwen.safetensors", "vae/ae.safetensors"
PUBLISHED = "step1x-edit-v1p1-official"


@pytest.fixture(scope="module")
def published(models):
    with running_hub() as hub:
        hub.publish_releases(models)
        return hub.repositories


@pytest.fixture
def hub(published, monkeypatch):
    with running_hub() as hub:
        hub.repositories = {name: dict(files) for name, files in published.items()}
        point_at(hub, monkeypatch)
        yield hub


@pytest.fixture
def own(models, tmp_path):
    """Gives the user one of the small checkpoints, under any name."""

    def put(source, name, weight_format=None):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if weight_format:
            quantize_file(models / source, file, weight_format=weight_format)
        elif (models / source).is_dir():
            shutil.copytree(models / source, file, copy_function=os.link)
        else:
            file.hardlink_to(models / source)
        return file

    return put


def shelves(root, *options, **more):
    return Shelves(partial(model_folders, root), *options, **more)


def found(root, release=V1_1, *options, **more):
    files = find_release(release, shelves(root, *options, **more))[0]
    return {part: each.path.relative_to(root).as_posix() for part, each in files.items()}


def fetch(root, release=V1_1, parts=("model",), weight_format="int8", progress=lambda *_: None, **more):
    return deliver(plan_download(release, parts, shelves(root, weight_format, **more)).deliveries, Watching(progress))


def stopping_at(share):
    def progress(name, done, total):
        if done >= share * total:
            raise KeyboardInterrupt

    return progress


def visible(folder):
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("[!.]*") if file.is_file())


def test_the_files_of_qwen_image_and_flux_users_are_found(own, tmp_path):
    own(MODEL, "unet/edit/renamed.safetensors")
    own(ENCODER, "clip/qwen_2.5_vl_7b_fp8_scaled.safetensors", "fp8")
    own(VAE, "vae/FLUX1/ae.safetensors")
    assert found(tmp_path) == {
        "model": "unet/edit/renamed.safetensors",
        "encoder": "clip/qwen_2.5_vl_7b_fp8_scaled.safetensors",
        "vae": "vae/FLUX1/ae.safetensors",
    }
    assert found(tmp_path, V1_0).keys() == {"encoder", "vae"} and found(tmp_path, V1_2).keys() == {"vae"}
    without_fp8, reasons = find_release(V1_1, shelves(tmp_path, holds_fp8=False))
    assert "encoder" not in without_fp8 and "no fp8" in str(reasons[0])


@pytest.mark.parametrize(("weights", "encoders"), [("Step1x-Edit", "MLLM"), ("step-1", "step-1")])
def test_the_older_packs_folders_are_searched(own, tmp_path, weights, encoders):
    own("diffusion_models/v1p0.safetensors", f"{weights}/step1x-edit-i1258.safetensors")
    own(VAE, f"{weights}/vae.safetensors")
    own("diffusers/pipeline-v1p2/text_encoder", f"{encoders}/Qwen2.5-VL-7B-Instruct")
    assert found(tmp_path, V1_0) == {
        "model": f"{weights}/step1x-edit-i1258.safetensors",
        "encoder": f"{encoders}/Qwen2.5-VL-7B-Instruct",
        "vae": f"{weights}/vae.safetensors",
    }


def test_look_alikes_are_not_taken(own, tmp_path):
    own("diffusers/pipeline-v1p2", "diffusers/Step1X-Edit-v1p2")
    own("diffusers/pipeline-v1p2", "diffusers/A-Step1X-Edit-v1p2-preview")
    own(ENCODER, "text_encoders/qwen_2.5_vl_7b_abliterated.safetensors")
    own(VAE, "vae/sd3_vae.safetensors")
    assert found(tmp_path, V1_2) == dict.fromkeys(("model", "encoder", "vae"), "diffusers/Step1X-Edit-v1p2")
    assert found(tmp_path).keys() == {"vae"} and "sd3" not in found(tmp_path)["vae"]


def test_the_file_that_suits_the_precision_is_preferred_and_the_publishers_before_a_renamed_one(own, tmp_path):
    own(MODEL, "diffusion_models/a-fine-tune.safetensors", "fp8")
    own(MODEL, f"diffusion_models/{PUBLISHED}.safetensors")
    own(MODEL, f"diffusion_models/{PUBLISHED}-anime.safetensors", "int8")
    own(MODEL, f"diffusion_models/{PUBLISHED}-int8.safetensors", "int8")
    own(ENCODER, "text_encoders/qwen_2.5_vl_7b.safetensors")
    own(ENCODER, "text_encoders/qwen_2.5_vl_7b_fp8_scaled.safetensors", "fp8")
    for wanted, model, encoder in ((None, "", ""), ("int8", "-int8", "_fp8_scaled"), ("fp8", "", "_fp8_scaled")):
        assert found(tmp_path, V1_1, wanted) == {
            "model": f"diffusion_models/{PUBLISHED}{model}.safetensors",
            "encoder": f"text_encoders/qwen_2.5_vl_7b{encoder}.safetensors",
        }


@pytest.mark.parametrize(
    ("card", "kernels", "precision", "wanted"),
    [
        (8, ("int8",), "auto", "int8"),
        (80, ("int8", "fp8"), "auto", "int8"),
        (8, (), "auto", "fp8"),
        (24, (), "auto", None),
        (None, (), "auto", None),
        (None, (), "int8", "int8"),
        (8, ("int8",), "bf16", None),
    ],
)
def test_the_download_is_in_8_bits_where_the_model_would_be_quantised(card, kernels, precision, wanted):
    assert format_to_download(precision, Machine(card and card * GB, 16 * GB, True, kernels)) == wanted


@pytest.mark.parametrize("weight_format", ["int8", "fp8"])
def test_the_model_is_converted_as_it_arrives_and_the_8_bit_encoder_is_fetched(hub, own, tmp_path, weight_format):
    root, most = tmp_path / "models", []

    def measure(*_):
        most.append(sum(file.stat().st_size for file in root.glob("diffusion_models/**/*") if file.is_file()))

    model, *_ = fetch(root, V1_1, ("model", "encoder", "vae"), weight_format, measure)
    assert visible(root) == [
        f"diffusion_models/{PUBLISHED}-{weight_format}.safetensors",
        "text_encoders/qwen_2.5_vl_7b_fp8_scaled.safetensors",
        "vae/vae.safetensors",
    ]
    assert model.read_bytes() == own(MODEL, "expected.safetensors", weight_format).read_bytes()
    assert max(most) < 1.05 * model.stat().st_size and len(found(root, V1_1, weight_format)) == 3


def test_a_sharded_release_survives_many_cancels_and_keeps_its_own_encoder(hub, models, tmp_path):
    root, pipeline = tmp_path / "models", models / "diffusers/pipeline-v1p2"
    for part, component in (("model", "transformer"), ("encoder", "text_encoder")):
        starts = []
        for share in (0.1, 0.3, 0.34, 0.6, 0.9, 1):
            with pytest.raises(KeyboardInterrupt):
                fetch(root, V1_2, [part], progress=stopping_at(share))
            starts.append(plan_download(V1_2, [part], shelves(root, "int8")).deliveries[0].received)
        assert starts == sorted(starts) and starts[-1] > 0 and part not in found(root, V1_2)
        (file,) = fetch(root, V1_2, [part])
        quantize_file(pipeline, expected := tmp_path / f"{part}.safetensors", component, weight_format="int8")
        ours, theirs = safetensors.torch.load_file(file), safetensors.torch.load_file(expected)
        assert ours.keys() == theirs.keys() and all(torch.equal(ours[key], theirs[key]) for key in ours)
    assert sorted(found(root, V1_2).values()) == visible(root) and found(root) == {}


def test_a_resumed_conversion_fetches_little_twice_even_over_a_dropping_connection(hub, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, progress=stopping_at(0.8))
    size = len(hub.repositories["stepfun-ai/Step1X-Edit"][f"{PUBLISHED}.safetensors"])
    hub.sent = 0
    hub.cut_after = 2**18 + 7
    assert len(fetch(tmp_path)) == 1 and hub.sent < 0.3 * size


@pytest.mark.parametrize("place", [3, 20, 0.4], ids=["length", "header", "tensor"])
def test_damage_is_caught_even_if_it_arrived_before_a_cancel(hub, tmp_path, monkeypatch, place):
    files, name = hub.repositories["stepfun-ai/Step1X-Edit"], f"{PUBLISHED}.safetensors"
    listing, good = hub.listing("stepfun-ai/Step1X-Edit"), files[name]
    monkeypatch.setattr(hub, "listing", lambda _: listing)
    at = place if place > 1 else int(place * len(good)) // 8 * 8
    files[name] = good[:at] + bytes([good[at] ^ 0x20]) + good[at + 1 :]
    if place < 1:
        with pytest.raises(KeyboardInterrupt):
            fetch(tmp_path, progress=stopping_at(0.8))
        files[name] = good
    with pytest.raises(Step1XError, match=r"checksum|Download it again"):
        fetch(tmp_path)
    assert visible(tmp_path) == []


def test_a_conversion_that_starts_over_forgets_how_far_it_had_come(hub, own, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fetch(root := tmp_path / "models", progress=stopping_at(0.6))
    next(root.rglob("converted")).unlink()
    with pytest.raises(KeyboardInterrupt):
        fetch(root, progress=stopping_at(1e-6))
    assert fetch(root)[0].read_bytes() == own(MODEL, "expected.safetensors", "int8").read_bytes()


def test_fp8_is_not_downloaded_for_a_device_without_it(tmp_path):
    with pytest.raises(Step1XError, match="no fp8 type"):
        fetch(tmp_path, weight_format="fp8", holds_fp8=False)


def test_only_the_missing_part_of_a_pipeline_is_downloaded(hub, tmp_path):
    files = fetch(tmp_path, V1_2, ["encoder"], None)
    assert {file.parent.name for file in files} == {"Step1X-Edit-v1p2", "text_encoder"}
    assert found(tmp_path, V1_2) == {"encoder": "diffusers/Step1X-Edit-v1p2"} and found(tmp_path) == {}


def test_only_the_converted_size_must_be_free(hub, tmp_path, monkeypatch):
    hub.listed_sizes[f"{PUBLISHED}.safetensors"] = 25 * 10**9
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**10))
    with pytest.raises(Step1XError, match=r"needs 13\.5 GB"):
        fetch(tmp_path)
    assert hub.sent == 0


def test_without_quantising_the_published_files_are_fetched_beside_a_namesake_of_the_users(hub, own, tmp_path):
    mine = own(ENCODER, "vae/vae.safetensors")
    fetch(tmp_path, V1_1, ("model", "encoder", "vae"), None)
    assert found(tmp_path) == {
        "model": f"diffusion_models/{PUBLISHED}.safetensors",
        "encoder": "text_encoders/qwen_2.5_vl_7b.safetensors",
        "vae": "vae/Step1X-Edit/vae.safetensors",
    }
    assert mine.stat().st_nlink > 1  # it is still the same file


@pytest.mark.parametrize("restarts", [False, True])
def test_a_conversion_that_was_resumed_after_a_restart_is_not_called_verified(hub, tmp_path, restarts):
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, V1_2, progress=stopping_at(0.2))
    if restarts:
        conversion._sums.clear()
    with pytest.raises(KeyboardInterrupt):  # in a later shard, whose own checksum is whole
        fetch(tmp_path, V1_2, progress=stopping_at(0.9))
    (delivery,) = plan_download(V1_2, ["model"], shelves(tmp_path, "int8")).deliveries
    beforehand = list(map(str, delivery.doubts))
    said = heard(deliver, [delivery], Watching())[1]
    assert said == beforehand and ["is not verified" in text for text in said] == [True] * restarts


@pytest.mark.parametrize(("begun", "wanted"), [("int8", "int8"), ("fp8", "fp8"), ("bf16", None), ("bf16", "int8")])
def test_a_download_that_an_earlier_version_began_resumes(hub, tmp_path, begun, wanted):
    original = (stored := parity.DATA / "stored" / "unfinished_downloads_1") / "published.safetensors"
    hub.repositories["stepfun-ai/Step1X-Edit"][f"{PUBLISHED}.safetensors"] = original.read_bytes()
    (file,) = fetch(root := shutil.copytree(stored / begun, tmp_path / "models"), weight_format=wanted)
    assert hub.sent < 0.5 * original.stat().st_size and len(visible(root)) == 1
    expected = original.read_bytes()
    if begun != "bf16":
        quantize_file(original, quantised := tmp_path / "expected.safetensors", weight_format=begun)
        header = marks.header_bytes(quantised)  # the download keeps its own, which names no version
        expected = marks.without_version(header) + quantised.read_bytes()[len(header) :]
    assert file.read_bytes() == expected


def test_a_file_names_the_version_that_began_it_and_has_the_same_hash_in_any(hub, own, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(marks, "VERSION", other := "10.20.30.dev12345")
        with pytest.raises(KeyboardInterrupt):
            fetch(root := tmp_path / "models", progress=stopping_at(0.8))
    hub.sent = 0
    files = fetch(root)[0], own(MODEL, "expected.safetensors", "int8")
    assert hub.sent < 0.3 * len(hub.repositories["stepfun-ai/Step1X-Edit"][f"{PUBLISHED}.safetensors"])
    assert [read_metadata(file)["step1x_version"] for file in files] == [other, VERSION]
    resumed, expected = map(safetensors.torch.load_file, files)
    assert resumed.keys() == expected.keys() and all(torch.equal(resumed[key], expected[key]) for key in expected)
    assert len({checkpoint_fingerprint(file, "transformer") for file in files}) == 1


def test_the_hashes_in_earlier_records_still_match(tmp_path):
    stored, again = parity.DATA / "stored", tmp_path / "quantised again.safetensors"
    quantize_file(stored / "unfinished_downloads_1" / "published.safetensors", again, weight_format="fp8")
    assert checkpoint_fingerprint(again, "transformer") == "27c1072e26fa60c3"
    assert checkpoint_fingerprint(stored / "0.1.0" / "mini_fp8.safetensors", "transformer") == "6757eba1941b2c83"
    assert lora_fingerprint(stored / "0.1.0" / "lora.safetensors") == "7794feef03b14942"


def test_a_barely_begun_original_does_not_stop_a_download_in_8_bits_and_is_named(hub, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, weight_format=None, progress=stopping_at(0))
    plan = plan_download(V1_1, ["model"], shelves(tmp_path, "int8"))
    assert plan.deliveries[0].target.name.endswith("int8.safetensors") and ".part is left" in str(plan.warnings[0])


@pytest.mark.parametrize("share", [0.001, 0.2, 0.6])
def test_a_resumed_pipeline_is_not_told_to_start_again(hub, tmp_path, share):
    parts = ("model", "encoder", "vae")
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, V1_2, parts, None, stopping_at(share))
    there, passed_over = find_release(V1_2, shelves(tmp_path))
    assert passed_over == [] and len(there) < 3
    fetch(tmp_path, V1_2, [part for part in parts if part not in there], None)
    assert len(found(tmp_path, V1_2)) == 3


@pytest.mark.sweep
def test_the_command_by_default_fetches_what_the_node_would(hub, own, tmp_path, step1x, monkeypatch):
    monkeypatch.setitem(catalogue.BUNDLES, "v1.1", replace(catalogue.BUNDLES["v1.1"], published_texts=()))
    own(ENCODER, f"text_encoders/{catalogue.QWEN_FP8.name}", "fp8")
    own(VAE, "vae/ae.safetensors")
    printed = step1x("download", "--models-dir", tmp_path).splitlines()
    assert len(printed) == 2 and PUBLISHED in printed[0]


def test_the_command_downloads_only_what_is_lacking(hub, own, tmp_path, step1x, monkeypatch):
    monkeypatch.setitem(catalogue.BUNDLES, "v1.1", replace(catalogue.BUNDLES["v1.1"], published_texts=()))
    own(VAE, "vae/ae.safetensors")
    printed = step1x("download", "--precision", "int8", "--models-dir", tmp_path).splitlines()
    assert [line.rpartition("/")[2] for line in printed] == [
        f"{PUBLISHED}-int8.safetensors",
        catalogue.QWEN_FP8.name,
        "v1.1 is ready.",
    ]
    hub.fault = lambda request: DROP
    assert step1x("download", "--precision", "bf16", "--models-dir", tmp_path) == "v1.1 is ready.\n"
    assert hub.clock.now == 0


@pytest.mark.sweep
def test_the_commands_take_the_files_that_load_release_takes(own, tmp_path):
    with private_server(tmp_path, arguments=["--cpu"]) as server:
        with pytest.raises(Step1XError, match=r"No model was found.*--model mini"):
            names_on(server, ModelOptions(server=server.url))
        own(MODEL, f"diffusion_models/{PUBLISHED}.safetensors")
        own(MODEL, f"diffusion_models/{PUBLISHED}-int8.safetensors", "int8")
        own(ENCODER, "text_encoders/qwen_2.5_vl_7b.safetensors")
        own(ENCODER, "MLLM/qwen_2.5_vl_7b_int8.safetensors", "int8")
        own(MODEL, "vae/vae.safetensors")  # another model's file, under the usual name
        own(VAE, "Step1X-Edit/vae.safetensors")
        for precision, folder in (("int8", "MLLM/"), ("auto", "")):
            graph = {"it": node("Step1XLoadRelease", release="v1.1", precision=precision)}
            said = " ".join(server.run(graph | {"end": node("PreviewAny", source=["it", 2])}).notes)
            names = names_on(server, ModelOptions(server=server.url, precision=precision))
            assert ("int8" in names.model) == (precision == "int8") and said.startswith(names.model)
            assert names.encoder.startswith(folder) and f"Encoder: {names.encoder.removeprefix(folder)} (" in said
            assert names.vae == "Step1X-Edit/vae.safetensors"
        own("diffusers/pipeline-v1p2", "diffusers/Step1X-Edit-v1p2")
        named = names_on(server, ModelOptions(server=server.url, model="Step1X-Edit-v1p2"))
        assert named.encoder == named.vae == named.model
