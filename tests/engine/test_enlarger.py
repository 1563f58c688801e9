"""The network that enlarges outlines, and its training."""

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from step1x_edit.engine.imaging.arrays import levels
from step1x_edit.engine.imaging.filters import blurred
from step1x_edit.engine.imaging.resampling import CUBIC, resized
from step1x_edit.engine.imaging.texture.enlarger import WEIGHTS, Enlarger, crispness
from step1x_edit.engine.imaging.texture.softness import Softness
from support.photos import photo
from support.tools import from_tools

training = from_tools("enlarger.training")


@pytest.mark.parametrize(("scale", "softness"), [(1, 2.5), (2, 0.6), (3, 0), (4, 0.6), (5, 0.4), (2, 1.5)])
def test_a_photo_comes_out_closer_to_the_truth_than_by_a_plain_enlargement(scale, softness):
    truth = photo("astronaut", (480, 480))
    small = blurred(np.asarray(truth.resize((480 // scale,) * 2, Image.Resampling.LANCZOS)), softness)
    error = resized(small, (480, 480), CUBIC) - levels(np.asarray(truth))
    added = Enlarger.of(small, Softness(softness, softness)).added((0, 0, 480, 480), (480, 480))
    assert (error + added).std() < 0.9 * error.std()


def test_a_plain_surface_gets_nothing():
    assert np.abs(crispness(np.full((20, 300, 3), (250, 3, 90), np.float32), 0.6)).max() < 0.01


def test_the_pack_runs_the_same_network_that_is_trained():
    small = np.asarray(photo("coffee", (200, 40)), np.float32)
    weights = [layer.float() for _, layer in sorted(load_file(WEIGHTS).items())]
    trained = training.added_by(weights, torch.tensor(small).permute(2, 0, 1)[None], torch.tensor(0.4))
    ours = crispness(small, 0.4)
    assert (trained[0].permute(1, 2, 0).numpy() - ours).std() < 0.03 * ours.std()  # training rounds to 16 bits


@pytest.mark.sweep
@pytest.mark.gradients
def test_a_few_steps_of_training_teach_it_to_sharpen(monkeypatch):
    monkeypatch.setattr(training, "_PICTURES", 6)
    monkeypatch.setattr(training, "_BATCH", 1)
    weights = training.trained(120)
    small, softness, plain, truth = training.batch(training.examples(np.random.default_rng(1)), 6)
    assert (plain + training.added_by(weights, small, softness) - truth).std() < 0.95 * (plain - truth).std()
