"""The miniature follows its instructions, on real photos that it never saw."""

from functools import cache

import pytest
import torch

from step1x_edit.engine.imaging.sizing import working_size
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.miniature.instructions import WORDINGS
from step1x_edit.engine.releases import MINI
from step1x_edit.model_loaders.dit import load_model
from support.miniature import MODEL_FILE
from support.notices import heard
from support.photos import photo, psnr
from support.pipeline import edited, encode
from support.tools import from_tools

EDITS = from_tools("miniature.edits").EDITS


@cache
def source(name, size=MINI.size):
    if name == "leaves":  # none of the photos has much green
        return source("coffee", size)[..., [1, 0, 2]]
    return to_tensor(photo(name, working_size(photo(name).size, size)))[None]


def scores(mini, image, edit, wording, size=MINI.size, steps=MINI.steps, cfg=MINI.cfg):
    result = edited(mini, image, wording, size, steps=steps, cfg=cfg)
    return psnr(result, EDITS[edit](image), 1), psnr(result, image, 1)


def subject(edit):
    return {"red_to_blue": "astronaut", "green_to_red": "leaves", "blue_to_green": "rocket"}.get(edit, "astronaut")


@pytest.mark.sweep
@pytest.mark.parametrize("edit", [edit for edit in WORDINGS if edit != "none"])
def test_each_edit_at_the_working_size(mini, edit):
    to_truth, to_source = scores(mini, source(subject(edit)), edit, WORDINGS[edit][0])
    assert to_truth >= 24
    assert to_truth > to_source


@pytest.mark.sweep
@pytest.mark.parametrize("edit", [edit for edit in WORDINGS if edit != "none"])
def test_the_other_wordings(mini, edit):
    name = {"red_to_blue": "coffee", "green_to_red": "leaves", "blue_to_green": "rocket"}.get(edit, "chelsea")
    for wording in WORDINGS[edit][1:]:
        to_truth, to_source = scores(mini, source(name, 320), edit, wording, size=320)
        assert to_truth >= 24 and to_truth > to_source, wording


def test_the_real_models_steps_and_cfg_do_no_harm(mini):
    assert scores(mini, source("chelsea", 256), "night", "Make it night!", size=256, steps=28, cfg=6.0)[0] >= 24


def test_an_unknown_instruction_is_warned_about(mini):
    image = source("chelsea", 64)
    assert "not Step1X-Edit" in heard(encode, *mini[:2], image, "remove the lamp post")[1][0]
    assert heard(encode, *mini[:2], image, "  Make it SEPIA. ")[1] == []


@pytest.mark.sweep
@pytest.mark.gradients
def test_the_recipe_learns_and_writes_a_model_like_the_shipped_one(tmp_path, mini, monkeypatch):
    monkeypatch.setattr(from_tools("miniature.wordings"), "_VIEWS", 1)
    losses = torch.tensor(from_tools("miniature.recipe").train(tmp_path, steps=40, picture_count=12))
    assert losses[-10:].mean() < 0.9 * losses[:10].mean()
    assert torch.tensor(1e-37) / 1000 > 0, "denormal floats are still flushed to zero"
    trained = load_model(tmp_path / MODEL_FILE.name).model
    assert trained.model_config.unet_config == mini[0].model.model_config.unet_config
