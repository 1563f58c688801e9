"""Reads from the network in a background thread, so that Cancel works while a connection is stalled."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

import requests

from ..common.errors import Step1XError

Tick = Callable[[], None]
"""A callback that is called several times a second while waiting. It cancels the wait by raising an exception."""
Value = TypeVar("Value")

_CHUNK = 2**18
_AHEAD = 1024  # chunks; the download goes on while a layer is being converted
_POLL, _PAUSE = 0.2, 0.5  # seconds
_TIMEOUT = 60
_ATTEMPTS = 4  # give up after this many attempts in a row bring no new bytes


def chunks(url: str, start: int, end: int, headers: dict[str, str], tick: Tick) -> Generator[bytes, None, None]:
    """Yields a file's bytes from `start` until `end` is reached, and reconnects if the connection drops."""
    return _in_background(_reconnecting(url, start, end, headers), tick)


def waiting_for(call: Callable[[], Value], tick: Tick) -> Value:
    """Returns the result of `call`. After a cancel the call runs on unheard, so it must be safe to abandon."""
    (result,) = _in_background((each() for each in [call]), tick)
    return result


def _in_background(items: Iterator[Value], tick: Tick) -> Generator[Value, None, None]:
    ready: queue.Queue[tuple[Any, BaseException | None]] = queue.Queue(_AHEAD)
    abandoned = threading.Event()

    def put(item: Any, ending: BaseException | None = None) -> None:
        while not abandoned.is_set():
            with contextlib.suppress(queue.Full):
                return ready.put((item, ending), timeout=_POLL)

    def produce() -> None:
        try:
            while not abandoned.is_set():
                put(next(items))
        except BaseException as ending:
            put(None, ending)

    threading.Thread(target=produce, daemon=True).start()
    try:
        while True:
            try:
                item, ending = ready.get(timeout=_POLL)
            except queue.Empty:
                tick()
                continue
            if isinstance(ending, StopIteration):
                return
            if ending:
                raise ending
            yield item
    finally:
        abandoned.set()


def _reconnecting(url: str, position: int, end: int, headers: dict[str, str]) -> Iterator[bytes]:
    failures = 0
    while position < end:
        reason, failures = "the connection closed early", failures + 1
        try:
            for chunk in _one_connection(url, position, headers):
                position, failures = position + len(chunk), 0
                yield chunk
                if position > end:
                    return
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            reason = f"HTTP {status}" if status else type(error).__name__
            if status in (401, 403, 404):
                raise Step1XError(f"The hub refused {url} ({reason}). If it asks for a login, set HF_TOKEN.") from None
        if failures == _ATTEMPTS:
            name = url.rpartition("/")[2]
            raise Step1XError(f"The download of {name} stopped: {reason}. Download again; it will resume.")
        time.sleep(_PAUSE * failures)
        # An empty chunk shows whether the reader is still there, so that no new connection is opened after a cancel.
        yield b""


def _one_connection(url: str, start: int, headers: dict[str, str]) -> Iterator[bytes]:
    headers = headers | {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        response.raise_for_status()
        unwanted = 0 if response.status_code == requests.codes.partial_content else start  # some mirrors ignore Range
        for chunk in response.iter_content(_CHUNK):
            if wanted := chunk[unwanted:]:
                yield wanted
            unwanted = max(0, unwanted - len(chunk))
