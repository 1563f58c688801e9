"""Keeps one image's instruction from stopping the rest of a folder."""

import functools
from collections.abc import Callable
from typing import Any

from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker, is_link
from comfy_execution.utils import get_executing_context

from ...engine.common.errors import TooLongError
from ...engine.common.notices import Notice, warn


def skipping_in_a_folder(execute: Callable[..., io.NodeOutput]) -> Callable[..., io.NodeOutput]:
    """Lets a node skip an image of Step1X Load Folder whose own instruction is too long, and go on with the rest."""

    @functools.wraps(execute)
    def skipping(cls: type[io.ComfyNode], *given: Any, **named: Any) -> io.NodeOutput:
        try:
            return execute(cls, *given, **named)
        except TooLongError as error:
            workflow, running = getattr(cls.hidden, "dynprompt", None), get_executing_context()
            link = workflow.get_node(running.node_id)["inputs"].get("instruction") if workflow and running else None
            if not (workflow and running and link and is_link(link)):
                raise
            source = workflow.get_node(link[0])
            is_shared = source["inputs"].get("instruction") == named["instruction"]
            if source["class_type"] != "Step1XLoadFolder" or is_shared:
                raise
            warn(Notice("edit.skipped_in_folder", number=(running.list_index or 0) + 1, error=error))
            return io.NodeOutput(*[ExecutionBlocker(None)] * len(cls.define_schema().outputs))

    return skipping
