"""Stays connected to a running ComfyUI, which clears up after this client when the connection ends.

The operating system ends it even if the command is killed. The server's side is in `nodes/editor/leftovers.py`.
"""

import asyncio
import secrets
import threading
from concurrent.futures import Future

import aiohttp

WATCH_ROUTE = "/step1x_edit/watch"
CLIENT_KEY = "step1x_client"
"""The key in a job's `extra_data` that says whose job it is."""


class Presence:
    def __init__(self, url: str) -> None:
        """Returns once the server knows the connection. Raises aiohttp's error if it cannot be made."""
        self.client, self._leaving, arrived = secrets.token_hex(8), threading.Event(), Future[None]()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._stay(url, arrived)), daemon=True)
        self._thread.start()
        arrived.result()

    @property
    def is_connected(self) -> bool:
        return self._thread.is_alive() and not self._leaving.is_set()

    def end(self) -> None:
        self._leaving.set()

    async def _stay(self, url: str, arrived: "Future[None]") -> None:
        try:
            async with (
                aiohttp.ClientSession() as session,
                session.ws_connect(f"{url}/ws", params={"clientId": self.client}, max_msg_size=0) as connection,
            ):
                await connection.receive()  # ComfyUI greets a client once it has listed it
                arrived.set_result(None)
                while not (self._leaving.is_set() or connection.closed):
                    try:
                        await connection.receive(timeout=0.5)
                    except asyncio.TimeoutError:
                        await connection.ping()  # or a proxy would close the connection as idle
        except Exception as error:
            if not arrived.done():
                arrived.set_exception(error)
