"""The fast pass is compared with Flux's plain one once for each setup, and steps aside if it is broken."""

import comfy.ops
import pytest
import safetensors.torch
import torch
from comfy.quant_ops import ck

from step1x_edit.engine.dit import fast_pass, proof
from step1x_edit.model_loaders.dit import build_model
from support import parity
from support.miniature import MODEL_FILE
from support.notices import heard
from support.pipeline import calls_of, encode, noise_pictures, plain, sampled


@pytest.fixture
def folder(tmp_path):
    proof.keep_verdicts_in(tmp_path)
    yield tmp_path
    proof.keep_verdicts_in(None)


@pytest.fixture(scope="module")
def edit(mini):
    with torch.inference_mode():
        return encode(*mini[:2], noise_pictures(), "make the red things blue")


def crash(*_, **__):
    raise AttributeError("no such kernel")


BROKEN = {
    "a norm that ignores its shift": (
        ck,
        "adaln",
        lambda real: lambda x, scale, shift, eps: real(x, scale, 0 * shift, eps),
    ),
    "positions that turn the wrong way": (ck, "rms_rope1", lambda real: lambda x, turn, *rest: real(x, turn.mT, *rest)),
    "a kernel that gives NaN": (ck, "adaln", lambda real: lambda *given: real(*given) * torch.nan),
    "a kernel that raises": (ck, "rms_rope1", lambda real: crash),
    "an activation that is left out": (comfy.ops, "linear_input_act", lambda real: lambda layer, x, _: layer(x)),
    "a changed method in precomputing": (fast_pass.Timeline, "at", lambda real: crash),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_pass_is_replaced_by_the_plain_one_and_reported(mini, edit, folder, monkeypatch, fault):
    wanted = sampled(plain(mini[0]), edit, mini[2])
    holder, name, broken = BROKEN[fault]
    monkeypatch.setattr(holder, name, broken(getattr(holder, name)))
    result, (warning,), _ = heard(sampled, mini[0], edit, mini[2])
    assert parity.error(result, wanted) < 2e-5
    (file,) = folder.iterdir()
    assert all(each in warning for each in ("failed its check", "ComfyUI 0.30", "comfy-kitchen", "cpu", file.name))


@pytest.mark.parametrize("speed", ["exact", "fast"])
def test_a_failure_is_remembered_after_a_restart_and_until_an_update(mini, edit, folder, monkeypatch, speed):
    with monkeypatch.context() as patch:
        patch.setattr(ck, "adaln", crash)
        assert heard(sampled, mini[0], edit, mini[2], steps=10, speed=speed)[0].isfinite().all()
    proof.keep_verdicts_in(folder)
    assert "no such kernel" in heard(sampled, mini[0], edit, mini[2])[1][0]
    monkeypatch.setattr(proof, "_versions", lambda: {"comfy-kitchen": "9"})
    assert not heard(sampled, mini[0], edit, mini[2])[1]


def test_a_sound_pass_is_checked_once_and_its_result_is_unchanged(mini, edit, tmp_path):
    wanted, counts = sampled(mini[0], edit, mini[2], cfg=1.0), []
    for spoils in (False, True, False):
        proof.keep_verdicts_in(tmp_path)
        with calls_of(mini[0].model.diffusion_model.img_in) as calls:
            assert torch.equal(sampled(mini[0], edit, mini[2], cfg=1.0), wanted)
        proof.keep_verdicts_in(None)
        counts.append(len(calls))
        if spoils:
            next(tmp_path.iterdir()).write_text("{")
    assert counts == [4, 2, 4]


@pytest.mark.parametrize("precision", ["bf16", "fp16", "int8", "fp8"])
def test_ordinary_rounding_passes(mini, edit, folder, precision):
    model = build_model(safetensors.torch.load_file(MODEL_FILE), "mini", precision)
    assert not any("check" in each for each in heard(sampled, model, edit, mini[2], steps=1)[1])
    assert '"fault": null' in next(folder.iterdir()).read_text()


@pytest.mark.parametrize(("sensitivity", "passes"), [(20, True), (1, False)])
def test_a_model_that_amplifies_rounding_is_allowed_more(sensitivity, passes):
    def run(latent, _, is_fast):
        return torch.sin(sensitivity * latent) + 0.15 * is_fast * torch.cos(99 * latent)

    assert (proof._compared(run, torch.zeros(1, 16, 2, 2))[1] is None) == passes


@pytest.mark.parametrize("error", [torch.cuda.OutOfMemoryError(), RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")])
def test_running_out_of_memory_is_no_verdict(mini, edit, folder, monkeypatch, error):
    def full(*_):
        raise error

    monkeypatch.setattr(ck, "adaln", full)
    with pytest.raises(type(error)):
        sampled(mini[0], edit, mini[2])
    assert not list(folder.iterdir())
