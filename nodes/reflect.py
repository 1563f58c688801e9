"""v1.2's thinking and reflection."""

from typing import Any

import comfy.model_patcher
import comfy.sd
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_api.latest import io
from PIL import Image
from torch import Tensor

from ..errors import Step1XError
from ..imaging.tensors import to_picture
from ..model.edit import EditRequest
from ..model.native import step1x_model
from ..model.sources import check_single
from ..model.whole_edit import WholeEdit
from ..model_loaders.judges import EncoderJudge
from ..scoring.critic import Critic
from ..scoring.critic_prompts import load_critic_prompts
from ..scoring.judge import Judge, NoAnswerError
from ..scoring.reflection import FORMAT_VERSION, Round, reflect, unusable
from ..settings import MAX_ROUNDS
from . import cards, inputs
from .common import SCORING, JudgeType, texts_folder
from .judges import examiner_for

_STOCK_ENCODER = "Only v1.2's encoder was tuned to reflect, and this one gains little from it. Connect a judge."


def _critic(judge: Judge, rubric: str, seed: int) -> Critic:
    if judge.identity.manner.is_editscore:
        raise Step1XError(
            "EditScore only scores: it cannot rewrite an instruction or decide what to do next. "
            "Use it in Step1X Best Of, and use v1.2's encoder or an endpoint here."
        )
    return Critic(examiner_for(judge), load_critic_prompts(rubric, texts_folder()), seed, check_cancel)


class Step1XThink(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XThink",
            display_name="Step1X Think",
            category=SCORING,
            description='Rewrites an abstract instruction, such as "a week later", as concrete changes to the picture.',
            has_intermediate_output=True,
            inputs=[
                inputs.judge(),
                io.Image.Input("image", tooltip="The picture to edit."),
                inputs.instruction("What you want, in English or Chinese. It may be vague."),
                inputs.seed("Another seed gives another wording."),
                inputs.rubric(),
            ],
            outputs=[io.String.Output(display_name="instruction", tooltip="For Step1X Encode Instruction.")],
        )

    @classmethod
    def execute(
        cls, judge: Judge, image: Tensor, instruction: str, seed: int, rubric: str = "published"
    ) -> io.NodeOutput:
        check_single(image)
        try:
            rewritten = _critic(judge, rubric, seed).think(to_picture(image[0]), instruction)
        except NoAnswerError as error:
            raise unusable(error) from None
        report = {"version": FORMAT_VERSION, "instruction": instruction, "rewritten": rewritten}
        report |= {"judge": judge.identity.as_json(), "rubric": {"name": rubric}}
        entries = [cards.entry("", lines=[("Rewritten", rewritten)])]
        return io.NodeOutput(rewritten, ui=cards.shown(entries, cards.footer_for(report), report))


class Step1XReflect(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XReflect",
            display_name="Step1X Think and Reflect",
            category=SCORING,
            description="Edits, judges the result, and then accepts it, refines it or starts again. Returns the best.",
            has_intermediate_output=True,
            inputs=[
                io.Model.Input("model", tooltip="The model, after any LoRAs."),
                io.Clip.Input("clip", tooltip="From Step1X Load Encoder. It also judges, unless a judge is connected."),
                io.Vae.Input("vae", tooltip="The VAE."),
                io.Image.Input("image", tooltip="The picture to edit."),
                inputs.instruction(),
                io.Boolean.Input("think", default=True, tooltip="First rewrite the instruction as concrete changes."),
                io.Int.Input(
                    "rounds",
                    default=3,
                    min=1,
                    max=MAX_ROUNDS,
                    tooltip="The most edits to make. The publisher finds little gain past 3.",
                ),
                inputs.size(),
                inputs.seed("For the first round; each later round adds 1."),
                inputs.steps(),
                inputs.cfg(),
                JudgeType.Input("judge", optional=True, tooltip="Thinks and judges in the encoder's place."),
                io.Mask.Input("mask", optional=True, tooltip="Edit only here."),
                inputs.speed(),
                inputs.restore(),
                inputs.rubric(),
                inputs.preamble(),
            ],
            outputs=[
                io.Image.Output(display_name="best", tooltip="The round with the highest score."),
                io.Image.Output(display_name="rounds", tooltip="Every round's picture, in order."),
                io.String.Output(display_name="trace", tooltip="What was asked, seen and decided, as JSON."),
            ],
        )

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
    ) -> io.NodeOutput:
        check_single(image)
        warnings = [] if judge or step1x_model(model).release.tuned_encoder else [_STOCK_ENCODER]
        request = EditRequest(instruction, size=size, preamble=preamble)
        editor = WholeEdit(model, clip, vae, request, texts_folder(), steps, cfg, speed, restore, mask)
        results: list[Tensor] = []

        def edit(starts_from: int | None, wording: str, own_seed: int) -> Image.Image:
            start = image if starts_from is None else results[starts_from]
            results.append(editor(start, wording, own_seed, warnings.append).images)
            return to_picture(results[-1][0])

        critic = _critic(judge or EncoderJudge(clip), rubric, seed)
        trace = reflect(critic, edit, to_picture(image[0]), instruction, rounds, think)
        entries = [cards.entry("", lines=[("Rewritten", trace.rewritten)])] if trace.rewritten else []
        entries += [_entry(each, results[each.index], each is trace.best) for each in trace.rounds]
        report, warnings = trace.as_json(), list(dict.fromkeys(warnings + trace.warnings))
        ui = cards.shown(entries, cards.footer_for(trace.setup), report, warnings)
        return io.NodeOutput(results[trace.best.index], torch.cat(results), cards.as_text(report), ui=ui)


def _entry(current: Round, result: Tensor, is_best: bool) -> dict[str, Any]:
    start = "the source" if current.starts_from is None else f"round {current.starts_from + 1}"
    lines = [("Asked", current.instruction), ("Thought", current.decision.thought if current.decision else "")]
    lines += [("No verdict", str(failure)) for failure in current.failures]
    title = f"Round {current.index + 1}, from {start}: {current.action}"
    return cards.scored_entry(title, to_picture(result[0]), current.score, current.fault, lines, is_best)
