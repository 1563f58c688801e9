"""Shows on each node what was said while it ran. `js/messages.js` is the other side."""

import functools
from collections.abc import Iterable
from typing import Any

from comfy_api.latest import io

from ...engine.common.errors import Step1XError
from ...engine.common.notices import OUTPUT_KEY, Message, Words, collected, in_every_language, log
from . import live


def as_output(messages: Iterable[Message]) -> dict[str, list[Any]]:
    return {OUTPUT_KEY: [message.as_json() for message in messages]}


def refusal(problem: Words | Step1XError) -> str:
    """What `validate_inputs` returns to refuse a run. ComfyUI shows that English, and the page gets the rest."""
    live.tell_of_refusal(in_every_language(problem))
    return str(problem)


def heard(node: type[io.ComfyNode]) -> type[io.ComfyNode]:
    """Wraps the node's `execute` so that its messages are logged, and added to its `ui` output."""
    execute = vars(node)["execute"].__func__

    @functools.wraps(execute)
    def hearing(*given: Any, **named: Any) -> io.NodeOutput:
        with collected() as said:
            try:
                result: io.NodeOutput = execute(*given, **named)
            except Exception as error:  # ComfyUI sends no output for a node that fails, and its error only in English
                live.show_failure(as_output(said), in_every_language(error) if isinstance(error, Step1XError) else None)
                raise
            finally:
                for message in said:
                    log(message)
        shown: Any = {} if result.ui is None else result.ui  # our nodes give theirs as a dict
        result.ui = shown | as_output(said)
        return result

    node.execute = classmethod(hearing)  # type: ignore[method-assign, assignment]
    return node
