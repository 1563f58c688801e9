"""mini-scenes: its training is true to ComfyUI's pass, its checks can fail, and it needs what the real model needs."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from einops import rearrange
from PIL import Image

from step1x_edit.engine.dit.conditioning import reference_of
from step1x_edit.engine.imaging.tensors import from_array
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.releases import BUILT_IN
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.workbench.training.lora.objective import velocity
from support import parity, pipeline
from support.tools import from_tools

pytestmark = pytest.mark.sweep

bench = from_tools("bench.turbo")
recipe, forward, world = (from_tools(f"miniature.scenes.{name}") for name in ("recipe", "forward", "world"))
make_case, TASKS = from_tools("miniature.scenes.cases").make_case, from_tools("miniature.scenes.tasks").TASKS


@pytest.fixture(scope="module")
def trials():
    return bench.Trials()


def test_the_pass_that_it_is_trained_with_is_comfyuis(mini):
    model, case = load_model(BUILT_IN["mini-scenes"].model_file, "fp32"), make_case("move_green", 0, size=(96, 64))
    edit = pipeline.encode(model, mini[1], from_array(case.photo())[None], case.instruction, 80)
    positive, _, latent = connect(model, edit, mini[2])
    dit, source, sigma = model.model.diffusion_model, reference_of(positive), torch.tensor([0.7])
    x = torch.randn(latent.shape, generator=torch.Generator().manual_seed(0))
    wanted = x - sigma * velocity(model, x, sigma, [positive]) - source

    def tokens(latent):
        return rearrange(latent, "b c (h p) (w q) -> b (h w) c (p q)", p=2, q=2)

    grid = torch.cartesian_prod(torch.zeros(1), *(torch.arange(side // 2).float() for side in x.shape[2:]))
    pooled = dit.connector.global_proj_out(edit.positive.states[:, : edit.positive.layout.length].mean(1))
    content, logit = forward.predict_change(dit, tokens(x - (1 - sigma) * source), tokens(source), grid, sigma, pooled)
    assert parity.error(logit.sigmoid() * (content - tokens(source)), tokens(wanted)) < parity.TOLERANCE


@pytest.mark.gradients
def test_its_recipe_runs_resumes_and_writes_a_file_that_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_pooled_vectors", lambda *_: torch.randn(len(recipe.NAMES), 2, 128))  # the slow part
    losses = recipe.train(tmp_path, 2) + recipe.train(tmp_path, 3, resume_at=2)
    assert len(losses) == 3 and np.isfinite(losses).all()
    assert load_model(tmp_path / "mini_scenes.safetensors").model.release.name == "mini-scenes"


@pytest.mark.parametrize("task", TASKS)
def test_the_check_passes_the_right_answer_and_fails_wrong_ones(task):
    case = make_case(task, 1)
    right, source = world.draw(case.edited, case.size), world.draw(case.scene, case.size)
    assert case.check(right).passes
    assert not case.check(source).is_done and not case.check((source + right) / 2).passes
    if case.kind not in ("tone", "redraw"):
        assert not case.check(
            world.with_ball(right.copy(), world.Ball("stray", (0, 0, 0), 0.02, 0.02, 0.015))
        ).left_the_rest
    else:
        small = Image.fromarray((255 * right).astype(np.uint8)).resize((64, 64), Image.Resampling.LANCZOS)
        assert case.kind == "redraw" or not case.check(np.asarray(small.resize(case.size))).is_sharp


def test_the_check_knows_left_from_right():
    case = make_case("left_yellow", 1)
    assert not case.check(world.draw(TASKS["right_yellow"].edit(case.scene, None), case.size)).passes


@pytest.mark.parametrize(
    ("task", "seed"),
    [("remove_red", 0), ("move_green", 24), ("left_yellow", 42), ("add_white", 502), ("darker", 78), ("stripes", 108)],
)
def test_turbo_makes_each_kind_of_edit_and_says_the_work_that_was_counted(trials, task, seed):
    outcome = trials.run(make_case(task, seed), bench.Method("turbo"))
    exact = bench._WORK.of_edit((256, 256), [bench.Step("full")] * 28, bench.Method.cfg)
    assert outcome.verdict.passes and f"That took {outcome.flops / exact:.0%} of the work" in outcome.said[0]


def test_seeds_add_the_ball_at_different_places(trials):
    case, places = make_case("add_white", 1), set()
    for seed in range(3):
        trials.run(replace(case, seed=seed), bench.Method("turbo"))
        places.add(tuple(np.argwhere(trials.picture.min(-1) > 0.9).mean(0) // 64))
    assert len(places) > 1


def test_adding_needs_many_steps(trials):
    case = make_case("add_white", 502)
    assert trials.run(case, bench.Method()).verdict.passes
    assert not trials.run(case, bench.Method(steps=3)).verdict.is_done


def test_turbo_draws_a_tiny_recoloured_object_again_because_its_colour_in_the_draft_is_unreliable(trials):
    outcome = trials.run(make_case("left_yellow", 45, is_small=True), bench.Method("turbo"))
    assert outcome.verdict.passes and "refined the draft in" in outcome.said[0]
