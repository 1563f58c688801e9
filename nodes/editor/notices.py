"""Puts a node's messages and refusals in the form that the editor shows. `js/messages.js` is the other side."""

from collections.abc import Iterable
from typing import Any

from ...engine.common.errors import Step1XError
from ...engine.common.notices import OUTPUT_KEY, Message, Words, in_every_language
from . import live


def as_output(messages: Iterable[Message]) -> dict[str, list[Any]]:
    return {OUTPUT_KEY: [message.as_json() for message in messages]}


def refusal(problem: Words | Step1XError) -> str:
    """What `validate_inputs` returns to refuse a run. ComfyUI shows that English, and the page gets the rest."""
    live.tell_of_refusal(in_every_language(problem))
    return str(problem)
