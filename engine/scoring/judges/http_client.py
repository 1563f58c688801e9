"""An HTTP client that ordinary threads can share, and whose requests can be cancelled at any moment.

A blocking client cannot be interrupted while it waits for a reply, so this one uses aiohttp. Its event loop runs in a
separate thread, because ComfyUI's thread already has one.
"""

import asyncio
import threading
import weakref
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import aiohttp

from .judge import Check
from .workers import POLL_SECONDS

Result = TypeVar("Result")
_Started = Future[tuple[asyncio.AbstractEventLoop, aiohttp.ClientSession, asyncio.Event]]


class HttpClient:
    """Keeps its connections open for reuse. They are closed, and the thread ends, when it is garbage-collected."""

    def __init__(self) -> None:
        started: _Started = Future()
        threading.Thread(target=_run_loop, args=(started,), name="step1x-judge-http", daemon=True).start()
        self._loop, self.session, closing = started.result()
        # At exit the system closes the connections, and the loop could no longer start the thread that it ends with.
        weakref.finalize(self, self._loop.call_soon_threadsafe, closing.set).atexit = False

    def run(self, work: Coroutine[Any, Any, Result], check: Check) -> Result:
        """Run a coroutine that uses `session`. If `check` raises, the request is cancelled and its socket closed."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not wait([future], POLL_SECONDS).done:
                check()
            return future.result()
        finally:
            future.cancel()


def _run_loop(started: _Started) -> None:
    async def keep_open() -> None:
        closing = asyncio.Event()
        connector = aiohttp.TCPConnector(limit=0)  # the caller limits the concurrency
        async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
            started.set_result((asyncio.get_running_loop(), session, closing))
            await closing.wait()

    try:
        asyncio.run(keep_open())
    except Exception as error:
        if started.done():
            raise
        started.set_exception(error)
