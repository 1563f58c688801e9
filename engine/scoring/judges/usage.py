"""Counts the calls and tokens of a judge that is paid by use."""

import threading
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    uncounted: int = 0
    """The calls whose reply did not say how many tokens they took."""
    cost: float = 0.0
    unpriced: int = 0
    """The calls that were made while the judge's settings had no price."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + vars(other)[name] for name, value in vars(self).items()})

    def __str__(self) -> str:
        text = f"{self.calls:,} calls to the judge, "
        text += f"with {self.input_tokens:,} input and {self.output_tokens:,} output tokens"
        if self.unpriced < self.calls:
            text += f", which cost {self.cost:.{2 if self.cost >= 1 else 4}f} at your prices"
            text += f" (not counting {self.unpriced:,} calls from before you set them)" * bool(self.unpriced)
        return (
            text
            + f". The service gave no token counts for {self.uncounted:,} of the calls" * bool(self.uncounted)
            + "."
        )


class Meter:
    def __init__(self, input_price: float | None, output_price: float | None) -> None:
        """The prices are for a million tokens."""
        self._prices, self._usage, self._lock = (input_price, output_price), Usage(), threading.Lock()

    def count(self, reported: Any) -> None:
        """Takes the `usage` of a chat completion."""
        names = "prompt_tokens", "completion_tokens", "total_tokens"
        given = (reported.get(name) if isinstance(reported, dict) else None for name in names)
        read, written, total = (each if isinstance(each, int) else 0 for each in given)
        written = max(written, total - read)  # Gemini counts its thinking only in the total, and charges it as output
        cost = sum(tokens * (price or 0) for tokens, price in zip((read, written), self._prices, strict=True)) / 1e6
        with self._lock:
            self._usage += Usage(1, read, written, int(not read), cost, int(None in self._prices))

    def take(self) -> Usage:
        """Returns what has been used since the last call of this method."""
        with self._lock:
            usage, self._usage = self._usage, Usage()
        return usage
