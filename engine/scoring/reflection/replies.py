"""Parse a judge's replies during thinking and reflection."""

import re
from dataclasses import dataclass
from typing import Literal

from ...common.notices import Notice
from ..judges.judge import REFUSED, NoAnswerError
from ..judges.replies import find_object, read_number, text_of, without_thinking

Action = Literal["accept", "refine", "retry"]
MAX_INSTRUCTION = 800  # characters; three commands take far fewer, and v1.1 has room for about 300 tokens

_ACTIONS: dict[str, Action] = {"Success": "accept", "Others": "accept", "Reflection": "refine", "Failed": "retry"}
_TAG = re.compile(f"<#({'|'.join(_ACTIONS)})>")
_THINK = "<#Think>"
_REFUSAL = re.compile(r"(I(['’]m| am) (sorry|unable)|sorry,|I can(not|['’]t)|I won['’]t|很?抱歉|对不起|我无法)", re.I)


@dataclass(frozen=True)
class Comparison:
    score: float
    reason: str


@dataclass(frozen=True)
class Decision:
    action: Action
    thought: str
    instruction: str | None = None
    """The next edit to make to the result, if the action is refine."""


def read_description(reply: str) -> str:
    if not (text := without_thinking(reply)):
        raise NoAnswerError(Notice("replies.empty"), reply)
    return text


def read_instruction(reply: str) -> str:
    text = read_description(reply)
    if _REFUSAL.match(text):
        raise NoAnswerError(REFUSED, reply)
    if len(text) > MAX_INSTRUCTION:
        raise NoAnswerError(Notice("replies.long_instruction", max_instruction=MAX_INSTRUCTION), reply)
    # Some of the published examples are in quotes, which the edit model would treat as text to draw.
    wrapped = re.fullmatch(r"'([^']+)'|\"([^\"]+)\"|“([^“”]+)”", text)
    return next(filter(None, wrapped.groups())) if wrapped else text


def read_comparison(reply: str) -> Comparison:
    """Parse the reply, and cap its score by the problems that it reports, as v1.2 does."""
    found = find_object(reply, "raw_score")
    met = text_of(found.get("meets_instruction", "")).lower()
    if met not in ("yes", "partial", "no"):
        raise NoAnswerError(Notice("replies.met_not_said"), reply)
    major, omitted, invented = (
        read_number(found.get(name) or 0, 1000, reply) for name in ("major_conflicts", "omissions", "hallucinations")
    )
    raw = read_number(found["raw_score"], 10, reply)
    caps = {2: met == "no", 5: met == "partial" or major >= 2, 7: omitted + invented > 0, 8: major >= 1, 10: True}
    score = min(raw * 10 if raw <= 1 else raw, *(cap for cap, applies in caps.items() if applies))
    return Comparison(round(float(score), 4), text_of(found.get("reason", "")))


def read_decision(reply: str) -> Decision:
    _, think, text = without_thinking(reply).partition(_THINK)
    pieces = _TAG.split(text.rstrip("` \n"))
    if not think or len(pieces) != 3:
        raise NoAnswerError(Notice("replies.no_verdict", think=_THINK), reply)
    thought, action = pieces[0].strip(), _ACTIONS[pieces[1]]
    try:
        return Decision(action, thought, read_instruction(pieces[2]) if action == "refine" else None)
    except NoAnswerError as error:
        raise NoAnswerError(Notice("replies.no_instruction", error=error), reply) from None
