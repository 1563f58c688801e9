"""The one channel through which the pack tells the user something, and the words that it uses.

Code calls `note` or `warn`, or raises an error with a `Notice`. A node, a command or the Python API listens, and shows
what it hears. The words of the kind "area.name" are in `locales/<language>/notices/<area>.yaml`.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, reduce
from pathlib import Path
from typing import Any, Literal

import yaml

LOCALES = Path(__file__).resolve().parents[2] / "locales"
LANGUAGES = ("en", "zh")
OUTPUT_KEY = "step1x_notices"
"""A node's `ui` output has its messages under this key, each from `Message.as_json`."""
Level = Literal["note", "warning", "error"]


@dataclass(frozen=True, init=False)
class Notice:
    """Something to say, in any language. A value can be another notice, or an error that was raised with one."""

    kind: str
    values: dict[str, Any]

    def __init__(self, kind: str, /, **values: Any) -> None:
        vars(self).update(kind=kind, values=values)

    def __str__(self) -> str:
        return text_of(self)

    def __hash__(self) -> int:
        return hash(self.kind)


Words = Notice | str
"""A plain string is never translated. It is for names, the user's own text, and what only a command can say."""


def text_of(value: Any, language: str = "en") -> str:
    return str(_translated(value, language))


def _translated(value: Any, language: str) -> Any:
    if isinstance(value, Exception) and value.args and isinstance(value.args[0], Notice):
        value = value.args[0]
    if not isinstance(value, Notice):
        return value
    area, _, name = value.kind.partition(".")
    return catalogue(language, area)[name].format_map({k: _translated(v, language) for k, v in value.values.items()})


@cache
def catalogue(language: str, area: str) -> dict[str, str]:
    return yaml.load((LOCALES / language / "notices" / f"{area}.yaml").read_bytes(), yaml.BaseLoader)


def sentences(*parts: Words | Exception | None) -> Words:
    """Joins whole sentences, and leaves out the empty ones."""
    return _joined(parts, lambda first, second: Notice("common.sentences", first=first, second=second))


def listed(parts: Iterable[Words]) -> Words:
    """Joins a few names or phrases with commas."""
    return _joined(parts, lambda first, second: Notice("common.list", first=first, second=second))


def _joined(parts: Iterable[Any], pair: Callable[[Any, Any], Notice]) -> Words:
    present = [part.args[0] if isinstance(part, Exception) else part for part in parts if part]
    return reduce(pair, present) if present else ""


@dataclass(frozen=True)
class Message:
    level: Level
    words: Words

    def __str__(self) -> str:
        return str(self.words)

    def as_json(self) -> dict[str, str]:
        kind = self.words.kind if isinstance(self.words, Notice) else ""
        return {"level": self.level, "kind": kind} | in_every_language(self.words)


def in_every_language(words: Words | Exception) -> dict[str, str]:
    """For the editor, which shows the text of its own language."""
    return {language: text_of(words, language) for language in LANGUAGES}


def log(message: Message) -> None:
    logging.log(logging.INFO if message.level == "note" else logging.WARNING, "Step1X-Edit: %s", message)


Listener = Callable[[Message], None]
_listener: ContextVar[Listener] = ContextVar("step1x_listener")


def tell(messages: Iterable[Message], otherwise: Listener = log) -> None:
    """`otherwise` gets them if nothing listens. Another thread is heard only if it runs in a copy of this context."""
    for message in messages:
        _listener.get(otherwise)(message)


def note(*words: Words) -> None:
    tell(Message("note", each) for each in words)


def warn(*words: Words) -> None:
    tell(Message("warning", each) for each in words)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Whatever listened before hears nothing until the block ends."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def collected() -> Iterator[list[Message]]:
    """Yields a list that gets each message once. Pass it to `tell` if the user is still to hear them."""
    said: list[Message] = []
    with listening(lambda message: None if message in said else said.append(message)):
        yield said


@contextmanager
def about(subject: Words | None) -> Iterator[None]:
    """Puts `subject`, such as a file's name, before each message of the block."""
    outer = _listener.get(log)

    def named(message: Message) -> None:
        outer(replace(message, words=Notice("common.about", subject=subject, what=message.words)))

    with listening(named if subject else outer):
        yield


@contextmanager
def ignoring(*kinds: str) -> Iterator[None]:
    """Drops the block's notices of these kinds."""
    outer = _listener.get(log)
    with listening(lambda message: None if getattr(message.words, "kind", None) in kinds else outer(message)):
        yield


def texts(messages: Iterable[Message], level: Level) -> list[str]:
    return [str(each) for each in messages if each.level == level]
