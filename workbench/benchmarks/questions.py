"""Scores a result by I2EBench's method: a judge answers a question about it, and the answer is then checked."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from ...engine.hub import judge_texts
from ...engine.scoring.judges.examiner import Examiner
from ...engine.scoring.judges.judge import REFUSED, NoAnswerError, Question
from ...engine.scoring.judges.templates import defused, fill
from ...engine.scoring.reflection.replies import read_description
from ...engine.scoring.viescore.rubrics import load_published
from ..runs.work import Check, RowError

CHECKS = ("judge", "rule")
_MAX_TOKENS = 30
_BUILTIN = (
    "A question about a picture: {question}\nThe right answer: {gt_answer}\nSomeone replied: {vlm_judgement}\n"
    "Does that reply come to the same as the right answer? Say Yes or No, and nothing more."
)
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COLOURS = {"red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray"}


def check_by_rule(expected: str, reply: str) -> bool:
    """Compares the expected answer with the reply's first word of the same kind: yes or no, a number, or a colour."""
    aliases = {str(number): word for number, word in enumerate(_NUMBERS)} | {"grey": "gray"}
    wanted, words = ([aliases.get(w, w) for w in re.findall(r"\w+", text.lower())] for text in (expected, reply))
    kind = next((kind for kind in ({"yes", "no"}, set(_NUMBERS), _COLOURS) if set(wanted) <= kind), set(wanted))
    return next((word for word in words if word in kind), None) in wanted


@dataclass(frozen=True)
class Questioner:
    examiner: Examiner
    rubric: str
    template: str | None
    """The prompt with which the judge checks an answer. With None, `check_by_rule` checks it instead."""

    @classmethod
    def of(cls, examiner: Examiner, check: str, rubric: str, texts_folder: Path) -> "Questioner":
        if check == "rule":
            return cls(examiner, "rule", None)
        template = load_published(judge_texts.I2EBENCH_CHECK, texts_folder) if rubric == "published" else _BUILTIN
        return cls(examiner, rubric, template)

    @property
    def setup(self) -> dict[str, Any]:
        return {"judge": self.examiner.judge.identity.as_json(), "rubric": {"name": self.rubric}}

    def examine(self, result: Image.Image, question: str, expected: str, check: Check) -> dict[str, Any]:
        reply = self._ask((defused(question), result), check)
        if self.template is None:
            verdict = "Yes" if check_by_rule(expected, reply) else "No"
        else:
            slots = {"{question}": question, "{gt_answer}": expected, "{vlm_judgement}": reply}
            verdict = self._ask((fill(self.template, slots),), check)
        return {"score": float(is_right(verdict)), "reply": reply, "verdict": verdict}

    def _ask(self, parts: tuple[str | Image.Image, ...], check: Check) -> str:
        sampling = replace(self.examiner.judge.identity.manner.sampling, max_tokens=_MAX_TOKENS)
        try:
            return self.examiner.ask(Question(parts, sampling), read_description, check)
        except NoAnswerError as error:
            if error.cause == REFUSED:
                return error.reply  # a refusal counts as a wrong answer, as it does in the official scripts
            raise RowError(f"The judge gave no answer. {error.cause}", {"reply": error.reply}) from None


def is_right(verdict: str) -> bool:
    return "yes" in verdict.lower()
