"""Every stage against what the publisher's own pipelines return. The tolerance is never to be loosened."""

import json

import comfy.sample
import comfy.samplers
import numpy as np
import pytest
import torch
from PIL import Image

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.tensors import to_picture
from step1x_edit.engine.pipeline import encode as edit_module
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.sampling.sample import sample
from step1x_edit.engine.sampling.schedule import sigmas_for
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.encoder import load_encoder
from step1x_edit.model_loaders.vae import load_vae
from support import layouts, parity
from support.pipeline import raw


def first_velocity(model, conditioning, latent, seed):
    """One unguided Euler step from 1 to 0 lands on noise - velocity."""
    noise = comfy.sample.prepare_noise(latent, seed)
    euler, sigmas = comfy.samplers.sampler_object("euler"), torch.tensor([1.0, 0.0])
    landed = comfy.sample.sample_custom(model, noise, 1.0, euler, sigmas, conditioning, conditioning, latent)
    return noise - model.model.process_latent_in(landed)


@pytest.mark.parametrize("case", parity.CASES.values(), ids=parity.CASES)
def test_every_tensor(case, model_for, clip, vae, tmp_path, monkeypatch):
    model, expected = model_for(case["version"]), parity.expected(case)
    prompts, read = [], edit_module.read_cached
    monkeypatch.setattr(edit_module, "read_cached", lambda *args: prompts.extend(args[2]) or read(*args))

    edit = parity.encoded(model, clip, case, tmp_path)
    positive, negative, latent = connect(model, edit, vae)
    result = sample(
        model,
        positive,
        negative,
        {"samples": latent},
        EditOptions(seed=case["seed"], steps=case["steps"], cfg=case["cfg"]),
    )["samples"]

    assert list(prompts[0].ids) == expected.pop("ids_positive").flatten().tolist()
    assert list(prompts[1].ids) == expected.pop("ids_negative").flatten().tolist()
    if "quoted" in expected:
        assert edit.positive.layout.quoted.tolist() == expected.pop("quoted").flatten().bool().tolist()
    actual = {
        "states_positive": edit.positive.states[0, ::8],
        "states_negative": edit.negative.states[0, ::8],
        "text_position_ids": edit.positive.layout.positions,
        "reference": model.model.process_latent_in(latent),
        "sigmas": sigmas_for(latent, case["steps"], 1.0),
        "velocity_positive": first_velocity(model, positive, latent, case["seed"]),
        "velocity_negative": first_velocity(model, negative, latent, case["seed"]),
        "latent": model.model.process_latent_in(result),
    }
    errors = {name: parity.error(actual[name], wanted) for name, wanted in expected.items()}
    assert "latent" in errors
    assert max(errors.values()) <= parity.TOLERANCE, errors

    picture = np.asarray(to_picture(raw(result, vae, edit)[0])).astype(int)
    published = np.asarray(Image.open(parity.PARITY / f"{case['name']}_result.png"))
    # v1.0 and v1.1 truncate to 8 bits where we round, and the bicubic resize that follows widens that one level.
    assert np.abs(picture - published).max() <= 3
    assert np.abs(picture - published).mean() < 0.6


def test_our_diffusers_files_are_what_the_publishers_converter_writes():
    checksums = json.loads((parity.PARITY / "diffusers_v1p2_checksums.json").read_bytes())
    converted = layouts.dit_to_diffusers(parity.weights("v1p2"))
    assert converted.keys() == checksums.keys()
    for key, (shape, checksum) in checksums.items():
        flat = converted[key].flatten().double()
        assert list(converted[key].shape) == shape
        assert (flat @ torch.arange(1, len(flat) + 1).double() / len(flat)).item() == pytest.approx(checksum, abs=1e-5)


def test_diffusers_folder_gives_the_same_result(models, model_for, clip, vae, tmp_path):
    case, folder = parity.CASES["v1p2_quoted"], models / "diffusers" / "pipeline-v1p2"

    def run(model, clip, vae):
        edit = parity.encoded(model, clip, case, tmp_path)
        positive, negative, latent = connect(model, edit, vae)
        return raw(
            sample(model, positive, negative, {"samples": latent}, EditOptions(seed=1, steps=2, cfg=6.0))["samples"],
            vae,
            edit,
        )

    assert torch.equal(
        run(load_model(folder), load_encoder(folder), load_vae(folder)), run(model_for("v1.2"), clip, vae)
    )
