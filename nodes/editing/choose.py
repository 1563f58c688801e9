"""Step1X Think and Choose, which has a judge word the instruction and pick the best of several edits."""

from dataclasses import replace
from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ...engine.common.options import MAX_TRIES, EditOptions
from ...engine.edit import best_of, edit
from ...engine.pipeline.inputs import check_single
from ...engine.scoring.judges.judge import Judge
from ...model_loaders.judges import EncoderJudge
from .. import inputs
from ..common import SCORING, JudgeType
from ..judges import failed_runs
from ..score import ranking
from ..think import rewording
from ..widgets import with_options
from .whole import EditingNode, main_inputs, output_of, outputs


class Step1XChoose(EditingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        own = [
            *main_inputs(),
            inputs.think(default=False),
            io.Int.Input(
                "tries",
                default=4,
                min=1,
                max=MAX_TRIES,
                tooltip="How many versions of the edit to make, using seed, seed + 1 and so on. At 1, nothing is "
                "scored.",
            ),
            JudgeType.Input(
                "judge",
                optional=True,
                tooltip="Connect Step1X Load Judge. Without it, the text encoder is the judge. EditScore only gives "
                "scores, so with it the text encoder rewrites the instruction.",
            ),
            inputs.mask(),
            inputs.advanced(inputs.rubric()),
            inputs.advanced(inputs.passes()),
        ]
        schema = io.Schema(
            node_id="Step1XChoose",
            display_name="Step1X Think and Choose",
            category=SCORING,
            description="Edits your image with several seeds, and keeps the result that a judge scores highest. At "
            "speed turbo, the judge sees drafts, and only the best one is finished.",
            has_intermediate_output=True,
            inputs=own,
            outputs=outputs(),
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, EditOptions.options())

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return failed_runs["Step1XBestOf"] + super().fingerprint_inputs()

    @classmethod
    def execute(
        cls,
        think: bool,
        tries: int,
        judge: Judge | None = None,
        rubric: str = "published",
        passes: int = 1,
        **named: Any,
    ) -> io.NodeOutput:
        job, cards = cls.job(**named), []
        check_single(job.image)
        asked, judge = job.instruction, judge or EncoderJudge(job.clip)
        if think:
            thinker = EncoderJudge(job.clip) if tries > 1 and judge.identity.manner.is_editscore else judge
            wording, card = rewording(thinker, job.image, asked, job.options.seed, rubric)
            job, cards = replace(job, instruction=wording), [card]

        def choose(source: Tensor, candidates: Tensor) -> int:
            ranked, _, card = ranking(judge, source, candidates, asked, rubric, passes)
            cards.append(card)
            return ranked[0].index

        made = best_of(job, tries, choose) if tries > 1 else edit(job)
        shown = {key: [item for card in cards for item in card[key]] for card in cards for key in card}
        return output_of(made, shown)
