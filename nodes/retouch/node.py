"""Step1X Retouch, whose panel `js/retouch/` draws."""

from dataclasses import asdict, replace
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, note, warn
from ...engine.common.options import EditOptions
from ...engine.edit import edit
from ...engine.history.edits import Asked
from ...engine.history.history import History
from ...engine.history.making import edit_of
from ...engine.history.store import Name
from ...engine.history.strokes import MOST_POINTS, Stroke, painted_by
from ...engine.history.tiles import Tiles, mask_tiles
from ...engine.history.work import Work
from ...engine.imaging.arrays import converted
from ...engine.imaging.deferred import Deferred
from ...engine.imaging.masks.selection import merged
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.resampling import resized
from ...engine.imaging.tensors import as_images
from ...engine.pipeline.inputs import check_masks
from .. import inputs
from ..common import CATEGORY, PhotoType
from ..editing.whole import EditingNode, main_inputs
from ..photos.files import PhotoFile, Retouched
from ..widgets import with_options
from . import works

_MODELS = ("model", "clip", "vae")
_FOR_THE_WHOLE = ("strength", "require_mask")  # the panel fades each edit, and shows whether an area is brushed
_HARD = 0.05  # the edit feathers its mask itself


class _FromThePanel(BaseModel):
    strokes: list[Stroke] = Field([], max_length=MOST_POINTS)
    again: Name | None = None
    """The edit to run again, with its own instruction, area and options, and the node's seed."""
    is_pressed: bool = False
    """Whether the panel's own button asks. Run also saves, so it must not repeat a try that was kept or discarded."""


class Step1XRetouch(EditingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        models = main_inputs()[:3]
        for each in models:
            each.optional = each.lazy = True
        schema = io.Schema(
            node_id="Step1XRetouch",
            display_name="Step1X Retouch",
            category=CATEGORY,
            description="Retouches a photo with many edits, each of which you can keep, hide, fade or paint back. "
            "Your work is saved as you go, and the original is never changed.",
            search_aliases=["history", "layers", "undo"],
            is_output_node=True,
            inputs=[
                PhotoType.Input("photo", tooltip="Connect the photo output of Step1X Load Photo."),
                io.String.Input(
                    "instruction",
                    default="",
                    tooltip="What the next try changes. Type it in the panel. If it is empty, the node only gives the "
                    "picture, and no model is loaded.",
                ),
                io.String.Input("panel", default="", tooltip="The area that you brushed. The panel fills this in."),
                *models,
                inputs.mask(),
            ],
            outputs=[
                io.Image.Output(
                    display_name="image",
                    tooltip="The picture that the panel shows. Connect it to Step1X Save Photo, which can also save "
                    "the edits as layers.",
                )
            ],
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, (name for name in EditOptions.options() if name not in _FOR_THE_WHOLE))

    @classmethod
    def validate_inputs(cls) -> bool:
        return True

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return works.fingerprint() + super().fingerprint_inputs()

    @classmethod
    def check_lazy_status(cls, instruction: str, panel: str, **named: Any) -> list[str]:
        is_editing = bool(instruction.strip() or _parsed(panel).again)
        return [name for name in _MODELS if is_editing and name in named and named[name] is None]

    @classmethod
    def execute(
        cls, photo: PhotoFile, instruction: str, panel: str, mask: Tensor | None = None, **named: Any
    ) -> io.NodeOutput:
        if photo.path is None:
            raise Step1XError(Notice("retouch.needs_load_photo"))
        work, given = works.work_on(photo.path, photo.photo), _parsed(panel)
        if photo.has_paint:
            warn(Notice("retouch.paint_is_ignored"))
        if instruction.strip() or given.again:
            if any(named.get(name) is None for name in _MODELS):
                raise Step1XError(Notice("retouch.needs_models"))
            cls._add_try(work, instruction, given, mask, named)
        stage = work.state()[0]
        history = work.untouched.having(stage.visible)
        if stage.shown and not (given.is_pressed or given.again):
            note(Notice("retouch.has_a_try"))
        return io.NodeOutput(Deferred([Retouched(photo.path, history)], (*photo.photo.size[::-1], history.channels)))

    @classmethod
    def _add_try(
        cls, work: Work, instruction: str, given: _FromThePanel, mask: Tensor | None, named: dict[str, Any]
    ) -> None:
        (stage := work.state()[0]).check_room()
        history, (width, height) = work.untouched.having(stage.edits), work.untouched.photo.size
        strength = 1.0
        if given.again:
            strength = (old := stage.find(given.again)).strength
            asked = old.made.asked if old in stage.tries else replace(old.made.asked, replaces=old.id)
            history = history.having(list(takewhile(lambda each: each.id != asked.replaces, stage.edits)))
            named |= _options_of(asked) | {"seed": named.get("seed", 0)}
        else:
            asked = Asked(instruction.strip(), area=_area(given, mask, history))
        below = Photo(history.part(everything := (0, 0, width, height)), history.photo.metadata)
        area = asked.area.drawn_on(np.zeros((height, width), np.uint8), everything) if asked.area.by_place else None
        masks = None if area is None else torch.from_numpy(converted(area, np.float32))[None]
        job = cls.job(image=as_images(below.view()), instruction=asked.instruction, mask=masks, **named)
        asked = replace(asked, options=asdict(job.options))
        if not (given.is_pressed or given.again) and work.has_tried(asked.key):
            note(Notice("retouch.was_tried"))
            return
        new = edit_of(history, below, edit(job).frames[0].patch, asked).faded(strength)
        work.change(lambda latest: latest.with_try(new), asked.key)
        works.announce(work)


def _parsed(panel: str) -> _FromThePanel:
    try:
        return _FromThePanel.model_validate_json(panel or "{}")
    except ValidationError:
        raise Step1XError(Notice("retouch.bad_panel")) from None


def _options_of(asked: Asked) -> dict[str, Any]:
    known = {name: each for name, each in EditOptions.options().items() if name in asked.options}
    return {name: each.checked(name, asked.options[name]) for name, each in known.items()}


def _area(given: _FromThePanel, mask: Tensor | None, history: History) -> Tiles:
    """What was brushed in the panel, or else the mask input."""
    size, masks = history.photo.size, check_masks(mask, 1)
    painted = masks[0].numpy() if masks is not None and masks.any() else None
    if given.strokes:
        if not (brushed := painted_by(given.strokes, size, _HARD)).by_place:
            raise Step1XError(Notice("retouch.brushed_outside"))
        if painted is not None:
            note(Notice("retouch.mask_is_unused"))
        return brushed
    if painted is None:
        return Tiles()
    note(Notice("retouch.mask_is_used"))
    return mask_tiles(converted(resized(merged([painted]), size), np.uint8))
