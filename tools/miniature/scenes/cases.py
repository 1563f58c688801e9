"""Scenes to edit, each with a programmed check of whether the edit was done and the rest was left alone."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from PIL import Image
from scipy import ndimage

from step1x_edit.engine.imaging.arrays import Array, as_picture, from_levels, length, levels, luma
from step1x_edit.engine.imaging.filters import blurred, grown
from step1x_edit.engine.imaging.sizing import Size, working_size
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.miniature.instructions import SCENE_WORDINGS
from step1x_edit.engine.releases import MINI_SCENES

from ..codec import load_codec
from .tasks import ADDED_RADIUS, TASKS, Stage, random_scene
from .world import COLOURS, Ball, Scene, draw

_GRAIN = 1.5  # levels
_CHANGED = 3.0  # levels
_LEFT_UNDONE = 0.25  # the share of each change that may be missing or wrong
_STRAY = 10.0  # levels, at any place away from the edit
_FINE_DETAIL = 0.6
"""The share of the finest detail that a sharp edit has."""


@dataclass(frozen=True)
class Verdict:
    is_done: bool
    left_the_rest: bool
    is_sharp: bool

    @property
    def passes(self) -> bool:
        return self.is_done and self.left_the_rest and self.is_sharp


@dataclass(frozen=True)
class Case:
    task: str
    scene: Scene
    edited: Scene
    """The right answer. Where the instruction leaves the place open, it is one of many."""
    size: Size
    is_small: bool
    seed: int

    @property
    def instruction(self) -> str:
        return SCENE_WORDINGS[self.task][0]

    @property
    def kind(self) -> str:
        return TASKS[self.task].kind

    def photo(self) -> Array:
        """The source in 8 bits, with grain."""
        grain = np.random.default_rng(self.seed).standard_normal((*self.size[::-1], 1), np.float32)
        return from_levels(levels(draw(self.scene, self.size)) + _GRAIN * grain, np.uint8)

    def check(self, result: Array) -> Verdict:
        """Compare the result with the right answer, in all the detail that the model can show at its own size."""
        made, source = _as_the_model_shows(result, self.size), _as_the_model_shows(self.scene, self.size)
        edited = _with_ball_found(self.scene, source, made) if self.kind == "add" else self.edited
        if edited is None:
            return Verdict(False, False, False)
        truth = _as_the_model_shows(edited, self.size)
        changed = grown(length(truth - source) > _CHANGED, 2)
        wanted, wrong = (length(blurred(each - truth, 1)) for each in (source, made))
        labels, count = ndimage.label(changed)
        # The codec's ringing leaves specks beside a ball, in which there is nothing visible to do.
        parts = [part for label in range(1, count + 1) if _rms(wanted[part := labels == label]) > _CHANGED]
        return Verdict(
            all(_rms(wrong[part]) <= _LEFT_UNDONE * _rms(wanted[part]) for part in parts),
            bool(wrong[~grown(changed, 4)].max(initial=0) <= _STRAY),
            fine_detail(made, truth, changed) >= _FINE_DETAIL,
        )


def make_case(task: str, seed: int, is_small: bool = False, size: Size = (512, 512)) -> Case:
    random = np.random.RandomState([1, seed])  # training draws from another stream
    while True:
        stage = Stage(random, size[0] / size[1])
        scene = random_scene(stage, TASKS[task].subject, is_small)
        if (edited := TASKS[task].edit(scene, stage)) is not scene and _differ(scene, edited):
            return Case(task, scene, edited, size, is_small and TASKS[task].subject is not None, seed)


def fine_detail(made: Array, truth: Array, where: Array) -> float:
    """How much of the truth's finest detail the result has. It is 1 where the truth has too little to tell."""
    found, wanted = ((luma(each) - blurred(luma(each), 1))[where] for each in (made, truth))
    return float(found @ wanted / (wanted @ wanted)) if _rms(wanted) > 2 else 1.0


@torch.no_grad()
def _as_the_model_shows(picture: Scene | Array, size: Size) -> Array:
    working = working_size(size, MINI_SCENES.size)
    pixels = draw(picture, (2 * working[0], 2 * working[1])) if isinstance(picture, Scene) else picture
    small = to_tensor(as_picture(pixels).resize(working, Image.Resampling.LANCZOS)).movedim(-1, 0)[None]
    codec = load_codec()
    return levels(codec.decode(codec.encode(2 * small - 1))[0].movedim(0, -1).numpy() / 2 + 0.5)


def _differ(scene: Scene, edited: Scene) -> bool:
    return (scene.balls, scene.grade, scene.striped) != (edited.balls, edited.grade, edited.striped)


def _with_ball_found(scene: Scene, source: Array, made: Array) -> Scene | None:
    """The scene with a white ball at the result's largest new white patch, if that has about the right size."""
    whiter = (made - source).min(axis=-1) > (255 * COLOURS["white"][0] - source).min(axis=-1).clip(min=20) / 2
    labels, count = ndimage.label(whiter)
    patch = labels == 1 + np.bincount(labels.ravel(), minlength=count + 2)[1:].argmax()
    radius = math.sqrt(patch.mean() / math.pi)
    if not 0.8 < radius / ADDED_RADIUS < 1.25:
        return None
    y, x = (np.array(ndimage.center_of_mass(patch)) + 0.5) / patch.shape
    return replace(scene, balls=(*scene.balls, Ball("white", COLOURS["white"], x, y, radius)))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
