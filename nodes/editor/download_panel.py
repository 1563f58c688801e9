"""Shows a download in every open editor, and in ComfyUI's terminal. `js/downloads.js` draws the panel."""

import math
import time
from typing import Any

import comfy.utils
from comfy.model_management import throw_exception_if_processing_interrupted as check_cancel
from comfy_execution.utils import get_executing_context

from ...engine.common.notices import in_every_language
from ...engine.hub.meter import DownloadMeter
from ...engine.hub.outages import Wait
from ..common import running_server

_SHOWN_EVERY = 0.5  # seconds


class DownloadPanel(DownloadMeter):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._node_bar = title, comfy.utils.ProgressBar(1)
        self._server, self._running = running_server(), get_executing_context()
        self._state: dict[str, Any] = {"file": "", "done": 0, "total": 0}
        self._shown_at = -math.inf

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._send({"ended": True})

    def progress(self, name: str, done: int, total: int) -> None:
        check_cancel()
        super().progress(name, done, total)
        if total:
            self._state = {"file": name, "done": done, "total": total}
            if self._is_due():
                self._node_bar.update_absolute(done, total)
                self._send(self._state | {"rate": self.rate})

    def waiting(self, wait: Wait) -> None:
        check_cancel()
        super().waiting(wait)
        if self._is_due():
            self._send(self._state | {"wait": vars(wait) | {"reason": in_every_language(wait.reason)}})

    def _is_due(self) -> bool:
        if is_due := time.monotonic() - self._shown_at > _SHOWN_EVERY:
            self._shown_at = time.monotonic()
        return is_due

    def _send(self, state: dict[str, Any]) -> None:
        """It goes to every client, because a tab that is opened during the download is a new one."""
        if self._server and self._running:
            about = {"title": self._title, "prompt_id": self._running.prompt_id}
            self._server.send_sync("step1x.download", state | about)
