"""Ask any judge the six questions that v1.2's thinking and reflection use."""

import re
from dataclasses import dataclass

from PIL import Image

from ...common.text_files import check_text
from ..judges.examiner import Examiner
from ..judges.judge import Check, Question, Sampling, never_cancel
from ..judges.templates import fill
from ..viescore.rubrics import SLOT
from ..viescore.score import Score
from ..viescore.scorer import combined, rate
from .prompts import CriticPrompts, Prompt
from .replies import Comparison, Decision, read_comparison, read_decision, read_description, read_instruction

_LONGEST_SIDE = 1024
# The official code allows only 128 tokens, and asks up to 20 times until a reply fits.
_MAX_TOKENS = 512


def shown(picture: Image.Image) -> Image.Image:
    if max(picture.size) > _LONGEST_SIDE:
        picture = picture.copy()
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return picture


@dataclass(frozen=True)
class Critic:
    """Each method but `score` raises NoAnswerError if the judge gives no usable reply."""

    examiner: Examiner
    prompts: CriticPrompts
    seed: int = 0
    check: Check = never_cancel

    def think(self, source: Image.Image, instruction: str) -> str:
        check_text(instruction)
        return self.examiner.ask(
            self._question(self.prompts.think, [source], instruction), read_instruction, self.check
        )

    def describe(self, source: Image.Image, instruction: str) -> str:
        question = self._question(self.prompts.describe, [source], instruction)
        return self.examiner.ask(question, read_description, self.check)

    def compare(self, result: Image.Image, instruction: str, description: str) -> Comparison:
        question = self._question(self.prompts.compare, [result], instruction, True, description=description)
        return self.examiner.ask(question, read_comparison, self.check)

    def decide(self, source: Image.Image, result: Image.Image, instruction: str, prior: Comparison) -> Decision:
        slots = {"prior_score": str(prior.score), "prior_reason": prior.reason}
        question = self._question(self.prompts.decide, [source, result], instruction, False, **slots)
        return self.examiner.ask(question, read_decision, self.check)

    def score(self, source: Image.Image, result: Image.Image, instruction: str) -> Score:
        rubric, (sc_system, pq_system) = self.prompts.rubric, self.prompts.score_systems
        questions = {
            "sc": self._question(Prompt(rubric.consistency, sc_system), [source, result], instruction),
            "pq": self._question(Prompt(rubric.quality, pq_system), [result], instruction),
        }
        answers = [rate(self.examiner, call, question, rubric.top, self.check) for call, question in questions.items()]
        return combined(answers, {})

    def _question(
        self, prompt: Prompt, pictures: list[Image.Image], instruction: str, text_first: bool = False, **others: str
    ) -> Question:
        language = self.prompts.languages[len(re.findall("[\u4e00-\u9fff]", instruction)) > 1]
        values = dict.fromkeys(("instruction", "instruction_cn", "original_instruction"), instruction)
        slots = {f"{{{name}}}": value for name, value in (values | others | {"language_type": language}).items()}
        text, views = fill(prompt.user, slots | {SLOT: instruction}), tuple(map(shown, pictures))
        manner, seed = self.examiner.judge.identity.manner, self.seed % 2**31
        sampling = Sampling(_MAX_TOKENS, temperature=0.7, top_p=0.9, seed=seed)
        if manner.sampling.temperature is None:  # some hosted models reject a request that sets a temperature
            sampling = Sampling(manner.sampling.max_tokens, seed=seed)
        parts: tuple[str | Image.Image, ...] = (text, *views) if text_first else (*views, text)
        return Question(parts, sampling, fill(prompt.system, slots), manner.picture_format)
