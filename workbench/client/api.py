"""A client for ComfyUI's HTTP and WebSocket API."""

import asyncio
import contextlib
import errno
import hashlib
import re
import shutil
import uuid
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import requests

from ...engine.common.errors import DiskFullError, Step1XError
from ...engine.common.notices import OUTPUT_KEY, Message, texts
from ...engine.hub.stream import Value, waiting_for
from .presence import CLIENT_KEY, WATCH_ROUTE, Presence

Graph = dict[str, dict[str, Any]]
Listener = Callable[[str, dict[str, Any]], None]
"""A callback that receives the type and data of each message that the server sends about a run."""

MACHINE_ROUTE = "/step1x_edit/machine"
DISCARD_ROUTE = "/step1x_edit/discard"
ANSWER_ROUTE = "/step1x_edit/answer"
INTERIM_EVENT = "step1x.interim"
_TIMEOUT = 600  # a server that is loading a model can be slow to answer
_NO_MEMORY = re.compile("out of memory|not enough memory|can't allocate memory")
_NO_SPACE = re.compile(r"No space left on device|Dis[ck] quota exceeded|\[Errno 28\]|\[WinError 112\]")
_OUR_ERROR = re.compile(r"\.(engine|model_loaders|workbench)\.")  # in the full name of its class
_LEAST_ROOM = 2**20
_ENDINGS = {"execution_success", "execution_error", "execution_interrupted"}


@dataclass(frozen=True)
class Result:
    outputs: dict[str, dict[str, list[Any]]]
    """Each node's `ui` output."""

    def gathered(self, key: str) -> list[Any]:
        return [item for output in self.outputs.values() for item in output.get(key, [])]

    @property
    def messages(self) -> list[Message]:
        return [Message(each["level"], each["en"]) for each in self.gathered(OUTPUT_KEY)]

    @property
    def warnings(self) -> list[str]:
        return texts(self.messages, "warning")

    @property
    def notes(self) -> list[str]:
        return texts(self.messages, "note")


