"""Finding checkpoints, and refusing bad ones."""

import json
import os
import shutil

import comfy.sd
import folder_paths
import pytest
import torch
from utils.extra_config import load_extra_path_config

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.pipeline.latents import check_vae
from step1x_edit.engine.releases import V1_1
from step1x_edit.model_loaders import listing, miniature, parts
from step1x_edit.model_loaders.checkpoint import files_of
from step1x_edit.model_loaders.dit import build_model, load_model
from step1x_edit.model_loaders.encoder import build_encoder
from step1x_edit.model_loaders.vae import build_vae, load_vae
from step1x_edit.workbench.client.install import model_folders
from support import layouts, parity


def without(weights, text):
    return {key: tensor for key, tensor in weights.items() if text not in key}


@pytest.fixture
def folders(tmp_path, monkeypatch):
    kinds = ("diffusion_models", "text_encoders", "vae", "diffusers")
    paths = {kind: ([str(tmp_path / "models" / kind)], set()) for kind in kinds}
    monkeypatch.setattr(folder_paths, "folder_names_and_paths", paths)
    return tmp_path / "models"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_files_and_folders_are_listed_once_each(folders):
    touch(
        folders / "diffusion_models", "a.safetensors", "sub/b.sft", "c.ckpt", "._a.safetensors", "d.safetensors.x.part"
    )
    touch(folders / "diffusion_models", "in/model_index.json", "in/vae/x.safetensors", "in/transformer/x.safetensors")
    touch(folders / "diffusers", "p/model_index.json", "p/transformer/x.safetensors", "p/text_encoder/x.safetensors")
    touch(folders / "diffusers", "sdxl/model_index.json", "sdxl/unet/x.safetensors")
    touch(folders / "text_encoders", "Q/model-00001-of-00002.safetensors", "Q/model-00002-of-00002.safetensors")
    touch(folders / "text_encoders", "R/config.json", "R/model.safetensors", "q.safetensors")
    assert list(listing.checkpoints(parts.MODEL)) == ["a.safetensors", "in", "p", "sub/b.sft"]
    assert list(listing.checkpoints(parts.ENCODER)) == ["Q", "R", "p", "q.safetensors"]
    assert list(listing.checkpoints(parts.VAE)) == ["in"]
    assert listing.resolve(parts.MODEL, "sub\\b.sft") == folders / "diffusion_models" / "sub" / "b.sft"


def test_extra_model_paths_are_searched_and_the_command_line_reads_them_alike(folders, tmp_path):
    touch(tmp_path / "big disk", "dit/far.safetensors")
    config = tmp_path / "extra_model_paths.yaml"
    config.write_text("mine:\n  base_path: big disk\n  is_default: true\n  diffusion_models: |\n    dit\n")
    load_extra_path_config(config)
    assert listing.resolve(parts.MODEL, "far.safetensors") == tmp_path / "big disk" / "dit" / "far.safetensors"
    assert str(model_folders(folders, "diffusion_models")[0]) == folder_paths.get_folder_paths("diffusion_models")[0]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_link_that_loops_is_followed_once(folders):
    touch(folders / "vae", "ae.safetensors")
    (folders / "vae" / "again").symlink_to(folders / "vae")
    assert list(listing.checkpoints(parts.VAE)) == ["ae.safetensors"]


def test_a_name_cannot_leave_the_model_folders(folders):
    touch(folders, "outside.safetensors", "vae/ae.safetensors")
    for name in ("../outside.safetensors", str(folders / "outside.safetensors"), "", "."):
        with pytest.raises(Step1XError, match="There is no"):
            listing.resolve(parts.VAE, name)


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
def test_precision_is_honoured_and_the_scale_factor_stays_float32(precision):
    dit = build_model(parity.weights("v1p0"), "x", precision).model.diffusion_model
    assert dit.img_in.weight.dtype == {"bf16": torch.bfloat16, "fp32": torch.float32}[precision]
    assert dit.connector.scale_factor.dtype == torch.float32


