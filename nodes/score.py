"""The nodes that score edits with a judge."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import comfy.utils
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_api.latest import io
from torch import Tensor

from ..engine.common.notices import Notice, Words, about, sentences, warn
from ..engine.hub.stream import waiting_for
from ..engine.imaging.restoring.faults import MESSAGES, fault_of
from ..engine.imaging.tensors import pictures_of
from ..engine.pipeline.inputs import check_images, check_single, pairs_of
from ..engine.pipeline.results import which_image
from ..engine.scoring.judges.judge import Judge
from ..engine.scoring.viescore.ranking import Candidate, rank
from ..engine.scoring.viescore.rubrics import load_rubric
from ..engine.scoring.viescore.score import Score, mean_of
from ..engine.scoring.viescore.scorer import Scorer, at_judges_size
from . import cards, inputs
from .common import SCORING, texts_folder
from .judges import examiner_for, failed_runs


def _scorer(judge: Judge, rubric: str, passes: int) -> Scorer:
    manner = judge.identity.manner
    prompts = waiting_for(lambda: load_rubric(rubric, manner, texts_folder()), check_cancel)
    return Scorer(examiner_for(judge), prompts, passes)


def _progress(pictures: int, passes: int) -> Callable[[], None]:
    return partial(comfy.utils.ProgressBar(2 * pictures * passes).update, 1)


def _warn_of_failures(node: str, scores: Iterable[tuple[Words, Score | None]]) -> None:
    failed = [(name, score) for name, score in scores if score and score.failures]
    failed_runs[node] += bool(failed)
    for name, score in failed:
        what = Notice("scoring.some_passes_failed") if score.passes else Notice("scoring.no_score")
        with about(name):
            warn(sentences(what, score.failures[0].words))


def _number(score: Score | None, name: str) -> Any:
    why = f"The judge gave no score. {score.failures[0]}" if score and score.failures else "There is no score."
    return cards.number_or_block(getattr(score, name) if score else None, why)


def _report_output() -> io.String.Output:
    return io.String.Output(
        display_name="report",
        tooltip="The full result as JSON text: every score, the judge and rubric used, and the judge's exact replies.",
    )


class Step1XScore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        numbers = {
            "sc": "Semantic consistency, from 0 to 10. The judge rates how well the edit follows the "
            "instruction and how well it leaves the rest alone, and this is the lower of the two.",
            "pq": "Perceptual quality, from 0 to 10. The judge rates how natural the image looks and how "
            "free of artefacts it is, and this is the lower of the two.",
            "overall": "The overall score, from 0 to 10. It is the square root of sc times pq, so it is high "
            "only when both are.",
        }
        return io.Schema(
            node_id="Step1XScore",
            display_name="Step1X Score",
            category=SCORING,
            description="Has a judge score an edit from 0 to 10, for following the instruction and for image "
            "quality. The edit can come from any model. It uses the VIEScore method, as the "
            "GEdit-Bench benchmark does.",
            is_output_node=True,
            inputs=[
                inputs.judge(),
                inputs.source(),
                io.Image.Input(
                    "edited",
                    tooltip="The image after the edit. If you connect a batch, each image gets its own scores.",
                ),
                inputs.asked_instruction(),
                inputs.rubric(),
                inputs.passes(),
            ],
            outputs=[
                *(io.Float.Output(display_name=n, tooltip=text, is_output_list=True) for n, text in numbers.items()),
                io.String.Output(
                    display_name="reasons",
                    tooltip="The judge's explanation of its scores, as text.",
                    is_output_list=True,
                ),
                _report_output(),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return failed_runs["Step1XScore"]

    @classmethod
    def execute(
        cls, judge: Judge, source: Tensor, edited: Tensor, instruction: str, rubric: str = "published", passes: int = 1
    ) -> io.NodeOutput:
        pairs, scorer = pairs_of(source, edited), _scorer(judge, rubric, passes)
        scores = scorer.score_all(pairs, instruction, check_cancel, _progress(len(pairs), passes))
        faults = [check_cancel() or fault_of(*pair) for pair in pairs]
        names = [which_image(index, len(pairs)) or "" for index in range(len(pairs))]
        for name, fault in zip(names, faults, strict=True):
            if fault:
                with about(name):
                    warn(MESSAGES[fault])
        _warn_of_failures("Step1XScore", zip(names, scores, strict=True))
        means = {name: mean_of(getattr(score, name) for score in scores) for name in ("sc", "pq", "overall")}
        report = cards.report_of(**means, failed=sum(not score.passes for score in scores))
        report["pictures"] = [score.as_json() | {"fault": fault} for score, fault in zip(scores, faults, strict=True)]
        entries = [
            cards.scored_entry(name, pair[1], score, fault)
            for name, pair, score, fault in zip(names, pairs, scores, faults, strict=True)
        ]
        if len(pairs) > 1:
            title = Notice("cards.average", scored=len(pairs) - report["failed"], count=len(pairs))
            entries.insert(0, cards.entry(title, bars=[cards.bar(Notice("cards.overall"), means["overall"])]))
        return io.NodeOutput(
            *([_number(score, name) for score in scores] for name in means),
            ["\n".join(map(str, score.reasons.values() or score.failures)) for score in scores],
            cards.as_text(report),
            ui=cards.shown(entries, cards.footer_for(scorer.setup), report),
        )


def ranking(
    judge: Judge, source: Tensor, candidates: Tensor, instruction: str, rubric: str, passes: int
) -> tuple[list[Candidate], dict[str, Any], dict[str, Any]]:
    """Returns the candidates from best to worst, the report, and the `ui` output that shows them."""
    pairs, scorer = pairs_of(source, candidates), _scorer(judge, rubric, passes)
    pictures = [picture for _, picture in pairs]
    ranked = rank(scorer, pairs[0][0], pictures, instruction, check_cancel, _progress(len(pairs), passes))
    best = ranked[0]
    is_scored, is_earned = bool(best.score and best.score.passes), bool(best.score and best.score.overall)
    if not is_scored:
        warn(Notice("scoring.none_scored"))
    elif not is_earned:
        warn(Notice("scoring.all_zero"))
    names = [Notice("cards.attempt", number=each.index + 1) for each in ranked]
    _warn_of_failures("Step1XBestOf", zip(names, (each.score for each in ranked), strict=True))
    report = cards.report_of(best=best.index if is_scored else None, kept=best.index)
    report["ranked"] = [each.as_json() for each in ranked]
    entries = [
        cards.scored_entry(
            Notice("cards.placed", place=place, title=name) if c.score and c.score.passes else name,
            pictures[c.index],
            c.score,
            c.fault,
            is_best=is_earned and c is best,
        )
        for place, (name, c) in enumerate(zip(names, ranked, strict=True), 1)
    ]
    return ranked, report, cards.shown(entries, cards.footer_for(scorer.setup), report)


class Step1XBestOf(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XBestOf",
            display_name="Step1X Best Of",
            category=SCORING,
            description="Has a judge score several versions of the same edit, and picks the best. A version that "
            "is unchanged or broken never wins.",
            is_output_node=True,
            inputs=[
                inputs.judge(),
                inputs.source(),
                io.Image.Input(
                    "candidates",
                    tooltip="The batch of edited images to choose from. To make one, set tries on Step1X Sampler to 2 "
                    "or more and connect Step1X Decode here. It is quicker to connect the previews of Step1X Draft.",
                ),
                inputs.asked_instruction(),
                inputs.rubric(),
                inputs.passes(),
            ],
            outputs=[
                io.Image.Output(
                    display_name="best", tooltip="The image with the highest score. Connect it to Step1X Save Photo."
                ),
                io.Image.Output(display_name="ranked", tooltip="All the images as a batch, sorted from best to worst."),
                io.Int.Output(
                    display_name="index",
                    tooltip="The position of the best image in the batch, counting from 0. Add it to the sampler's "
                    "seed to get the seed that made this image.",
                ),
                io.Float.Output(display_name="overall", tooltip="The overall score of the best image, from 0 to 10."),
                _report_output(),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return failed_runs["Step1XBestOf"]

    @classmethod
    def execute(
        cls,
        judge: Judge,
        source: Tensor,
        candidates: Tensor,
        instruction: str,
        rubric: str = "published",
        passes: int = 1,
    ) -> io.NodeOutput:
        check_single(source)
        is_whole = torch.stack([candidate.isfinite().all() for candidate in candidates])
        if not is_whole.all():  # make candidates with NaN or infinite values black, so that they rank as blank
            candidates = torch.where(is_whole[:, None, None, None], candidates, 0)
        ranked, report, card = ranking(judge, source, candidates, instruction, rubric, passes)
        best = ranked[0]
        ordered = candidates[[each.index for each in ranked]]
        return io.NodeOutput(
            ordered[:1], ordered, best.index, _number(best.score, "overall"), cards.as_text(report), ui=card
        )


class Step1XAsk(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XAsk",
            display_name="Step1X Ask",
            category=SCORING,
            description="Asks a judge a yes-or-no question about an image, for example to check that an edit "
            "worked. Even a very small judge can do this.",
            is_output_node=True,
            inputs=[
                inputs.judge(),
                io.Image.Input(
                    "image", tooltip="The image to ask about. If you connect a batch, each image gets its own answer."
                ),
                io.String.Input(
                    "question",
                    multiline=True,
                    placeholder="question",
                    tooltip="Type a question that can be answered with yes or no, such as: Is there a lamp post?",
                ),
            ],
            outputs=[
                io.Float.Output(
                    display_name="probability",
                    tooltip="How likely the answer is to be yes, from 0 (certainly no) to 1 (certainly yes).",
                    is_output_list=True,
                ),
                io.Boolean.Output(
                    display_name="yes",
                    tooltip="True if the probability is above 0.5, and false otherwise.",
                    is_output_list=True,
                ),
            ],
        )

    @classmethod
    def execute(cls, judge: Judge, image: Tensor, question: str) -> io.NodeOutput:
        check_images(image, "image")
        pictures, examiner = [at_judges_size(each) for each in pictures_of(image)], examiner_for(judge)
        chances = [examiner.yes_probability(picture, question, check_cancel) for picture in pictures]
        yes, no = Notice("cards.answer_yes"), Notice("cards.answer_no")
        entries = [
            cards.entry(yes if chance > 0.5 else no, picture, [cards.bar(yes, chance, 1)])
            for picture, chance in zip(pictures, chances, strict=True)
        ]
        report = cards.report_of(question=question, yes=chances, judge=judge.identity.as_json())
        ui = cards.shown(entries, judge.identity.name, report)
        return io.NodeOutput(chances, [chance > 0.5 for chance in chances], ui=ui)
