"""Parse a judge's reply. A reply without a clear answer is an error: a score is never guessed."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...common.notices import Notice
from .judge import NoAnswerError

MAX_CHARACTERS = 100_000
_MAX_OBJECTS = 200

_DECODER = json.JSONDecoder(strict=False)  # judges break lines inside strings
_OBJECT = re.compile(r"""\{(?=\s*["']?\w+["']?\s*:)""")
_KEY = re.compile(r"""\s*["']?(\w+)["']?\s*:\s*""")
_SEPARATOR = re.compile(r"\s*([,}])")
_END_OF_TEXT = re.compile(r"""["'](?=\s*,\s*["']\w+["']\s*:|\s*,?\s*\})""")
_STRAY_VALUE = re.compile(r"""\s*(\[|["']?[-.\d]+["']?\s*($|[,}]))""")
_UNREADABLE = object()
_NUMBER = re.compile(r"[0-9]{1,3}(\.[0-9]{1,20})?")


@dataclass(frozen=True)
class Rating:
    """The scores and the reasoning from one reply."""

    scores: tuple[float, ...]
    """From 0 to 10."""
    reason: str
    reply: str

    @property
    def score(self) -> float:
        return min(self.scores)


def read_rating(reply: str, top: int = 10) -> Rating:
    """`top` is the highest score that the rubric allows."""
    found = find_object(reply, "score")
    given = found["score"] if isinstance(found["score"], list) else [found["score"]]
    if len(given) not in (1, 2):
        raise NoAnswerError(Notice("replies.not_two_scores", count=len(given)), reply)
    scores = tuple(read_number(value, top, reply) / (top / 10) for value in given)
    return Rating(scores, text_of(found.get("reasoning", found.get("reason", ""))), reply)


def read_number(value: Any, top: float, reply: str) -> float:
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or (isinstance(value, float) and math.isnan(value))
    ):
        raise NoAnswerError(Notice("replies.not_a_number"), reply)
    if not 0 <= value <= top:
        raise NoAnswerError(Notice("replies.out_of_range", top=top), reply)
    return float(value)


def text_of(value: Any) -> str:
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).strip()


def storable(text: str) -> str:
    """Replace lone surrogates, which JSON's escapes allow but UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()


def without_thinking(reply: str) -> str:
    """Remove a reasoning model's <think> section, whose draft scores are not its answer."""
    answer = reply.rpartition("</think>")[2]
    return "" if answer.lstrip().startswith("<think>") else answer.strip()


def find_object(reply: str, key: str) -> dict[str, Any]:
    """The JSON object that has `key`. It may be fenced, wrapped in prose or in another object, or cut off."""
    if len(reply) > MAX_CHARACTERS:
        raise NoAnswerError(Notice("replies.too_long", max_characters=MAX_CHARACTERS), reply[:MAX_CHARACTERS])
    if not reply.strip():
        raise NoAnswerError(Notice("replies.empty"), reply)
    found: dict[str, Any] = {}
    values: list[Any] = []
    for members in _objects(without_thinking(reply), reply):
        inner = [[(name.lower(), v) for name, v in value.items()] for _, value in members if isinstance(value, dict)]
        for candidate in [members] if key in dict(members) else inner:
            if own := [value for name, value in candidate if name == key]:
                found, values = dict(candidate), values + own
    if not values or any(value is _UNREADABLE for value in values):
        raise NoAnswerError(Notice("replies.no_object", key=key), reply)
    if any(value != values[0] for value in values[1:]):
        raise NoAnswerError(Notice("replies.ambiguous", key=key), reply)
    return {name: value for name, value in found.items() if value is not _UNREADABLE}


def _objects(text: str, reply: str) -> Iterator[list[tuple[str, Any]]]:
    position = 0
    for _ in range(_MAX_OBJECTS):
        start = _OBJECT.search(text, position)
        if start is None:
            return
        members, position = _members(text, start.end())
        yield members
    raise NoAnswerError(Notice("replies.too_many_objects", max_objects=_MAX_OBJECTS), reply)


def _members(text: str, position: int) -> tuple[list[tuple[str, Any]], int]:
    """Parse the complete members of an object, and a last string even if it was cut off."""
    members: list[tuple[str, Any]] = []
    while key := _KEY.match(text, position):
        name, start = key[1].lower(), key.end()
        try:
            value, position = _DECODER.raw_decode(text, start)
            separator = _SEPARATOR.match(text, position)
        except (ValueError, RecursionError):
            value, separator = None, None
        if text.startswith(('"', "'"), start) and not (separator and _goes_on(text, separator)):
            # Unescaped quotes, a bad escape, or the end of the reply.
            end = _END_OF_TEXT.search(text, start + 1)
            if end is None and isinstance(value, str) and not text[position:].strip(", \n"):
                return [*members, (name, value)], len(text)
            if end is None:  # the ellipsis keeps a cut-off "1" from being read as a number
                return [*members, (name, text[start + 1 :] + "…")], len(text)
            value, position = text[start + 1 : end.start()], end.end()
            separator = _SEPARATOR.match(text, position)
        elif separator is None and not isinstance(value, list | dict):
            # A 1 at the very end may have been a 10. An echo of the rubric's "[...]" is skipped.
            return members + ([] if text.startswith("[...]", start) else [(name, _UNREADABLE)]), start
        if separator and separator[1] == "," and _STRAY_VALUE.match(text, separator.end()):
            return [*members, (name, _UNREADABLE)], position
        members.append((name, value))
        if separator is None or separator[1] == "}":
            break
        position = separator.end()
    return members, position


def _goes_on(text: str, separator: re.Match[str]) -> bool:
    """Whether a comma after a string leads to another member, and is not part of a sentence with a quote in it."""
    rest = text[separator.end() : separator.end() + 200]
    return separator[1] == "}" or bool(_KEY.match(rest) or re.fullmatch(r"""\s*(\}.*|["']?\w*["']?\s*)""", rest, re.S))
