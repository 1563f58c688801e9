"""Step1X Think and Reflect, which has a judge review an edit and tries again."""

from typing import Any

import comfy.model_patcher
import comfy.sd
import torch
from comfy_api.latest import io
from PIL import Image
from torch import Tensor

from ..engine.common.options import MAX_ROUNDS, TURBO
from ..engine.dit.comfy_model import step1x_model
from ..engine.imaging.tensors import to_picture
from ..engine.pipeline.encode import EditRequest
from ..engine.pipeline.inputs import check_single
from ..engine.pipeline.results import Results, layers_of
from ..engine.scoring.judges.judge import Judge
from ..engine.scoring.reflection.loop import Trace, reflect
from ..engine.turbo.turbo_edit import editor_for
from ..model_loaders.judges import EncoderJudge
from . import cards, inputs
from .common import SCORING, JudgeType, messages, texts_folder
from .editor import live
from .judges import failed_runs, notes_on
from .lora import check_stock_loras, stock_loras
from .photos.upstream import check_loaders
from .think import card_of, critic_for

_STOCK_ENCODER = (
    "Only v1.2's text encoder was trained to review edits, so extra rounds will help little with this one. "
    "Connect Step1X Load Judge to the judge input."
)


class Step1XReflect(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XReflect",
            display_name="Step1X Think and Reflect",
            category=SCORING,
            description="Edits your image and has a judge review the result. The judge accepts it, asks for a "
            "further edit, or starts again from the original. The best result is returned. This one "
            "node does the encoding, sampling and decoding.",
            has_intermediate_output=True,
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Connect the model from Step1X Load Model. If you use LoRAs, connect the last LoRA node "
                    "instead.",
                ),
                io.Clip.Input(
                    "clip",
                    tooltip="Connect the text encoder from Step1X Load Encoder. It also acts as the judge, unless you "
                    "connect another one.",
                ),
                io.Vae.Input("vae", tooltip="Connect the VAE from Step1X Load VAE."),
                io.Image.Input("image", tooltip="The image that you want to edit. Connect one image, not a batch."),
                inputs.instruction(),
                io.Boolean.Input(
                    "think",
                    default=True,
                    tooltip="When this is on, the judge rewrites your instruction as specific changes before the "
                    "first edit. Turn it off to use your exact words.",
                ),
                io.Int.Input(
                    "rounds",
                    default=3,
                    min=1,
                    max=MAX_ROUNDS,
                    tooltip="The greatest number of edits to make. The node stops earlier if the judge accepts a "
                    "result. The model's authors found little gain beyond 3.",
                ),
                inputs.advanced(inputs.size()),
                inputs.seed(
                    "The seed for the first round. Each later round adds 1 to it. Try another seed if you do "
                    "not like the edit."
                ),
                inputs.advanced(inputs.steps()),
                inputs.advanced(inputs.cfg()),
                JudgeType.Input(
                    "judge",
                    optional=True,
                    tooltip="Connect Step1X Load Judge to rewrite and review with another model than the text "
                    "encoder. This is recommended for v1.0 and v1.1. EditScore cannot be used here, because "
                    "it only gives scores.",
                ),
                io.Mask.Input(
                    "mask",
                    optional=True,
                    tooltip="Connect a mask to edit only the painted area. Without a mask, any part of the image may "
                    "change.",
                ),
                inputs.advanced(inputs.edit_speed()),
                inputs.advanced(inputs.restore()),
                inputs.advanced(inputs.rubric()),
                inputs.preamble(),
                inputs.fill_transparent(),
                inputs.apostrophe_as_letter(),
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

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return failed_runs["Step1XReflect"] + stock_loras.changes()

    @classmethod
    def execute(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        clip: comfy.sd.CLIP,
        vae: comfy.sd.VAE,
        image: Tensor,
        instruction: str,
        think: bool,
        rounds: int,
        size: int,
        seed: int,
        steps: int,
        cfg: float,
        judge: Judge | None = None,
        mask: Tensor | None = None,
        speed: str = "exact",
        restore: str = "auto",
        rubric: str = "published",
        preamble: str = "",
        fill_transparent: bool = False,
        apostrophe_as_letter: bool = True,
    ) -> io.NodeOutput:
        check_single(image)
        warnings = [] if judge or step1x_model(model).release.tuned_encoder else [_STOCK_ENCODER]
        warnings += check_stock_loras(cls, model) + check_loaders(cls, "image")
        request = EditRequest(
            instruction, "", size, None, apostrophe_as_letter, preamble, fill_transparent=fill_transparent
        )
        editor = editor_for(speed)(model, clip, vae, request, texts_folder(), steps, cfg, speed, restore, mask)
        results: list[Tensor] = []
        changed: list[Tensor] = []
        notes: list[str] = []

        def edit(starts_from: int | None, wording: str, own_seed: int) -> Image.Image:
            start = image if starts_from is None else results[starts_from]
            made = (editor if starts_from is None else editor.after_filling(image))(
                start, wording, own_seed, warnings.append
            )
            results.append(made.images)
            notes.extend(f"Round {len(results)}: {note}" for note in made.notes[:1] if speed == TURBO)
            changed.append(made.masks if starts_from is None else torch.maximum(made.masks, changed[starts_from]))
            return to_picture(results[-1][0])

        critic = critic_for(judge or EncoderJudge(clip), rubric, seed)

        def show_so_far(trace: Trace) -> None:
            live.show(card_of(trace, results, {}))

        trace = reflect(critic, edit, to_picture(image[0]), instruction, rounds, think, show_so_far)
        failed_runs["Step1XReflect"] += bool(trace.warnings)
        if not trace.has_winner:
            warnings.append(f"The judge preferred no round, so round {trace.best.index + 1} was kept.")
        report, warnings = trace.as_json(), list(dict.fromkeys(warnings + trace.warnings))
        ui = card_of(trace, results, report) | messages(warnings, notes + notes_on(judge))
        best = Results(results[trace.best.index], changed[trace.best.index])
        outputs = best.images, torch.cat(results), cards.as_text(report), best.masks, layers_of(image, best)
        return io.NodeOutput(*outputs, ui=ui)