def test_a_wrapped_checkpoint_loads():
    weights = {f"model.diffusion_model.{key}": tensor for key, tensor in parity.weights("v1p0").items()}
    assert build_model(weights | {"vae.x": torch.zeros(1)}, "x").model.release.name == "v1.0"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1000], "truncated: it has"),
        (lambda data: data[:100], "truncated: it ends inside"),
        (lambda data: b"", "empty"),
        (lambda data: data[:20] + b"\xff" * 20 + data[40:], "damaged"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
        (lambda data: b"<!DOCTYPE html><html>", "web page"),
        (lambda data: b"PK\x03\x04" + bytes(60), "pickle"),
        (lambda data: b"GGUF" + bytes(60), "ComfyUI-GGUF"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(models, tmp_path, damage, message):
    file = tmp_path / "model.safetensors"
    file.write_bytes(damage((models / "diffusion_models" / "v1p1.safetensors").read_bytes()))
    with pytest.raises(Step1XError, match=rf"model\.safetensors .*{message}"):
        load_model(file)


def test_shards_load_with_or_without_their_index_and_a_missing_one_is_named(tmp_path):
    folder = layouts.save_sharded(layouts.dit_to_diffusers(parity.weights("v1p1")), tmp_path / "t", "part")
    index, shard = folder / "part.safetensors.index.json", folder / "part-00002-of-00003.safetensors"
    for _ in range(2):
        assert load_model(folder).model.release == V1_1
        shard.rename(tmp_path / "away")
        with pytest.raises(Step1XError, match=r"1 of the 3 shards.*part-00002-of-00003"):
            load_model(folder)
        (tmp_path / "away").rename(shard)
        index.unlink(missing_ok=True)
    index.write_text(json.dumps({"weight_map": {"a": "../elsewhere.safetensors"}}))
    with pytest.raises(Step1XError, match="not a valid index"):
        load_model(folder)


@pytest.mark.parametrize(
    ("build", "weights", "message"),
    [
        (build_model, lambda: without(parity.weights("v1p1"), "connector"), "a Flux model, not Step1X-Edit"),
        (build_model, lambda: parity.weights("vae"), "a VAE, not Step1X-Edit"),
        (build_model, lambda: {"lora_unet_x.lora_up.weight": torch.zeros(1)}, "a LoRA"),
        (build_model, lambda: without(parity.weights("v1p1"), "final_layer"), "lacks 4 of its tensors"),
        (build_model, lambda: without(parity.weights("v1p1"), "blocks"), "not its DiT"),
        (build_model, lambda: without(layouts.dit_to_diffusers(parity.weights("v1p1")), "to_k"), "lacks"),
        (build_encoder, lambda: without(parity.weights("encoder"), "visual"), "no vision weights"),
        (build_encoder, lambda: without(parity.weights("encoder"), "1.mlp.down"), "lacks 3 of its tensors"),
        (build_encoder, lambda: {"encoder.block.0.layer.0.weight": torch.zeros(1)}, "a T5 encoder, not Qwen"),
        (build_vae, lambda: {"decoder.conv_in.weight": torch.zeros(512, 4, 3, 3)}, "another model's VAE"),
        (build_vae, lambda: without(parity.weights("vae"), "encoder."), "lacks"),
    ],
)
def test_the_wrong_checkpoint_is_refused_for_what_it_is(build, weights, message):
    with pytest.raises(Step1XError, match=message):
        build(weights(), "given.safetensors")


def test_a_look_alike_vae_folder_is_refused_by_its_config(tmp_path):
    touch(tmp_path, "diffusion_pytorch_model.safetensors")
    (tmp_path / "config.json").write_text('{"scaling_factor": 1.5305}')
    with pytest.raises(Step1XError, match=r"another model's VAE \(scaling factor 1\.5305"):
        load_vae(tmp_path)


def test_a_wrong_vae_from_the_stock_loader_is_refused():
    with pytest.raises(Step1XError, match="one with 3 channels"):
        check_vae(comfy.sd.VAE(sd={"pixel_space_vae": torch.tensor(1.0)}), V1_1)


def test_changing_one_miniature_encoders_weights_leaves_the_next_ones_alone():
    first = miniature.encoder_weights()
    before = {key: tensor.clone() for key, tensor in first.items()}
    for tensor in first.values():
        tensor.add_(1)
    assert all(torch.equal(tensor, before[key]) for key, tensor in miniature.encoder_weights().items())


def test_a_leftover_of_a_download_does_not_spoil_a_complete_folder(models, tmp_path):
    pipeline = shutil.copytree(models / "diffusers" / "pipeline-v1p2", tmp_path / "pipeline")
    shard = files_of(pipeline, "transformer")[0]
    shard.with_name(f"{shard.name}.0123456789ab.part").touch()
    assert shard in files_of(pipeline, "transformer")
    shard.unlink()
    with pytest.raises(Step1XError, match="is not finished"):
        files_of(pipeline, "transformer")
