"""Shows a download's bytes, rate and time left in the terminal, and tells the editor its rate."""

import time
from collections import deque

from tqdm import tqdm

_WINDOW = 10  # seconds over which the rate is averaged


class DownloadMeter:
    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._samples: deque[tuple[float, int]] = deque()

    def __enter__(self) -> "DownloadMeter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, name: str, done: int, total: int) -> None:
        if not total:
            return
        if self._bar is None:  # the bytes of an earlier attempt do not count toward the rate
            self._bar = tqdm(total=total, initial=done, unit="B", unit_scale=True, leave=False, mininterval=1)
        self._bar.desc = name
        self._bar.update(done - self._bar.n)
        self._samples.append((now := time.monotonic(), done))
        while now - self._samples[0][0] > _WINDOW:
            self._samples.popleft()

    @property
    def rate(self) -> float | None:
        """Bytes per second, or None at the very start. It falls to 0 when the connection stalls."""
        (start, before), (end, after) = self._samples[0], self._samples[-1]
        return max(0, after - before) / (end - start) if end > start else None
