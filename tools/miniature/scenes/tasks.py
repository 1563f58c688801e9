"""The edits that mini-scenes learns, and scenes to try each of them on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from .world import COLOURS, Ball, Colour, Scene, random_wall

SMALL, LARGE = (0.018, 0.035), (0.045, 0.1)
"""The ranges of the balls' radii. At size 1024, a small ball is 37 to 72 pixels across."""
ADDED_RADIUS = 0.1
_MOVE = 0.25
_GAP = 0.03
_LUMA = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Stage:
    """Places balls at random, so that none touches another."""

    random: np.random.RandomState
    aspect: float = 1.0
    zoom: float = 1.0
    tokens: tuple[int, int] = (8, 8)
    """How many tokens the picture has across and down."""
    taken: list[Ball] = field(default_factory=list)

    def place(self, name: str, radius: float, *offsets: tuple[float, float]) -> Ball | None:
        """Also keep room for a ball at each of `offsets` from this one. Returns None if there is no room."""
        colour = np.array(COLOURS[name]) + self.random.uniform(-0.06, 0.06, 3) * (name != "white")
        for x, y in self.random.uniform(size=(40, 2)):
            ball = Ball(name, (colour[0], colour[1], colour[2]), x, y, radius * self.zoom)
            places = [ball, *(self.moved(ball, *offset) for offset in offsets)]
            if all(map(self._is_free, places)):
                self.taken.extend(places)
                return ball
        return None

    def places_to_add(self, scene: Scene) -> list[Ball]:
        """Every white ball that could be added. Each is centred on a token's corner, so its shape is quick to learn."""
        (across, down), stage = self.tokens, replace(self, taken=list(scene.balls))
        corners = product(np.arange(1, across) / across, np.arange(1, down) / down)
        balls = (Ball("white", COLOURS["white"], x, y, ADDED_RADIUS * self.zoom) for x, y in corners)
        return list(filter(stage._is_free, balls))

    def moved(self, ball: Ball, right: float, down: float) -> Ball:
        stretch = math.sqrt(self.aspect)
        return replace(ball, x=ball.x + right / stretch, y=ball.y + down * stretch)

    def _is_free(self, ball: Ball) -> bool:
        stretch = math.sqrt(self.aspect)
        room = min(min(ball.x, 1 - ball.x) * stretch, min(ball.y, 1 - ball.y) / stretch)
        return room > ball.radius * (self.zoom == 1) and all(  # a close-up may cut its balls
            math.hypot((ball.x - b.x) * stretch, (ball.y - b.y) / stretch) > ball.radius + b.radius + _GAP
            for b in self.taken
        )


Edit = Callable[[Scene, Stage], Scene]


@dataclass(frozen=True)
class Task:
    kind: str
    """The heading that the benchmark reports it under."""
    edit: Edit
    subject: str | None = None
    """The colour of the balls that it changes."""


def _remove(name: str) -> Edit:
    return lambda scene, stage: replace(scene, balls=tuple(ball for ball in scene.balls if ball.name != name))


def _move(scene: Scene, stage: Stage) -> Scene:
    return replace(scene, balls=tuple(stage.moved(b, _MOVE, 0) if b.name == "green" else b for b in scene.balls))


def _recolour(pick: Callable[..., Ball | None]) -> Edit:
    def edit(scene: Scene, stage: Stage) -> Scene:
        named = pick((ball for ball in scene.balls if ball.name == "yellow"), key=lambda ball: ball.x, default=None)
        return replace(
            scene,
            balls=tuple(replace(b, name="purple", colour=COLOURS["purple"]) if b is named else b for b in scene.balls),
        )

    return edit


def _add(scene: Scene, stage: Stage) -> Scene:
    places = stage.places_to_add(scene)
    return replace(scene, balls=(*scene.balls, places[stage.random.randint(len(places))])) if places else scene


def _grade(red: Colour, green: Colour, blue: Colour) -> Edit:
    return lambda scene, stage: replace(scene, grade=(red, green, blue))


TASKS = {
    "remove_red": Task("remove", _remove("red"), "red"),
    "remove_blue": Task("remove", _remove("blue"), "blue"),
    "move_green": Task("move", _move, "green"),
    "left_yellow": Task("one of two", _recolour(min), "yellow"),
    "right_yellow": Task("one of two", _recolour(max), "yellow"),
    "add_white": Task("add", _add),
    "darker": Task("tone", _grade((0.6, 0, 0), (0, 0.6, 0), (0, 0, 0.6))),
    "warmer": Task("tone", _grade((1.12, 0.08, 0), (0, 1, 0), (0, 0, 0.65))),
    "grey": Task("tone", _grade(_LUMA, _LUMA, _LUMA)),
    "stripes": Task("redraw", lambda scene, stage: replace(scene, striped=True)),
}


def random_scene(stage: Stage, subject: str | None, small: bool, more: int = 0) -> Scene:
    """A scene with balls of the colour `subject`, and of some other colours.

    `small` is about the subject. `more` repeats it, so that training learns more from one scene.
    """
    random = stage.random
    others = [name for name in random.permutation(["red", "green", "blue", "yellow"]) if name != subject]
    balls = [] if subject is None else _balls(stage, subject, SMALL if small else LARGE)
    for _ in range(more if subject not in (None, "yellow") else 0):
        balls += _balls(stage, str(subject), (SMALL[0], LARGE[1]))
    for name in others[: random.randint(1, 4 if stage.zoom == 1 else 2)]:
        balls += _balls(stage, str(name), (SMALL[0], 0.08))
    return Scene(random_wall(random, stage.zoom), random.uniform(-0.1, 0.1), tuple(balls))


def _balls(stage: Stage, name: str, radii: tuple[float, float]) -> list[Ball]:
    """A green ball has room to move. A red one may have a reflection. Yellow ones come in pairs, blue up to three."""
    random, radius = stage.random, stage.random.uniform(*radii)
    if name == "red" and random.uniform() < 0.5:
        below = (0.0, random.uniform(0.25, 0.5))
        ball = stage.place(name, radius, below)
        return [] if ball is None else [ball, replace(stage.moved(ball, *below), opacity=0.3)]
    if name == "yellow":
        beside = (random.uniform(0.25, 0.65), random.uniform(-0.4, 0.4))
        ball = stage.place(name, radius, beside)
        return [] if ball is None else [ball, stage.moved(ball, *beside)]
    count = random.randint(1, 4) if name == "blue" else 1
    placed = (stage.place(name, random.uniform(*radii), *[(_MOVE, 0.0)] * (name == "green")) for _ in range(count))
    return [ball for ball in placed if ball is not None]
