"""Waits out a network that is down or a server that is busy, so that a long download needs nobody beside it."""

import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..common.errors import Step1XError
from ..common.notices import Notice, Words

_PATIENCE = 600  # seconds without a new byte
_LONGEST_ASKED = 3600
_FIRST_PAUSE, _LONGEST_PAUSE, _POLL = 1.0, 15.0, 0.2


class NoHubError(Step1XError):
    """The hub, or the host of a published text, could not be reached or refused. `reason` says only which."""

    def __init__(self, message: Words, reason: Words = "") -> None:
        super().__init__(message)
        self.reason = reason


class OutageError(NoHubError):
    """A failure that may pass by itself. `asked` is the number of seconds that the server wants us to stay away."""

    def __init__(self, message: Words, reason: Words, asked: float = 0) -> None:
        super().__init__(message, reason)
        self.asked = asked


@dataclass(frozen=True)
class Wait:
    reason: Words
    """A whole sentence."""
    retry_in: float
    """In seconds. It is 0 while a try is under way."""
    give_up_in: float


Waiting = Callable[[Wait], None]
"""A callback that is called several times a second during an outage. It cancels the wait by raising an exception."""
Tick = Callable[[], None]
"""The same, for a wait outside an outage."""


class Outage:
    """The failures in a row of one download."""

    def __init__(self, tick: Tick, waiting: Waiting) -> None:
        self._tick, self._waiting = tick, waiting
        self._reason: Words = ""
        self._pause = self._retry_at = self._deadline = 0.0

    def end(self) -> None:
        self._reason = ""

    def tick(self) -> None:
        if self._reason:
            now = time.monotonic()
            self._waiting(Wait(self._reason, max(0, self._retry_at - now), max(0, self._deadline - now)))
        else:
            self._tick()

    def wait_after(self, error: OutageError) -> None:
        """Returns when it is time for the next try, or raises an error if there is to be none."""
        now = time.monotonic()
        if error.asked > _LONGEST_ASKED:
            raise NoHubError(Notice("downloads.long_wait", error=error, minutes=error.asked / 60)) from None
        if not self._reason:
            self._pause, self._deadline = _FIRST_PAUSE, now + _PATIENCE
        elif now >= self._deadline:
            raise NoHubError(Notice("downloads.gave_up", minutes=_PATIENCE / 60, error=error)) from None
        self._reason, self._retry_at = error.reason, now + max(self._pause, error.asked)
        self._pause, self._deadline = min(2 * self._pause, _LONGEST_PAUSE), max(self._deadline, self._retry_at)
        self.tick()
        while (left := self._retry_at - time.monotonic()) > 0:
            time.sleep(min(left, _POLL))
            self.tick()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the header Retry-After asks for, as a number or a date."""
    from email.utils import parsedate_to_datetime  # slow to import, and every command imports this module

    value = headers.get("retry-after", "")
    try:
        if re.fullmatch(r"-?[\d.]+", value):
            seconds = float(value)
        else:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return max(0, seconds) if math.isfinite(seconds) else None


def rate_limit_reset(headers: Mapping[str, str]) -> float:
    """The seconds until every used-up quota in the header RateLimit is renewed. One reads like `"api";r=0;t=55`."""
    quotas = (dict(re.findall(r";\s*([rt])=(\d{1,9})", quota)) for quota in headers.get("ratelimit", "").split(","))
    return max((float(quota.get("t", 0)) for quota in quotas if quota.get("r") == "0"), default=0)
