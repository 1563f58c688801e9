"""Asks the user in the editor whether to download. `js/downloads.js` shows the question.

The answer is not an input of any node, so a workflow cannot give it. It must quote a random token, which is sent only
to the page that queued the run. The question is repeated until it is answered, so that it survives a reload, and the
page replies "waiting" each time. Without such replies nobody is there to ask.
"""

import queue
import secrets
import time
from typing import Any, Literal

import comfy.model_management
from aiohttp import web

from ..common import running_server

ROUTE = "/step1x_edit/answer"
Answer = Literal["yes", "no", "nobody"]

_REPEAT = 0.5  # seconds
_FIRST_REPLY, _NEXT_REPLY = 10, 120  # how many seconds the page may take
_open: dict[str, queue.SimpleQueue[str]] = {}


def ask(question: dict[str, Any]) -> Answer:
    server, token = running_server(), secrets.token_hex(16)
    if server is None or (client := server.client_id) is None:
        return "nobody"
    replies = _open[token] = queue.SimpleQueue()
    deadline = time.monotonic() + _FIRST_REPLY
    try:
        while time.monotonic() < deadline:
            comfy.model_management.throw_exception_if_processing_interrupted()
            server.send_sync("step1x.question", question | {"token": token}, client)
            time.sleep(_REPEAT)
            while not replies.empty():
                if (reply := replies.get()) != "waiting":
                    return "yes" if reply == "yes" else "no"
                deadline = time.monotonic() + _NEXT_REPLY
        return "nobody"
    finally:
        del _open[token]


async def receive(request: web.Request) -> web.Response:
    if (replies := _open.get(request.query.get("token", ""))) is not None:
        replies.put(request.query.get("answer", "no"))
    return web.json_response({"open": replies is not None})
