"""VIEScore, as GEdit-Bench computes it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice
from ...common.options import MAX_PASSES
from ...common.text_files import check_text
from ..judges.examiner import Examiner
from ..judges.judge import Check, NoAnswerError, Question, Sampling, never_cancel
from ..judges.replies import Rating, read_rating
from ..judges.templates import fill
from ..judges.workers import for_each
from .rubrics import SLOT, Rubric
from .score import Failure, Pass, Score

AREA = 512 * 512
MAX_SCORINGS = 1024
_LATER_PASSES = 0.7  # the temperature after the first pass, for a judge that would otherwise repeat its greedy reply


def at_judges_size(picture: Image.Image) -> Image.Image:
    """Resize to about AREA pixels, keeping the aspect ratio. A small image is enlarged."""
    ratio = picture.width / picture.height
    width = math.sqrt(AREA * ratio)
    return picture.convert("RGB").resize((max(1, int(width)), max(1, int(width / ratio))))


def rate(examiner: Examiner, call: str, question: Question, top: int, check: Check) -> Rating | Failure:
    try:
        return examiner.ask(question, partial(read_rating, top=top), check)
    except NoAnswerError as error:
        return Failure(call, error.cause, error.reply)


def combined(answers: Sequence[Rating | Failure], setup: dict[str, Any]) -> Score:
    """`answers` has two entries for each pass: semantic consistency, and then perceptual quality."""
    pairs = zip(answers[::2], answers[1::2], strict=True)
    passes = tuple(Pass(sc, pq) for sc, pq in pairs if isinstance(sc, Rating) and isinstance(pq, Rating))
    return Score(passes, tuple(answer for answer in answers if isinstance(answer, Failure)), setup)


@dataclass(frozen=True)
class Scorer:
    examiner: Examiner
    rubric: Rubric
    passes: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.passes <= MAX_PASSES:
            raise Step1XError(Notice("scoring.bad_passes", passes=self.passes, max_passes=MAX_PASSES))

    @property
    def setup(self) -> dict[str, Any]:
        identity = self.examiner.judge.identity
        manner = identity.manner
        return {
            "judge": identity.as_json(),
            "rubric": {"name": self.rubric.name, "sha256": self.rubric.sha256, "scale": self.rubric.top},
            "settings": {
                "passes": self.passes,
                "area": AREA,
                "picture_format": manner.picture_format,
                "text_first": manner.text_first,
                "sampling": [asdict(self._sampling(number)) for number in range(self.passes)],
            },
        }

    def score(self, source: Image.Image, edit: Image.Image, instruction: str, check: Check = never_cancel) -> Score:
        return self.score_all([(source, edit)], instruction, check)[0]

    def score_all(
        self,
        pairs: Sequence[tuple[Image.Image, Image.Image]],
        instruction: str,
        check: Check = never_cancel,
        progress: Callable[[], None] = lambda: None,
    ) -> list[Score]:
        """`pairs` are (source, edit) images. `progress` is called after each of the two calls of a pass."""
        check_text(instruction)
        if len(pairs) * self.passes > MAX_SCORINGS:
            raise Step1XError(
                Notice("scoring.too_many", images=len(pairs), passes=self.passes, max_scorings=MAX_SCORINGS)
            )
        manner, consistency = self.examiner.judge.identity.manner, fill(self.rubric.consistency, {SLOT: instruction})
        calls = []
        for source, edit in pairs:
            before, after = at_judges_size(source), at_judges_size(edit)
            for sampling in map(self._sampling, range(self.passes)):
                calls.append(("sc", manner.question(consistency, [before, after], sampling)))
                calls.append(("pq", manner.question(self.rubric.quality, [after], sampling)))

        def work(call: tuple[str, Question], own_check: Check) -> Rating | Failure:
            answer = rate(self.examiner, *call, self.rubric.top, own_check)
            progress()
            return answer

        self.examiner.expect([question for _, question in calls], check)
        answers, each = for_each(work, calls, self.examiner.judge.concurrency, check), 2 * self.passes
        return [combined(answers[start : start + each], self.setup) for start in range(0, len(answers), each)]

    def _sampling(self, number: int) -> Sampling:
        official = self.examiner.judge.identity.manner.sampling
        temperature = _LATER_PASSES if number and official.temperature == 0 else official.temperature
        return replace(official, temperature=temperature, seed=official.seed + number)
