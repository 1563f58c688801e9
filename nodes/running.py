"""What happens around every node's `execute`: its inputs are checked, and what it says and shows reaches the editor."""

import functools
from collections import defaultdict
from typing import Any

from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, collected, in_every_language, log, note
from .bounds import checked_inputs
from .editor import live
from .editor.agreement import Declined
from .editor.notices import as_output


def wrapped(node: type[io.ComfyNode], may_ask: bool) -> type[io.ComfyNode]:
    """If the user answers "Not now" to a node that `may_ask`, that node and those after it are skipped.

    The run is not interrupted, because the editor shows an interrupted run as a failed one.
    """
    execute, refusals = vars(node)["execute"].__func__, 0
    own_fingerprint = vars(node).get("fingerprint_inputs")

    @functools.wraps(execute)
    def run(cls: type[io.ComfyNode], *given: Any, **named: Any) -> io.NodeOutput:
        nonlocal refusals
        schema = cls.define_schema()
        with collected() as said:
            try:
                result: io.NodeOutput = execute(cls, *given, **checked_inputs(schema, named))
            except Declined as declined:
                if not may_ask:
                    raise
                refusals += 1
                note(Notice("editor.skipped", declined=declined.args[0]))
                # ComfyUI expects every item of a list to have the keys that the first one had.
                shown: Any = defaultdict(list)
                result = io.NodeOutput(*(ExecutionBlocker(None) for _ in schema.outputs), ui=shown)
            except Exception as error:  # ComfyUI sends no output for a node that fails, and its error only in English
                live.show_failure(as_output(said), in_every_language(error) if isinstance(error, Step1XError) else None)
                raise
            finally:
                for message in said:
                    log(message)
        shown = {} if result.ui is None else result.ui  # our nodes give theirs as a dict
        result.ui = shown | as_output(said)
        live.record(result.ui, is_interim=False)  # ComfyUI itself sends this output
        return result

    def fingerprint(cls: type[io.ComfyNode], **named: Any) -> list[Any]:
        """Keeps ComfyUI from caching the skipped outputs."""
        return [refusals, own_fingerprint and own_fingerprint.__func__(cls, **named)]

    node.execute = classmethod(run)  # type: ignore[method-assign, assignment]
    if may_ask:
        node.fingerprint_inputs = classmethod(fingerprint)  # type: ignore[method-assign, assignment]
    return node
