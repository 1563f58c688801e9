"""The real loaders on full-size checkpoints, on the meta device."""

import comfy.model_base
import comfy.model_management
import comfy.sd
import pytest
import torch
import transformers

from step1x_edit.engine.dit import comfy_model
from step1x_edit.engine.encoder.provenance import check_encoder
from step1x_edit.engine.encoder.read_prompts import qwen_of
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.encoder import build_encoder
from step1x_edit.model_loaders.vae import build_vae
from support import parity
from support.notices import heard

pytestmark = pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")


@pytest.fixture(autouse=True)
def _on_meta(monkeypatch):
    for name in ("text_encoder_offload_device", "text_encoder_initial_device"):
        monkeypatch.setattr(comfy.model_management, name, lambda *args: torch.device("meta"))
    with torch.device("meta"):
        yield


def shapes(weights):
    return {key.replace("_norm.scale", "_norm.weight"): tuple(tensor.shape) for key, tensor in weights.items()}


@pytest.fixture(scope="module")
def qwen_7b():
    """Keys and shapes from transformers' own class, with Qwen2.5-VL-7B's published sizes."""
    text = {"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28, "vocab_size": 152064}
    text |= {"num_attention_heads": 28, "num_key_value_heads": 4}
    vision = {"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "num_heads": 16, "out_hidden_size": 3584}
    with torch.device("meta"):
        config = transformers.Qwen2_5_VLConfig(text_config=text, vision_config=vision)
        weights = transformers.Qwen2_5_VLForConditionalGeneration(config).bfloat16().state_dict()
    assert sum(tensor.numel() for tensor in weights.values()) == 8_292_166_656
    return weights


def published_keys(weights):
    return {key.replace("language_model.", "").replace("model.visual", "visual"): t for key, t in weights.items()}


@pytest.mark.parametrize(
    ("manifest", "release"),
    [("v1p0", "v1.0"), ("v1p1", "v1.1"), ("v1p2", "v1.2"), ("diffusers_v1p1", "v1.1"), ("diffusers_v1p2", "v1.2")],
)
def test_model_takes_exactly_the_manifest(manifest, release, caplog):
    model = build_model(parity.manifest(manifest), manifest).model
    assert model.release.name == release
    assert shapes(model.diffusion_model.state_dict()) == shapes(parity.manifest(manifest.removeprefix("diffusers_")))
    assert "unexpected" not in caplog.text


def test_vae_takes_exactly_the_manifest():
    assert shapes(build_vae(parity.manifest("vae"), "vae").get_sd()) == shapes(parity.manifest("vae"))


@pytest.mark.parametrize("prefix", ["", "model.diffusion_model."])
def test_stock_loader_builds_our_model(prefix):
    comfy_model.register()
    weights = {prefix + key: tensor for key, tensor in parity.manifest("v1p1").items()}
    assert comfy.sd.load_diffusion_model_state_dict(weights).model.release.name == "v1.1"


def test_plain_flux_still_loads_as_flux():
    comfy_model.register()
    flux = {key: tensor for key, tensor in parity.manifest("v1p1").items() if not key.startswith("connector.")}
    model = comfy.sd.load_diffusion_model_state_dict(flux).model
    assert type(model) is comfy.model_base.Flux
    assert type(model.model_config).__name__ == "FluxSchnell"


@pytest.mark.parametrize("rename", [published_keys, dict], ids=["published keys", "current transformers' keys"])
def test_encoder_takes_exactly_the_7b_weights(qwen_7b, rename):
    wanted = {key: tensor for key, tensor in published_keys(qwen_7b).items() if key != "lm_head.weight"}
    assert shapes(qwen_of(build_encoder(rename(qwen_7b), "qwen")).state_dict()) == shapes(wanted)


@pytest.mark.parametrize("clip_type", [comfy.sd.CLIPType.QWEN_IMAGE, comfy.sd.CLIPType.STABLE_DIFFUSION])
def test_stock_load_clip_builds_the_same_encoder_as_ours(qwen_7b, clip_type):
    stock = comfy.sd.load_text_encoder_state_dicts([published_keys(qwen_7b)], clip_type=clip_type)
    ours = build_encoder(published_keys(qwen_7b), "qwen")
    assert shapes(qwen_of(stock).state_dict()) == shapes(qwen_of(ours).state_dict())
    assert qwen_of(stock).model.config == qwen_of(ours).model.config
    assert qwen_of(stock).visual.blocks[0].attn.num_heads == qwen_of(ours).visual.blocks[0].attn.num_heads
    assert heard(check_encoder, build_model(parity.manifest("v1p1"), "v1p1"), stock)[1] == []
    assert "not known to belong" in heard(check_encoder, build_model(parity.manifest("v1p2"), "v1p2"), stock)[1][0]
