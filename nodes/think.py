"""Step1X Think, and what it shares with the nodes that think as they edit: the critic, and the card of its verdicts."""

from typing import Any

from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_api.latest import io
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, Words
from ..engine.hub.stream import waiting_for
from ..engine.imaging.tensors import pictures_of
from ..engine.pipeline.inputs import check_single
from ..engine.scoring.judges.judge import Judge, NoAnswerError
from ..engine.scoring.reflection.critic import Critic
from ..engine.scoring.reflection.loop import Round, Trace, unusable
from ..engine.scoring.reflection.prompts import load_critic_prompts
from . import cards, inputs
from .common import SCORING, texts_folder
from .judges import examiner_for
from .widgets import required

_ENDINGS = {
    "accept": Notice("cards.accept"),
    "refine": Notice("cards.refine"),
    "retry": Notice("cards.retry"),
    "stopped": Notice("cards.stopped"),
    "none": Notice("cards.no_verdict"),
}


def critic_for(judge: Judge, rubric: str, seed: int) -> Critic:
    if judge.identity.manner.is_editscore:
        raise Step1XError(Notice("scoring.editscore_only_scores"))
    prompts = waiting_for(lambda: load_critic_prompts(rubric, texts_folder()), check_cancel)
    return Critic(examiner_for(judge), prompts, seed, check_cancel)


def rewording(judge: Judge, image: Tensor, instruction: str, seed: int, rubric: str) -> tuple[str, dict[str, Any]]:
    """Returns the rewritten instruction, and the `ui` output that shows it."""
    try:
        rewritten = critic_for(judge, rubric, seed).think(pictures_of(image)[0], instruction)
    except NoAnswerError as error:
        raise unusable(error) from None
    report = cards.report_of(instruction=instruction, rewritten=rewritten)
    report |= {"judge": judge.identity.as_json(), "rubric": {"name": rubric}}
    entries = [cards.entry("", lines=[(Notice("cards.rewritten"), rewritten)])]
    return rewritten, cards.shown(entries, cards.footer_for(report), report)


class Step1XThink(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XThink",
            display_name="Step1X Think",
            category=SCORING,
            description='Rewrites a vague instruction, such as "a week later", as specific changes to your image '
            "that the model can follow.",
            has_intermediate_output=True,
            inputs=[
                inputs.judge(),
                io.Image.Input("image", tooltip="The image that you want to edit. Connect one image, not a batch."),
                inputs.instruction(
                    "Say what you want, in English or Chinese. It can be vague, such as: Show this scene a week later."
                ),
                required("seed", tooltip="Change the seed to get a different wording of the instruction."),
                inputs.rubric(),
            ],
            outputs=[
                io.String.Output(
                    display_name="instruction",
                    tooltip="The rewritten instruction. Connect it to instruction on Step1X Encode Instruction.",
                )
            ],
        )

    @classmethod
    def execute(
        cls, judge: Judge, image: Tensor, instruction: str, seed: int, rubric: str = "published"
    ) -> io.NodeOutput:
        check_single(image)
        rewritten, card = rewording(judge, image, instruction, seed, rubric)
        return io.NodeOutput(rewritten, ui=card)


def card_of(trace: Trace, results: list[Tensor], report: dict[str, Any]) -> dict[str, list[Any]]:
    """The `ui` output of Step1X Think and Reflect. `results` has each round's image."""
    entries = [cards.entry("", lines=[(Notice("cards.rewritten"), trace.rewritten)])] if trace.rewritten else []
    entries += [_entry(each, results[each.index], trace.has_winner and each is trace.best) for each in trace.rounds]
    return cards.shown(entries, cards.footer_for(trace.setup), report)


def _entry(current: Round, result: Tensor, is_best: bool) -> dict[str, Any]:
    start, thought = Notice("cards.the_source"), current.decision.thought if current.decision else ""
    if current.starts_from is not None:
        start = Notice("cards.earlier_round", number=current.starts_from + 1)
    lines: list[tuple[Words, Words]] = [
        (Notice("cards.asked"), current.instruction),
        (Notice("cards.thought"), thought),
    ]
    lines += [(Notice("cards.no_verdict"), failure.words) for failure in current.failures]
    title = Notice("cards.round", number=current.index + 1, start=start, ending=_ENDINGS[current.action])
    return cards.scored_entry(title, pictures_of(result)[0], current.score, current.fault, lines, is_best)
