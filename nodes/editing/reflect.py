"""Step1X Think and Reflect, which has a judge review an edit and tries again."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io
from PIL import Image
from torch import Tensor

from ...engine.common.notices import Notice, about, collected, note, warn
from ...engine.common.options import MAX_ROUNDS, EditOptions
from ...engine.dit.comfy_model import step1x_model
from ...engine.edit import edit
from ...engine.imaging.arrays import Array
from ...engine.imaging.patch import Patch, Patched
from ...engine.imaging.tensors import kept_pixels_of, pictures_of, pixels_of
from ...engine.pipeline.inputs import check_single
from ...engine.pipeline.results import Results
from ...engine.scoring.judges.judge import Judge
from ...engine.scoring.reflection.loop import reflect
from ...model_loaders.judges import EncoderJudge
from .. import cards, inputs
from ..common import SCORING, JudgeType
from ..editor import live
from ..judges import failed_runs
from ..think import card_of, critic_for
from ..widgets import required, widget, with_options
from .whole import EditingNode, main_inputs


class Step1XReflect(EditingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XReflect",
            display_name="Step1X Think and Reflect",
            category=SCORING,
            description="Edits your image and has a judge review the result. The judge accepts it, asks for a "
            "further edit, or starts again from the original. The best result is returned. This one "
            "node does the encoding, sampling and decoding.",
            has_intermediate_output=True,
            inputs=[
                *main_inputs(),
                inputs.think(default=True),
                io.Int.Input(
                    "rounds",
                    default=3,
                    min=1,
                    max=MAX_ROUNDS,
                    tooltip="The greatest number of edits to make. The node stops earlier if the judge accepts a "
                    "result. The model's authors found little gain beyond 3.",
                ),
                required("size", advanced=True),
                required(
                    "seed",
                    tooltip="The seed for the first round. Each later round adds 1 to it. Try another seed if you do "
                    "not like the edit.",
                ),
                required("steps", advanced=True),
                required("cfg", advanced=True),
                JudgeType.Input(
                    "judge",
                    optional=True,
                    tooltip="Connect Step1X Load Judge to rewrite and review with another model than the text "
                    "encoder. This is recommended for v1.0 and v1.1. EditScore cannot be used here, because "
                    "it only gives scores.",
                ),
                inputs.mask(),
                widget("speed", advanced=True),
                widget("restore"),
                inputs.advanced(inputs.rubric()),
                widget("preamble"),
                widget("fill_transparent"),
                widget("apostrophe_as_letter"),
            ],
            outputs=[
                io.Image.Output(
                    display_name="best",
                    tooltip="The image from the round with the highest score. Connect it to Step1X Save Photo.",
                ),
                io.Image.Output(
                    display_name="rounds", tooltip="The images from all rounds as a batch, in the order they were made."
                ),
                io.String.Output(
                    display_name="trace",
                    tooltip="A record of each round's instruction, scores and decision, as JSON text.",
                ),
                inputs.changed_output(),
                inputs.layer_output(),
            ],
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, EditOptions.options())

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return failed_runs["Step1XReflect"] + super().fingerprint_inputs()

    @classmethod
    def execute(
        cls, think: bool, rounds: int, judge: Judge | None = None, rubric: str = "published", **named: Any
    ) -> io.NodeOutput:
        job, images, changed = cls.job(**named), list[Tensor](), list[Array]()
        check_single(job.image)
        if not (judge or step1x_model(job.model).release.tuned_encoder):
            warn(Notice("edit.stock_encoder_as_critic"))

        def one_round(starts_from: int | None, wording: str, seed: int) -> Image.Image:
            start = job if starts_from is None else job.continued_on(images[starts_from])
            with collected() as said:  # the judge sees each round at full strength
                made = edit(replace(start, instruction=wording).having(seed=seed, strength=1.0))
            warn(*(each.words for each in said if each.level == "warning"))
            with about(Notice("edit.round", number=len(images) + 1)):
                note(*(each.words for each in said if each.level == "note"))
            images.append(made.images)
            changed.append(np.maximum(made.frames[0].mask(), 0 if starts_from is None else changed[starts_from]))
            return pictures_of(made.images)[0]

        critic = critic_for(judge or EncoderJudge(job.clip), rubric, job.options.seed)
        source = pictures_of(job.image)[0]
        trace = reflect(
            critic,
            one_round,
            source,
            job.instruction,
            rounds,
            think,
            lambda so_far: live.show(card_of(so_far, images, {})),
        )
        failed_runs["Step1XReflect"] += bool(trace.warnings)
        if not trace.has_winner:
            warn(Notice("edit.no_round_preferred", number=trace.best.index + 1))
        report = trace.as_json()
        patch = Patch.whole(pixels_of(images[trace.best.index])[0], changed[trace.best.index])
        best = Results(
            [Patched(kept_pixels_of(job.image)[0], patch, job.options.fill_transparent, job.instruction)]
        ).faded(job.options.strength)
        outputs = best.images, torch.cat(images), cards.as_text(report), best.masks, best.layers
        return io.NodeOutput(*outputs, ui=card_of(trace, images, report))
