"""Reads from the network in a background thread, so that Cancel works while a connection is stalled."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from contextvars import copy_context
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ..common.notices import Notice, sentences
from .outages import Outage, OutageError, Tick, Waiting

Value = TypeVar("Value")

_AHEAD = 1024  # chunks; the download goes on while a layer is being converted
_POLL = 0.2  # seconds


def chunks(url: str, position: int, end: int, tick: Tick, waiting: Waiting) -> Generator[bytes, None, None]:
    """Yields the bytes of a file on the hub from `position` until `end` is reached, and waits out outages."""
    outage = Outage(tick, waiting)
    while position < end:
        start, connection = position, _one_connection(url, position, end)
        try:
            with contextlib.closing(_in_background(connection, outage.tick)) as arriving:
                for chunk in arriving:
                    outage.end()
                    position += len(chunk)
                    yield chunk
        except OutageError as error:
            if position == start:  # a connection that brought bytes is opened again at once
                outage.wait_after(error)


def waiting_for(call: Callable[[], Value], tick: Tick) -> Value:
    """Returns the result of `call`. After a cancel the call runs on, so it must be safe to abandon."""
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

    threading.Thread(target=copy_context().run, args=[produce], daemon=True).start()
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


def _one_connection(url: str, position: int, end: int) -> Iterator[bytes]:
    from huggingface_hub.utils import build_hf_headers  # slow to import, and the commands' client uses this module

    from .network import explaining, opened

    failed, remedy = Notice("downloads.stopped", name=url.rpartition("/")[2]), Notice("downloads.resume")
    headers = build_hf_headers() | {"Range": f"bytes={position}-", "Accept-Encoding": "identity"}
    with explaining(url, failed, remedy, has_connected=True), opened(url, headers) as (status, body):
        unwanted = 0 if status == HTTPStatus.PARTIAL_CONTENT else position  # some mirrors ignore Range
        for chunk in body:
            if wanted := chunk[unwanted:]:
                position += len(wanted)
                yield wanted
            if position > end:
                return
            unwanted = max(0, unwanted - len(chunk))
    if position < end:
        reason = Notice("downloads.closed_early", host=urlsplit(url).hostname)
        raise OutageError(sentences(failed, reason, remedy), reason)
