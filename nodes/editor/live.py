"""What the nodes of a run show in the editor, for a page that is open, reloaded or opened again.

ComfyUI sends a node's output once, when the node has finished. This also sends it while the node runs, and keeps it
until the run is in ComfyUI's history. `js/runs.js` is the other side.
"""

import functools
import uuid
from typing import Any

from aiohttp import web
from comfy_api.latest import io
from comfy_execution.progress import get_progress_state
from comfy_execution.utils import get_executing_context

from ...workbench.client.api import INTERIM_EVENT
from ..common import running_server

ROUTE = "/step1x_edit/run"
Output = dict[str, list[Any]]

_latest_run: dict[str, dict[str, dict[str, Any]]] = {}
"""For the id of the latest run, each node's event."""


def show(output: Output) -> None:
    """Shows `output` on the running node, in place of what it showed before."""
    if (server := running_server()) and (event := _record(output, is_interim=True)):
        server.send_sync(INTERIM_EVENT, event, server.client_id)


def remembered(node: type[io.ComfyNode]) -> type[io.ComfyNode]:
    """Wraps the node's `execute` so that the output with which it finishes is kept. ComfyUI itself sends that."""
    execute = vars(node)["execute"].__func__

    @functools.wraps(execute)
    def remembering(*given: Any, **named: Any) -> io.NodeOutput:
        result: io.NodeOutput = execute(*given, **named)
        if isinstance(result.ui, dict):
            _record(result.ui, is_interim=False)
        return result

    node.execute = classmethod(remembering)  # type: ignore[method-assign, assignment]
    return node


def _record(output: Output, is_interim: bool) -> dict[str, Any] | None:
    if (running := get_executing_context()) is None:  # called directly from Python
        return None
    if running.prompt_id not in _latest_run:
        _latest_run.clear()
    events = _latest_run.setdefault(running.prompt_id, {})
    if (before := events.get(running.node_id)) and not (is_interim or before["is_interim"]):
        # A node runs once for each item of a list, and ComfyUI joins the outputs.
        output = before["output"] | {key: [*before["output"].get(key, []), *values] for key, values in output.items()}
    shown_on = get_progress_state().dynprompt.get_display_node_id(running.node_id)
    events[running.node_id] = event = {"node": running.node_id, "display_node": shown_on, "output": output}
    event |= {"prompt_id": running.prompt_id, "is_interim": is_interim}
    return event


def announce(request: dict[str, Any]) -> dict[str, Any]:
    """Tells the page the id of the run that it is queueing. Nothing else says which workflow tab a run belongs to."""
    if isinstance(client := request.get("client_id"), str) and "Step1X" in str(request.get("prompt")):
        request["prompt_id"] = request.get("prompt_id") or str(uuid.uuid4())
        running_server().send_sync("step1x.queued", {"prompt_id": request["prompt_id"]}, client)
    return request


async def describe(request: web.Request) -> web.Response:
    """Answers with all that a run has shown so far, and whether the page that queued it is still there."""
    server, run = running_server(), request.query.get("id", "")
    running, waiting = server.prompt_queue.get_current_queue_volatile()
    if ended := server.prompt_queue.get_history(run).get(run):
        shown_on = {node: meta["display_node"] for node, meta in ended.get("meta", {}).items()}
        events = [
            {"node": node, "display_node": shown_on.get(node), "output": output}
            for node, output in ended["outputs"].items()
        ]
        error = dict(ended["status"]["messages"]).get("execution_error")
        return web.json_response({"state": "ended", "events": events, "error": error})
    for state, items in (("running", running), ("waiting", waiting)):
        for _, _, _, extra, *_ in (item for item in items if item[1] == run):
            events, has_page = list(_latest_run.get(run, {}).values()), extra.get("client_id") in server.sockets
            return web.json_response({"state": state, "events": events, "has_page": has_page})
    return web.json_response({"state": "unknown", "events": []})
