"""Asks the user before a download, or before many calls to an API judge. `js/questions.js` shows the question.

The answer is not an input of any node, so a workflow cannot give it. It must quote a random token, which is sent only
over ComfyUI's WebSocket. The question is repeated until it is answered, so that a page that is reloaded or newly opened
gets it too, and each page replies "waiting". Without such replies nobody is there to ask.
"""

import queue
import secrets
import time
from collections.abc import Callable
from typing import Any, Literal

from aiohttp import web
from comfy.model_management import InterruptProcessingException

from ...engine.common.notices import Notice, in_every_language
from ..common import running_server

ROUTE = "/step1x_edit/answer"
Answer = Literal["yes", "all", "nobody"]

_REPEAT = 0.5  # seconds
_FOR_A_SCRIPT, _FOR_A_PAGE = 10, 600  # how many seconds may pass without a reply
_open: dict[str, queue.SimpleQueue[str]] = {}
_declined: dict[str, set[str]] = {}
"""For each kind of question, the runs that were in the queue when the user last said "Not now" to it."""


class Declined(InterruptProcessingException):
    """Its message says what was not done. It skips a node that is listed in `_MAY_ASK`, and otherwise ends the run."""


def ask(question: dict[str, Any], skipped: Notice, check_cancel: Callable[[], None]) -> Answer:
    """Raises `Declined` with the sentence `skipped` if the user says no, or has said so for this queue."""
    server = running_server()
    if server is None or server.client_id is None:
        return "nobody"
    (running, *_), _ = server.prompt_queue.get_current_queue_volatile()
    _, run, _, extra_data, *_ = running
    if run in _declined.get(question["kind"], ()):
        raise Declined(skipped)
    question = question | {"prompt_id": run, "skipped": in_every_language(skipped)}
    # A script's question goes only to that script, which would otherwise wait for whoever has the editor open.
    is_editors = extra_data.get("comfy_usage_source") == "comfyui-frontend"
    client, patience = (None, _FOR_A_PAGE) if is_editors else (server.client_id, _FOR_A_SCRIPT)
    reply = _reply(lambda token: server.send_sync("step1x.question", question | token, client), patience, check_cancel)
    if reply is None:
        return "nobody"
    if reply in ("yes", "all"):
        return "all" if reply == "all" else "yes"
    _, queued = server.prompt_queue.get_current_queue_volatile()
    _declined[question["kind"]] = {run, *(each[1] for each in queued)}
    raise Declined(skipped)


def _reply(send: Callable[[dict[str, str]], None], patience: float, check_cancel: Callable[[], None]) -> str | None:
    token = secrets.token_hex(16)
    replies = _open[token] = queue.SimpleQueue()
    deadline = time.monotonic() + patience
    try:
        while time.monotonic() < deadline:
            check_cancel()
            send({"token": token})
            time.sleep(_REPEAT)
            while not replies.empty():
                if (reply := replies.get()) != "waiting":
                    return reply
                deadline = time.monotonic() + _FOR_A_PAGE
        return None
    finally:
        del _open[token]


async def receive(request: web.Request) -> web.Response:
    if (replies := _open.get(request.query.get("token", ""))) is not None:
        replies.put(request.query.get("answer", "no"))
    return web.json_response({"open": replies is not None})
