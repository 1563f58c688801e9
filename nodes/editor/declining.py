"""Skips a node whose question the user answered with "Not now", and the nodes after it.

The run is not interrupted, because the editor shows an interrupted run as a failed one.
"""

import functools
from collections import defaultdict
from typing import Any

import comfy.model_management
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker

from ...engine.common.notices import Notice, note


class Declined(comfy.model_management.InterruptProcessingException):
    """Its message says what was not done. A node that is not `declinable` ends the run instead."""


def declinable(node: type[io.ComfyNode]) -> type[io.ComfyNode]:
    """Wraps the node's `execute`, and its fingerprint, which keeps ComfyUI from caching the skipped outputs."""
    execute, refusals = vars(node)["execute"].__func__, 0
    own_fingerprint = vars(node).get("fingerprint_inputs")

    @functools.wraps(execute)
    def skipping(cls: type[io.ComfyNode], *given: Any, **named: Any) -> io.NodeOutput:
        nonlocal refusals
        try:
            return execute(cls, *given, **named)
        except Declined as declined:
            refusals += 1
            note(Notice("editor.skipped", declined=declined.args[0]))
            # ComfyUI expects every item of a list to have the keys that the first one had.
            shown: dict[str, Any] = defaultdict(list)
            return io.NodeOutput(*(ExecutionBlocker(None) for _ in cls.define_schema().outputs), ui=shown)

    def fingerprint(cls: type[io.ComfyNode], **named: Any) -> list[Any]:
        return [refusals, own_fingerprint and own_fingerprint.__func__(cls, **named)]

    node.execute = classmethod(skipping)  # type: ignore[method-assign, assignment]
    node.fingerprint_inputs = classmethod(fingerprint)  # type: ignore[method-assign, assignment]
    return node
