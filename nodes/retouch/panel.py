"""The routes of Step1X Retouch's panel. None of them needs a model."""

import asyncio
from dataclasses import asdict, replace
from typing import Any, Literal

import numpy as np
from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from ...engine.common.errors import Step1XError, explaining_os_errors, first_line
from ...engine.common.notices import Notice, in_every_language
from ...engine.history.edits import Edit
from ...engine.history.parts import parts_of, with_part
from ...engine.history.stage import Stage
from ...engine.history.strokes import Stroke, painted_by
from ...engine.history.work import Work
from ...engine.imaging.arrays import converted
from ...engine.imaging.files import pixels_to_png
from ...engine.imaging.photos.photo import Photo
from ..photos.files import path_of
from ..photos.views import file_behind
from . import works

ROUTE = "/step1x_edit/retouch"
_SOFT = 0.4
_MOST_SEEN = 40_000_000  # pixels, which is more than an 8K screen has


class _Action(BaseModel):
    image: str
    do: Literal["look", "undo", "redo", "show", "keep", "delete", "hide", "fade", "part", "paint"] = "look"
    edit: str = ""
    is_on: bool = True
    """Whether the edit is hidden, the part is kept, or the brush takes the model's picture."""
    strength: float = Field(1, ge=0, le=1)
    part: int = 0
    stroke: Stroke | None = None
    outlined: str | None = None
    """The edit whose parts the answer is to have."""


class _View(BaseModel):
    image: str
    side: Literal["before", "after"]
    left: int = Field(0, ge=0)
    top: int = Field(0, ge=0)
    right: int | None = None
    bottom: int = 0
    """Without a box, it is the preview of the whole photo."""


async def act(request: web.Request) -> web.Response:
    """Does what the user did, and answers with how the work then stands."""
    try:
        return web.json_response(await asyncio.to_thread(_acted, _Action.model_validate_json(await request.read())))
    except (Step1XError, ValidationError) as error:
        return _refusal(error)


async def picture(request: web.Request) -> web.Response:
    try:
        data = await asyncio.to_thread(_picture, _View.model_validate(dict(request.query)))
    except (Step1XError, ValidationError) as error:
        return _refusal(error)
    return web.Response(body=data, content_type="image/png", headers={"Cache-Control": "no-store"})


def _refusal(error: Step1XError | ValidationError) -> web.Response:
    words = error if isinstance(error, Step1XError) else Notice("retouch.bad_request", cause=first_line(error))
    return web.json_response({"error": in_every_language(words)}, status=400)


@explaining_os_errors()
def _acted(action: _Action) -> dict[str, Any]:
    work = works.work_on(path_of(file_behind(action.image)))
    if action.do == "undo":
        work.undo()
    elif action.do == "redo":
        work.redo()
    elif action.do != "look":
        work.change(lambda stage: _changed(stage, action, work))
    if action.do != "look":
        works.announce(work)
    return _described(work, action.outlined)


def _changed(stage: Stage, action: _Action, work: Work) -> Stage:
    chosen, photo = stage.find(action.edit), work.untouched.photo
    if action.do == "delete":
        return stage.without(chosen.id)
    if action.do in ("show", "keep"):
        if all(each is not chosen for each in stage.tries):  # another tab has kept it
            return stage
        return replace(stage, shown=chosen.id) if action.do == "show" else stage.kept(chosen.id)
    if action.do == "hide":
        new = replace(chosen, is_hidden=action.is_on)
    elif action.do == "fade":
        new = chosen.faded(action.strength)
    elif action.do == "part":
        new = with_part(chosen, action.part, action.is_on, photo.pixels, work.untouched.step)
    else:
        strokes = [action.stroke] if action.stroke else []
        new = chosen.painted(painted_by(strokes, photo.size, _SOFT), photo.pixels, action.is_on)
    return stage.changing(chosen.id, lambda _: new)


def _described(work: Work, outlined: str | None) -> dict[str, Any]:
    stage, revision, can_undo, can_redo = work.state()
    history = work.untouched.having(stage.visible)
    outdated, size = history.outdated(), history.photo.size

    def row(edit: Edit) -> dict[str, Any]:
        own = {"id": edit.id, "instruction": edit.instruction, "strength": edit.strength, "box": edit.mask.bounds()}
        asked = {"replaces": edit.made.asked.replaces, "seed": str(edit.made.asked.options.get("seed", ""))}
        return own | asked | {"isHidden": edit.is_hidden, "isOutdated": edit.id in outdated}

    chosen = next((each for each in history.edits if each.id == outlined), None)
    return {
        "work": work.folder.name,
        "revision": revision,
        "size": size,
        "step": history.step,
        "edits": [*map(row, stage.edits)],
        "tries": [*map(row, stage.tries)],
        "shown": stage.shown,
        "canUndo": can_undo,
        "canRedo": can_redo,
        "outlined": chosen and chosen.id,
        "parts": [*map(asdict, parts_of(chosen, size, history.step))] if chosen else [],
    }


@explaining_os_errors()
def _picture(view: _View) -> bytes:
    """Before a try come the kept edits. Without one, it is the original."""
    work = works.work_on(path_of(file_behind(view.image)))
    stage, photo = work.state()[0], work.untouched.photo
    history = work.untouched.having(stage.visible if view.side == "after" else stage.edits if stage.shown else ())
    if view.right is None:
        pixels = history.preview()
    else:
        box = view.left, view.top, min(view.right, photo.size[0]), min(view.bottom, photo.size[1])
        if not (box[2] > box[0] and 0 < (box[2] - box[0]) * (box[3] - box[1]) <= _MOST_SEEN):
            raise Step1XError(Notice("retouch.bad_request", cause=str(box)))
        pixels = history.part(box)
    return pixels_to_png(converted(Photo(pixels, photo.metadata).view(), np.uint8))
