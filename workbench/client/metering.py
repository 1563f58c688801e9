"""Runs a workflow, and measures each node's time and memory from outside the server."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import psutil

from ...engine.common.errors import Step1XError
from .api import Listener, Server

Gauge = Callable[[], float]
"""A function that returns the number of bytes in use now."""

_INTERVAL = 0.05  # seconds between two readings


def ram_gauge(server: Server) -> Gauge:
    """Measures a private server's RAM.

    Memory-mapped files are left out where the operating system reports them separately, because it can free them at any
    time.
    """
    process = psutil.Process(server.process_id)

    def used() -> float:
        # In a virtual environment on Windows, the process that was started is only a launcher of the real one.
        memories = [each.memory_info() for each in (process, *process.children())]
        return float(sum(memory.rss - getattr(memory, "shared", 0) for memory in memories))

    return used


def vram_gauge(server: Server) -> Gauge:
    """Measures the VRAM that has been allocated since this call, including PyTorch's cache."""
    own = Server(server.url)  # a separate client, because an HTTP session must not be shared between threads

    def free() -> float:
        device = own.request("GET", "/system_stats").json()["devices"][0]
        return float(device["vram_free"] - device["torch_vram_free"] * (device["type"] == "cuda"))

    at_first = free()
    return lambda: at_first - free()


@dataclass
class Meter:
    """Records the timings, memory readings and outputs of one run. They can still be read if the run fails."""

    gauges: Mapping[str, Gauge]
    outputs: dict[str, Any] = field(default_factory=dict)
    """Each finished node's `ui` output."""
    _starts: dict[str, float] = field(default_factory=dict)
    _progress: list[tuple[float, int, int]] = field(default_factory=list)
    """The time, value and length of each report of progress."""
    _readings: list[tuple[float, dict[str, float]]] = field(default_factory=list)
    _end: float = 0.0

    @contextlib.contextmanager
    def watching(self, listener: Listener | None = None) -> Iterator[Listener]:
        """Yields the listener for the run, which passes everything on to `listener`."""

        def listen(kind: str, data: dict[str, Any]) -> None:
            if kind == "executing" and data["node"]:
                self._starts[data["node"]] = time.monotonic()
            elif kind == "progress":
                self._progress.append((time.monotonic(), data["value"], data["max"]))
            elif kind == "executed" and data["output"]:
                self.outputs[data["node"]] = data["output"]
            if listener:
                listener(kind, data)

        with self._reading():
            yield listen

    @property
    def nodes(self) -> list[str]:
        """The nodes that ran, in order."""
        return list(self._starts)

    def seconds(self, node: str) -> float:
        return self._end_of(node) - self._starts[node]

    def seconds_per_step(self, steps: int) -> float:
        """The first step is left out, because it also loads the model."""
        first, last = (next(when for when, *own in self._progress if own == [step, steps]) for step in (1, steps))
        return (last - first) / (steps - 1)

    def peak_gb(self, gauge: str, node: str | None = None) -> float:
        """Returns the gauge's highest reading while `node` ran, or over the whole run if no node is given."""
        start, end = (self._starts[node], self._end_of(node)) if node else (0.0, self._end)
        before = [values[gauge] for when, values in self._readings if when < start][-1:]
        during = [values[gauge] for when, values in self._readings if start <= when <= end + _INTERVAL]
        return max(during or before, default=0.0) / 2**30

    def _end_of(self, node: str) -> float:
        following = self.nodes[self.nodes.index(node) + 1 :]
        return self._starts[following[0]] if following else self._end

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        done = threading.Event()

        def read() -> None:
            with contextlib.suppress(psutil.Error, Step1XError):  # the server has died; the run itself reports that
                while not done.is_set():
                    self._readings.append((time.monotonic(), {name: used() for name, used in self.gauges.items()}))
                    done.wait(_INTERVAL)

        threading.Thread(target=read, daemon=True).start()
        try:
            yield
        finally:
            self._end = time.monotonic()
            done.set()
