"""Shows a download's bytes, rate, time left and waits in the terminal, and tells the editor its rate."""

import math
import sys
import time
from collections import deque
from contextlib import AbstractContextManager

from tqdm import tqdm

from ..common.text_files import printable
from .outages import Wait

_WINDOW = 10  # seconds over which the rate is averaged


class DownloadMeter(AbstractContextManager["DownloadMeter"]):
    """`progress` and `waiting` are called several times a second, and cancel the download by raising."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._samples: deque[tuple[float, int]] = deque()
        self._reason = self._countdown = ""

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def progress(self, name: str, done: int, total: int) -> None:
        """`name` is the current file's. The total is 0 while no weights are being downloaded."""
        if not total:
            return
        if self._bar is None:  # the bytes of an earlier attempt do not count toward the rate
            self._bar = tqdm(total=total, initial=done, unit="B", unit_scale=True, leave=False, mininterval=1)
        if self._reason:
            self._reason = ""
            self._bar.set_postfix_str("", refresh=False)
            _write("The download goes on.")
        self._bar.desc = name
        self._bar.update(done - self._bar.n)
        self._samples.append((now := time.monotonic(), done))
        while now - self._samples[0][0] > _WINDOW:
            self._samples.popleft()

    def waiting(self, wait: Wait) -> None:
        countdown = f"trying again in {math.ceil(wait.retry_in)} s"
        if (reason := str(wait.reason)) != self._reason:
            _write(f"{reason} Waiting for up to {math.ceil(wait.give_up_in / 60)} min, and {countdown}.")
        if self._bar is not None and countdown != self._countdown:
            self._bar.set_postfix_str(countdown)
        self._reason, self._countdown = reason, countdown

    @property
    def rate(self) -> float | None:
        """Bytes per second, or None at the very start. It falls to 0 when the connection stalls."""
        (start, before), (end, after) = self._samples[0], self._samples[-1]
        return max(0, after - before) / (end - start) if end > start else None


def _write(line: str) -> None:
    tqdm.write(printable(line), file=sys.stderr)