class Server:
    def __init__(self, url: str, log: Path | None = None, process_id: int | None = None) -> None:
        """`log` and `process_id` are known only for a private server."""
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.log, self.process_id = log, process_id
        self._session = requests.Session()
        self._session.trust_env = False  # a proxy meant for the internet cannot reach loopback
        self._presence: Presence | None = None
        self._owner = uuid.uuid4().bytes

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        """A running server then deletes whatever is left of the temporary uploads, and of their results."""
        if self._presence:
            self._presence.end()

    def _watched(self) -> str:
        """Has a running server watch this client. Returns how the names of the files that it then deletes begin."""
        if not (self._presence and self._presence.is_connected):
            try:
                self._presence = Presence(self.url)
            except (aiohttp.ClientError, OSError) as error:
                raise self._unreachable(error) from None
            self.request("POST", WATCH_ROUTE, params={"client": self._presence.client})
        return self._presence.client

    def is_up(self) -> bool:
        try:
            return self._session.get(f"{self.url}/system_stats", timeout=5).ok
        except requests.RequestException:
            return False

    def log_tail(self) -> str:
        lines = self.log.read_text(encoding="utf-8", errors="replace").strip().splitlines() if self.log else []
        return lines[-1] if lines else "(nothing)"

    def request(self, method: str, route: str, **options: Any) -> requests.Response:
        try:
            return self._session.request(method, self.url + route, timeout=_TIMEOUT, **options)
        except requests.RequestException as error:
            raise self._unreachable(error) from None

    def _unreachable(self, error: Exception | None) -> Step1XError:
        if self.log:
            return Step1XError(f"ComfyUI stopped, perhaps for lack of memory. Its log ends: {self.log_tail()}")
        reason = type(error).__name__ if error else "the connection closed"
        return Step1XError(f"Cannot reach ComfyUI at {self.url} ({reason}). Check the address, and that it is running.")

    def _json(self, method: str, route: str, **options: Any) -> Any:
        response = self.request(method, route, **options)
        if response.status_code == requests.codes.request_entity_too_large:
            raise Step1XError("The image is over the upload limit. Restart ComfyUI with a larger --max-upload-size.")
        if response.status_code == requests.codes.internal_server_error:
            if self.log and shutil.disk_usage(self.log.parent).free < _LEAST_ROOM:
                raise OSError(errno.ENOSPC, "No space left in the temporary folder", str(self.log.parent.parent))
            raise Step1XError(
                f"ComfyUI failed on {route} (HTTP 500). See its log, and check that its disk is not full."
            )
        try:
            return response.json()
        except ValueError:
            raise Step1XError(
                f"{self.url} does not answer as ComfyUI does (HTTP {response.status_code} for {route}). "
                "Check the address."
            ) from None

    def ask(self, method: str, route: str, **options: Any) -> Any:
        """Asks one of the pack's own routes. Returns None if the server does not have it."""
        response = self.request(method, route, **options)
        if response.status_code in (404, 405):
            return None
        if not response.ok:
            raise Step1XError(f"ComfyUI cannot use a model file. {response.text[:400]}")
        return response.json()

    def choices(self, node: str, name: str) -> list[str]:
        """Returns the options of the dropdown widget `name` on the node `node`."""
        schema = self._json("GET", f"/object_info/{node}").get(node)
        if schema is None:
            raise Step1XError(f"The server has no {node} node. Install this pack in its custom_nodes and restart it.")
        kind, *options = schema["input"]["required"][name]
        return list(kind if isinstance(kind, list) else options[0]["options"])

    def upload(self, png: bytes, is_temporary: bool = False) -> str:
        """Uploads an image to the server's temp folder, which is cleared at start-up, and returns its name.

        A temporary upload is shared with no other client, so that it can be discarded.
        """
        client = self._watched() if is_temporary and not self.log else ""  # a private server's whole folder is deleted
        name = f"step1x-{(client + hashlib.sha256(self._owner * is_temporary + png).hexdigest())[:32]}.png"
        form = {"type": "temp", "overwrite": "true"}
        return f"{self._json('POST', '/upload/image', files={'image': (name, png)}, data=form)['name']} [temp]"

    def fetch(self, file: dict[str, str]) -> bytes:
        response = self.request("GET", "/view", params=file)
        if not response.ok:
            raise Step1XError(f"The server no longer has {file['filename']} (HTTP {response.status_code}). Run again.")
        return response.content

    def run(self, graph: Graph, listener: Listener | None = None, allows_calls: bool = False) -> Result:
        """Queues the workflow and waits for it.

        `allows_calls` agrees to any number of calls to a judge. It is for a graph made from the user's own options.
        If the wait is interrupted, as by Ctrl-C, the server's job is cancelled.
        """
        job, outputs = str(uuid.uuid4()), {}

        def listen(kind: str, data: dict[str, Any]) -> None:
            if kind == "executed" and data["output"]:
                outputs[data["node"]] = data["output"]
            if allows_calls and kind == "step1x.question" and (data["kind"], data["prompt_id"]) == ("calls", job):
                self.request("POST", ANSWER_ROUTE, params={"token": data["token"], "answer": "all"})
            if listener:
                listener(kind, data)

        try:
            kind, data = _completed(self._follow(graph, job, listen))
        except aiohttp.ClientError as error:
            raise self._unreachable(error) from None
        except BaseException:
            self.cancel(job)
            raise
        if kind == "execution_interrupted":
            raise Step1XError("The run was cancelled on the server.")
        if kind == "execution_error":
            raise _failure(data)
        return Result(outputs)

    def discard(self, names: Iterable[str]) -> None:
        """Deletes uploads and previews from the server's temp folder."""
        self.request("POST", DISCARD_ROUTE, params={"name": [name.removesuffix(" [temp]") for name in names]})

    def tidy(self) -> None:
        """Deletes a private server's history and temporary images, which would fill the disk over thousands of runs."""
        if self.log:
            with contextlib.suppress(Step1XError):  # a server that has stopped has no history
                self.request("POST", "/history", json={"clear": True})
            for file in (self.log.parent / "temp").glob("*.png"):
                with contextlib.suppress(OSError):  # Windows cannot delete a file that is still being served
                    file.unlink()

    def cancel(self, job: str) -> None:
        with contextlib.suppress(Step1XError):
            self.request("POST", "/queue", json={"delete": [job]})
            self.request("POST", "/interrupt", json={"prompt_id": job})

    async def _follow(self, graph: Graph, job: str, listener: Listener) -> tuple[str, dict[str, Any]]:
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{self.url}/ws", params={"clientId": job}, max_msg_size=0) as connection,
        ):
            whose = {"client_id": job, "extra_data": {CLIENT_KEY: self._presence.client} if self._presence else {}}
            reply = self._json("POST", "/prompt", json={"prompt": graph, "prompt_id": job, **whose})
            if reply.get("error") or reply.get("node_errors"):
                raise Step1XError(_refusal(reply))
            async for message in connection:
                is_text = message.type == aiohttp.WSMsgType.TEXT
                event: Any = message.json() if is_text else {"type": "binary", "data": {"bytes": message.data}}
                kind, data = event["type"], event["data"]
                listener(kind, data)
                if kind in _ENDINGS:
                    return kind, data
        raise self._unreachable(None)


def _completed(work: Coroutine[Any, Any, Value]) -> Value:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook runs an event loop of its own in this thread
        return waiting_for(lambda: asyncio.run(work), lambda: None)
    return asyncio.run(work)


def _failure(data: dict[str, Any]) -> Step1XError:
    kind, message = data["exception_type"], data["exception_message"].strip()
    if _NO_SPACE.search(message):
        said = f"ComfyUI's disk is full: {message}. Free some space, and run again."
        return DiskFullError(message if _OUR_ERROR.search(kind) else said)
    if _OUR_ERROR.search(kind):
        return Step1XError(message)
    if kind.endswith("MemoryError") or _NO_MEMORY.search(message):
        return Step1XError(
            f"{data['node_type']} ran out of memory ({message.partition(chr(10))[0][:200]}). "
            "Close other programs, lower --size, or use --precision int8."
        )
    return Step1XError(f"{data['node_type']} failed with {kind}: {message}")


def _refusal(reply: dict[str, Any]) -> str:
    faults = [
        f"{node['class_type']}: {error['message']} ({error['details']})"
        for node in (reply.get("node_errors") or {}).values()
        for error in node["errors"]
    ]
    return "ComfyUI refused the workflow. " + ("; ".join(faults) or reply["error"]["message"])
