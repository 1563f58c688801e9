"""The nodes that score edits with a judge."""

from collections.abc import Callable
from functools import partial
from typing import Any

import comfy.utils
import torch
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_api.latest import io
from torch import Tensor

from ..imaging.faults import MESSAGES, fault_of
from ..imaging.tensors import to_picture
from ..model.sources import check_images, check_single, pairs_of
from ..scoring.judge import Judge
from ..scoring.ranking import rank
from ..scoring.rubrics import load_rubric
from ..scoring.score import FORMAT_VERSION, Score, mean_of
from ..scoring.viescore import Scorer, at_judges_size
from . import cards, inputs
from .common import SCORING, texts_folder
from .judges import examiner_for

_failed_runs = {"Step1XScore": 0, "Step1XBestOf": 0}
"""A node's fingerprint, so that queueing again asks again for what failed. The rest comes from the reply cache."""


def _scorer(judge: Judge, rubric: str, passes: int) -> Scorer:
    return Scorer(examiner_for(judge), load_rubric(rubric, judge.identity.manner, texts_folder()), passes)


def _progress(pictures: int, passes: int) -> Callable[[], None]:
    return partial(comfy.utils.ProgressBar(2 * pictures * passes).update, 1)


def _failure_warnings(node: str, scores: dict[str, Score | None]) -> list[str]:
    warnings = [
        f"{name}{'Some passes are left out of the mean' if score.passes else 'No score'}. {score.failures[0]}"
        for name, score in scores.items()
        if score and score.failures
    ]
    _failed_runs[node] += bool(warnings)
    return warnings


def _number(score: Score | None, name: str) -> Any:
    why = f"The judge gave no score. {score.failures[0]}" if score and score.failures else "There is no score."
    return cards.number_or_block(getattr(score, name) if score else None, why)


def _report_output() -> io.String.Output:
    return io.String.Output(display_name="report", tooltip="All of it as JSON, with the judge, rubric and raw replies.")


