"""Step1X Draft and Step1X Finish Draft: the two halves of the speed turbo, with a choice between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker
from PIL import ImageDraw, ImageFont
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.options import MAX_SEED, MAX_TRIES, TURBO
from ..engine.imaging.arrays import as_picture
from ..engine.imaging.tensors import from_array, to_tensor
from ..engine.pipeline.inputs import check_single
from ..engine.pipeline.results import layers_of
from ..engine.turbo.drafting import Draft, make_drafts, why_no_draft
from ..engine.turbo.finishing import finish
from . import edit_image, inputs
from .common import CATEGORY, messages
from .lora import check_stock_loras, stock_loras
from .photos.upstream import check_loaders

DraftsType = io.Custom("STEP1X_DRAFTS")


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


class Step1XDraft(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDraft",
            display_name="Step1X Draft",
            category=CATEGORY,
            description="Makes several quick, small drafts of an edit. Step1X Finish Draft then takes the one that you "
            "choose to full size.",
            has_intermediate_output=True,
            inputs=[
                *edit_image.main_inputs("The image that you want to edit. Connect one image, not a batch."),
                io.Int.Input(
                    "tries",
                    default=4,
                    min=1,
                    max=MAX_TRIES,
                    tooltip="How many drafts to make, using seed, seed + 1 and so on. Each is about a sixteenth of the "
                    "work of an exact edit.",
                ),
                inputs.mask(),
                *(each for each in edit_image.advanced_inputs() if each.id not in ("speed", "strength")),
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

    @classmethod
    def validate_inputs(cls, instruction: str | None = None) -> bool | str:
        return edit_image.Step1XEditImage.validate_inputs(instruction)

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return stock_loras.changes()

    @classmethod
    def execute(cls, image: Tensor, instruction: str, tries: int, seed: int = 0, **settings: Any) -> io.NodeOutput:
        check_single(image)
        editor = edit_image.editor_from(instruction=instruction, speed=TURBO, **settings)
        if reason := why_no_draft(editor):
            raise Step1XError(f"{reason} Raise it, or use Step1X Edit Image.")
        warnings, seeds = check_stock_loras(cls, editor.model), [(seed + each) & MAX_SEED for each in range(tries)]
        warnings += check_loaders(cls, "image")
        drafts = make_drafts(editor, image, instruction, seeds, warnings.append)
        warnings += [
            f"Draft {number}: Finishing it makes the edit again at full size, because {draft.reading.doubt}."
            for number, draft in enumerate(drafts, 1)
            if draft.reading.doubt
        ]
        numbered = torch.stack([_numbered(draft, number) for number, draft in enumerate(drafts, 1)])
        previews = from_array(np.stack([draft.preview for draft in drafts]))
        source, shown = from_array(drafts[0].source)[None], messages(list(dict.fromkeys(warnings)))
        return io.NodeOutput(Drafts(tuple(drafts)), previews, source, instruction, numbered, ui=shown)


class Step1XFinishDraft(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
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
                inputs.strength(),
            ],
            outputs=[inputs.image_output(), inputs.changed_output(), inputs.layer_output()],
        )

    @classmethod
    def execute(cls, drafts: Drafts, pick: int, best_index: int | None = None, strength: float = 1.0) -> io.NodeOutput:
        count = len(drafts.tries)
        if not pick and best_index is None:
            note = "Set pick to the number of the draft that you like, and click Run again."
            return io.NodeOutput(*[ExecutionBlocker(None)] * 3, ui=messages(notes=[note]))
        if (number := pick or (best_index or 0) + 1) > count:
            raise Step1XError(f"There is no draft {number}: the last is draft {count}. Lower pick, or raise tries.")
        draft, warnings = drafts.tries[number - 1], list[str]()
        results = finish(draft, strength, warnings.append, count)
        notes = [f"Finished draft {number}, which has seed {draft.seed}.", *results.notes]
        shown = messages(list(dict.fromkeys([*warnings, *results.warnings])), notes)
        return io.NodeOutput(results.images, results.masks, layers_of(draft.edit.source, results), ui=shown)
