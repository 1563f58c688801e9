"""What the nodes of a run show in the editor, for a page that is open, reloaded or opened again.

ComfyUI sends a node's output once, when the node has finished. This also sends it while the node runs, and keeps it
until the run is in ComfyUI's history. `js/runs.js` is the other side.
"""

import uuid
from collections import deque
from contextvars import ContextVar
from typing import Any

from aiohttp import web
from comfy_execution.progress import get_progress_state
from comfy_execution.utils import ExecutionContext, get_executing_context

from ...engine.common.notices import OUTPUT_KEY
from ...workbench.client.api import INTERIM_EVENT
from ..common import running_server

ROUTE = "/step1x_edit/run"
Output = dict[str, list[Any]]

_latest_run: dict[str, dict[str, dict[str, Any]]] = {}
"""For the id of the latest run, each node's event."""
_failures: deque[dict[str, Any]] = deque(maxlen=100)
"""The events of the latest runs that failed. ComfyUI's history has no output of the node that stopped them."""
_queueing_client: ContextVar[str | None] = ContextVar("step1x_queueing_client", default=None)


def show(output: Output) -> None:
    """Shows `output` on the running node, in place of what it showed before."""
    if (server := running_server()) and (event := record(output, is_interim=True)):
        server.send_sync(INTERIM_EVENT, event, server.client_id)


def show_failure(output: Output, error: dict[str, str] | None) -> None:
    """Shows what the running node has said beside what it shows already. `error` is its error in every language."""
    if not ((server := running_server()) and (running := get_executing_context())):
        return
    before = _latest_run.get(running.prompt_id, {}).get(running.node_id)
    if before and not before["is_interim"]:  # from the earlier items of a list
        output = {OUTPUT_KEY: [*before["output"].get(OUTPUT_KEY, []), *output[OUTPUT_KEY]]}
    event = _event(running, output) | {"node": "failure", "error": error}  # so that it replaces no card in the page
    _failures.append(event)
    server.send_sync("step1x.failed", event, server.client_id)


def tell_of_refusal(words: dict[str, str]) -> None:
    """Tells the page whose run ComfyUI is validating."""
    if client := _queueing_client.get():
        running_server().send_sync("step1x.refused", words, client)


def record(output: Output, is_interim: bool) -> dict[str, Any] | None:
    """Keeps the running node's output for a page that is opened later, and returns its event."""
    if (running := get_executing_context()) is None:  # called directly from Python
        return None
    if running.prompt_id not in _latest_run:
        _latest_run.clear()
    events = _latest_run.setdefault(running.prompt_id, {})
    if (before := events.get(running.node_id)) and not (is_interim or before["is_interim"]):
        # A node runs once for each item of a list, and ComfyUI joins the outputs.
        output = before["output"] | {key: [*before["output"].get(key, []), *values] for key, values in output.items()}
    events[running.node_id] = event = _event(running, output) | {"is_interim": is_interim}
    return event


def _event(running: ExecutionContext, output: Output) -> dict[str, Any]:
    shown_on = get_progress_state().dynprompt.get_display_node_id(running.node_id)
    return {"prompt_id": running.prompt_id, "node": running.node_id, "display_node": shown_on, "output": output}


def announce(request: dict[str, Any]) -> dict[str, Any]:
    """Tells the page the id of the run that it is queueing. Nothing else says which workflow tab a run belongs to."""
    is_ours = isinstance(client := request.get("client_id"), str) and "Step1X" in str(request.get("prompt"))
    _queueing_client.set(client if is_ours else None)
    if is_ours:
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
        events += [event for event in _failures if event["prompt_id"] == run]
        error = dict(ended["status"]["messages"]).get("execution_error")
        return web.json_response({"state": "ended", "events": events, "error": error})
    for state, items in (("running", running), ("waiting", waiting)):
        for _, _, _, extra, *_ in (item for item in items if item[1] == run):
            events, has_page = list(_latest_run.get(run, {}).values()), extra.get("client_id") in server.sockets
            return web.json_response({"state": state, "events": events, "has_page": has_page})
    return web.json_response({"state": "unknown", "events": []})