class Step1XScore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        numbers = {
            "sc": "Semantic consistency: the lower of following the instruction and leaving the rest alone.",
            "pq": "Perceptual quality: the lower of naturalness and freedom from artefacts.",
            "overall": "The square root of sc times pq.",
        }
        return io.Schema(
            node_id="Step1XScore",
            display_name="Step1X Score",
            category=SCORING,
            description="Scores any editor's result from 0 to 10, with VIEScore as GEdit-Bench does.",
            is_output_node=True,
            inputs=[
                inputs.judge(),
                inputs.source(),
                io.Image.Input("edited", tooltip="The edited picture, or a batch: each gets its own scores."),
                inputs.asked_instruction(),
                inputs.rubric(),
                inputs.passes(),
            ],
            outputs=[
                *(io.Float.Output(display_name=n, tooltip=text, is_output_list=True) for n, text in numbers.items()),
                io.String.Output(display_name="reasons", tooltip="The judge's reasons.", is_output_list=True),
                _report_output(),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return _failed_runs["Step1XScore"]

    @classmethod
    def execute(
        cls, judge: Judge, source: Tensor, edited: Tensor, instruction: str, rubric: str = "published", passes: int = 1
    ) -> io.NodeOutput:
        pairs, scorer = pairs_of(source, edited), _scorer(judge, rubric, passes)
        scores = scorer.score_all(pairs, instruction, check_cancel, _progress(len(pairs), passes))
        faults = [check_cancel() or fault_of(*pair) for pair in pairs]
        names = [f"Picture {number}: " if len(pairs) > 1 else "" for number in range(1, len(pairs) + 1)]
        warnings = [name + MESSAGES[fault] for name, fault in zip(names, faults, strict=True) if fault]
        warnings += _failure_warnings("Step1XScore", dict(zip(names, scores, strict=True)))
        means = {name: mean_of(getattr(score, name) for score in scores) for name in ("sc", "pq", "overall")}
        report: dict[str, Any] = {"version": FORMAT_VERSION, **means, "failed": sum(not s.passes for s in scores)}
        report["pictures"] = [score.as_json() | {"fault": fault} for score, fault in zip(scores, faults, strict=True)]
        entries = [
            cards.scored_entry(name.rstrip(": "), pair[1], score, fault)
            for name, pair, score, fault in zip(names, pairs, scores, faults, strict=True)
        ]
        if len(pairs) > 1:
            title = f"Mean of {len(pairs) - report['failed']} scored, out of {len(pairs)}"
            entries.insert(0, cards.entry(title, bars=[cards.bar("Overall", means["overall"])]))
        return io.NodeOutput(
            *([_number(score, name) for score in scores] for name in means),
            ["\n".join(map(str, score.reasons.values() or score.failures)) for score in scores],
            cards.as_text(report),
            ui=cards.shown(entries, cards.footer_for(scorer.setup), report, warnings),
        )


class Step1XBestOf(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XBestOf",
            display_name="Step1X Best Of",
            category=SCORING,
            description="Scores several tries of one edit and ranks them. An unchanged or broken one never wins.",
            is_output_node=True,
            inputs=[
                inputs.judge(),
                inputs.source(),
                io.Image.Input("candidates", tooltip="A batch of results. Set tries on Step1X Sampler to make one."),
                inputs.asked_instruction(),
                inputs.rubric(),
                inputs.passes(),
            ],
            outputs=[
                io.Image.Output(display_name="best", tooltip="The winner."),
                io.Image.Output(display_name="ranked", tooltip="All the candidates, best first."),
                io.Int.Output(display_name="index", tooltip="The winner's place in the batch. Add it to the seed."),
                io.Float.Output(display_name="overall", tooltip="The winner's overall score."),
                _report_output(),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return _failed_runs["Step1XBestOf"]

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
        if not is_whole.all():  # such a candidate is broken, and loses as a blank one
            candidates = torch.where(is_whole[:, None, None, None], candidates, 0)
        pairs, scorer = pairs_of(source, candidates), _scorer(judge, rubric, passes)
        pictures = [picture for _, picture in pairs]
        ranked = rank(scorer, pairs[0][0], pictures, instruction, check_cancel, _progress(len(pairs), passes))
        best = ranked[0]
        warnings = _failure_warnings("Step1XBestOf", {f"Try {each.index + 1}: ": each.score for each in ranked})
        if not (best.score and best.score.passes):
            warnings.insert(0, "The judge scored no try, so this is only the first that changed the picture.")
        elif best.score.overall == 0:
            warnings.insert(0, "The judge gave every try 0. Reword the instruction, or use a mask.")
        report = {"version": FORMAT_VERSION, "best": best.index, "ranked": [each.as_json() for each in ranked]}
        entries = [
            cards.scored_entry(f"{place}. Try {c.index + 1}", pictures[c.index], c.score, c.fault, is_best=c is best)
            for place, c in enumerate(ranked, 1)
        ]
        ordered = candidates[[each.index for each in ranked]]
        return io.NodeOutput(
            ordered[:1],
            ordered,
            best.index,
            _number(best.score, "overall"),
            cards.as_text(report),
            ui=cards.shown(entries, cards.footer_for(scorer.setup), report, warnings),
        )


class Step1XAsk(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XAsk",
            display_name="Step1X Ask",
            category=SCORING,
            description="Asks a judge a yes-or-no question about a picture. Even a very small judge can do this.",
            is_output_node=True,
            inputs=[
                inputs.judge(),
                io.Image.Input("image", tooltip="The picture, or a batch: each gets its own answer."),
                io.String.Input(
                    "question", multiline=True, placeholder="question", tooltip='Such as "Is there a lamp post?"'
                ),
            ],
            outputs=[
                io.Float.Output(display_name="probability", tooltip="Of yes, from 0 to 1.", is_output_list=True),
                io.Boolean.Output(display_name="yes", tooltip="Whether yes is the likelier.", is_output_list=True),
            ],
        )

    @classmethod
    def execute(cls, judge: Judge, image: Tensor, question: str) -> io.NodeOutput:
        check_images(image, "image")
        pictures, examiner = [at_judges_size(to_picture(each)) for each in image], examiner_for(judge)
        chances = [examiner.yes_probability(picture, question, check_cancel) for picture in pictures]
        entries = [
            cards.entry("Yes" if chance > 0.5 else "No", picture, [cards.bar("Yes", chance, 1)])
            for picture, chance in zip(pictures, chances, strict=True)
        ]
        report = {"version": FORMAT_VERSION, "question": question, "yes": chances, "judge": judge.identity.as_json()}
        ui = cards.shown(entries, judge.identity.name, report)
        return io.NodeOutput(chances, [chance > 0.5 for chance in chances], ui=ui)
