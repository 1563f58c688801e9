"""Step1X Draft and Step1X Finish Draft: the two halves of the speed turbo, with a choice between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker
from PIL import ImageDraw, ImageFont
from torch import Tensor

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, note, warn
from ...engine.common.options import FADE, MAX_TRIES, REDRAW, TURBO, EditOptions
from ...engine.edit import finish_draft
from ...engine.imaging.arrays import as_picture
from ...engine.imaging.tensors import from_array, to_tensor
from ...engine.pipeline.inputs import check_single
from ...engine.turbo.drafting import Draft, make_drafts, why_no_draft
from .. import inputs
from ..common import CATEGORY
from ..widgets import with_options
from .whole import EditingNode, main_inputs

DraftsType = io.Custom("STEP1X_DRAFTS")
_OF_FINISHING = EditOptions.names(REDRAW, FADE)
_OF_DRAFTING = [name for name in EditOptions.options() if name not in ("speed", *_OF_FINISHING)]


@dataclass(frozen=True)
class Drafts:
    tries: tuple[Draft, ...]


def _numbered(draft: Draft, number: int) -> Tensor:
    picture = as_picture(draft.preview)
    side = min(picture.size) / 7
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, side, side), "black")
    draw.text((side / 2, side / 2), str(number), "white", ImageFont.load_default(0.7 * side), "mm")
    return to_tensor(picture)


class Step1XDraft(EditingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XDraft",
            display_name="Step1X Draft",
            category=CATEGORY,
            description="Makes several quick, small drafts of an edit. Step1X Finish Draft then takes the one that you "
            "choose to full size.",
            has_intermediate_output=True,
            inputs=[
                *main_inputs(),
                io.Int.Input(
                    "tries",
                    default=4,
                    min=1,
                    max=MAX_TRIES,
                    tooltip="How many drafts to make, using seed, seed + 1 and so on. Each is about a sixteenth of the "
                    "work of an exact edit.",
                ),
                inputs.mask(),
            ],
            outputs=[
                DraftsType.Output(display_name="drafts", tooltip="Connect it to Step1X Finish Draft."),
                io.Image.Output(
                    display_name="previews",
                    tooltip="The drafts as a batch of images, or with a mask their close-ups. To have a judge choose, "
                    "connect it to candidates on Step1X Best Of.",
                ),
                io.Image.Output(
                    display_name="source",
                    tooltip="Your image with the size and framing of the previews. Connect it to source on Step1X "
                    "Best Of.",
                ),
                io.String.Output(
                    display_name="instruction", tooltip="Your instruction. Connect it to instruction on Step1X Best Of."
                ),
                # ComfyUI would hide a node's own images behind its last live preview, so another node shows these.
                io.Image.Output(
                    display_name="numbered",
                    tooltip="The drafts with their numbers in the corner. Connect it to Preview Image.",
                ),
            ],
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, _OF_DRAFTING)

    @classmethod
    def execute(cls, tries: int, **named: Any) -> io.NodeOutput:
        job = cls.job(**named, speed=TURBO)
        check_single(job.image)
        if reason := why_no_draft(job.options):
            raise Step1XError(Notice("turbo.no_drafts", reason=reason))
        drafts = make_drafts(job, tries)
        for number, draft in enumerate(drafts, 1):
            if draft.reading.doubt:
                warn(Notice("turbo.doubtful_draft", number=number, doubt=draft.reading.doubt))
        numbered = torch.stack([_numbered(draft, number) for number, draft in enumerate(drafts, 1)])
        previews = from_array(np.stack([draft.preview for draft in drafts]))
        return io.NodeOutput(
            Drafts(tuple(drafts)), previews, from_array(drafts[0].source)[None], job.instruction, numbered
        )


class Step1XFinishDraft(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XFinishDraft",
            display_name="Step1X Finish Draft",
            category=CATEGORY,
            description="Takes one of the drafts from Step1X Draft to your image's full size, with the rest "
            "unchanged. Choosing another draft does not make the drafts again.",
            has_intermediate_output=True,
            inputs=[
                DraftsType.Input("drafts", tooltip="Connect Step1X Draft."),
                io.Int.Input(
                    "pick",
                    default=0,
                    min=0,
                    max=MAX_TRIES,
                    tooltip="The number of the draft to finish. At 0 nothing is finished, so that you can look at "
                    "the drafts first.",
                ),
                io.Int.Input(
                    "best_index",
                    min=0,
                    max=MAX_TRIES - 1,
                    optional=True,
                    force_input=True,
                    tooltip="Connect index from Step1X Best Of to finish the judge's choice while pick is 0.",
                ),
            ],
            outputs=inputs.result_outputs(),
        )
        return with_options(schema, _OF_FINISHING)

    @classmethod
    def execute(cls, drafts: Drafts, pick: int, best_index: int | None = None, **widgets: Any) -> io.NodeOutput:
        count = len(drafts.tries)
        if not pick and best_index is None:
            note(Notice("turbo.pick_a_draft"))
            return io.NodeOutput(*[ExecutionBlocker(None)] * 3)
        if (number := pick or (best_index or 0) + 1) > count:
            raise Step1XError(Notice("turbo.no_such_draft", number=number, count=count))
        draft = drafts.tries[number - 1]
        note(Notice("turbo.finished_draft", number=number, seed=draft.job.options.seed))
        made = finish_draft(draft, EditOptions.of(widgets), count)
        return io.NodeOutput(made.images, made.masks, made.layers)
