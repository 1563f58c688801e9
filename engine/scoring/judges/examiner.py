"""Ask a judge a question. Cached replies are reused, and an unusable reply is retried a limited number of times."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, TypeVar

from PIL import Image

from ...common.notices import Notice
from ...common.text_files import check_text
from .cache import ReplyCache, key_of
from .judge import Check, Judge, NoAnswerError, Question, Sampling, never_cancel
from .replies import storable
from .templates import defused

Answer = TypeVar("Answer")
ATTEMPTS = 3
_SEED_STEP = 1000  # between attempts, so that a retry never reuses the seed of another pass
_LEAST_YES_OR_NO = 0.1


class Allowance(Protocol):
    """Limits the calls that reach a judge. Its methods raise an exception if the calls are not allowed."""

    def expect(self, calls: int, check: Check) -> None: ...

    def spend(self, check: Check) -> None: ...


@dataclass(frozen=True)
class Examiner:
    judge: Judge
    cache: ReplyCache | None = None
    allowance: Allowance | None = None

    def expect(self, questions: Sequence[Question], check: Check = never_cancel) -> None:
        """Announces questions, so that too many are refused before the first one is paid for."""
        if self.allowance:
            keys = (key_of(self.judge.identity, question, "reply") for question in questions)
            self.allowance.expect(sum(not self.cache or self.cache.get(key) is None for key in keys), check)

    def ask(self, question: Question, read: Callable[[str], Answer], check: Check = never_cancel) -> Answer:
        """`read` raises NoAnswerError on a reply that it cannot use. Such a reply is not cached."""
        sampling = question.sampling
        attempts = 1 if sampling.temperature == 0 else ATTEMPTS  # a greedy retry would give the same reply
        seeds = (sampling.seed + number * _SEED_STEP for number in range(attempts))
        asked = (replace(question, sampling=replace(sampling, seed=seed)) for seed in seeds)
        calls = [partial(self.judge.ask, each, check) for each in asked]
        return self._answer(key_of(self.judge.identity, question, "reply"), calls, read, check)

    def yes_probability(self, picture: Image.Image, text: str, check: Check = never_cancel) -> float:
        """How likely the judge's answer is to begin with yes, given that it begins with yes or no."""
        check_text(text, Notice("scoring.question"))
        asked = f"{defused(text.strip())} Answer yes or no."
        question = self.judge.identity.manner.question(asked, [picture], Sampling(1, temperature=0))

        def call() -> str:
            return json.dumps(self.judge.first_words(question, check))

        return self._answer(key_of(self.judge.identity, question, "first words"), [call], _share_of_yes, check)

    def _answer(
        self, key: str, calls: Sequence[Callable[[], str]], read: Callable[[str], Answer], check: Check
    ) -> Answer:
        """Makes one call after another, until there is a usable reply."""
        if self.cache and (cached := self.cache.get(key)) is not None:
            with suppress(NoAnswerError):
                return read(cached)
        for call in calls:
            if self.allowance:
                self.allowance.spend(check)
            reply = storable(call())
            try:
                answer = read(reply)
            except NoAnswerError as error:
                failure = error
                continue
            if self.cache:
                self.cache.put(key, reply)
            return answer
        raise failure


def _share_of_yes(reply: str) -> float:
    words = json.loads(reply)
    yes, no = (
        sum(probability for word, probability in words if word.strip().lower() in spellings)
        for spellings in (("yes", "是"), ("no", "否", "不", "不是"))
    )
    if yes + no < _LEAST_YES_OR_NO:
        raise NoAnswerError(Notice("replies.neither_yes_nor_no"), reply)
    return float(yes / (yes + no))
