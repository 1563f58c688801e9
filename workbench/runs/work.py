"""The types that the runner, the pools and the workers share: a row's task, its outcome and its errors."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from ...engine.common.errors import DiskFullError, Step1XError
from ...engine.common.notices import Words

T = TypeVar("T")
Check = Callable[[], None]
"""A worker calls this while it waits. It raises an error if the run has been stopped."""
MODELS = "models"
"""The setting in which a worker gives the names, precision and LoRAs of the models that it uses."""
MODEL_FILES = "model files"
"""The setting in which a worker gives the hashes of the model files that it uses."""


class RowError(Step1XError):
    """An error caused by this row alone. It never stops the run, however many rows fail this way."""

    def __init__(self, message: Words, values: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.values = values or {}


@contextmanager
def as_rows_fault() -> Iterator[None]:
    """Turns a `Step1XError` in the block into a `RowError`."""
    try:
        yield
    except DiskFullError:
        raise
    except Step1XError as error:
        raise RowError(error.args[0]) from None


class RunError(Step1XError):
    """An error that is not caused by a row. It stops the run at once."""


@dataclass(frozen=True)
class Task:
    id: str
    stamp: str
    fields: dict[str, Any]
    load: Callable[[], Any]
    """Returns the worker's input. On Ray, that input must be picklable."""


@dataclass(frozen=True)
class Outcome:
    values: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    """File contents, by path in the run's folder. Only the runner writes them, so workers need no shared disk."""
    error: str | None = None
    is_rows_fault: bool = False


class Worker(Protocol):
    def start(self) -> dict[str, Any]:
        """Returns any settings that are known only after starting, such as which models the server chose."""
        ...

    def prepare(self, job: Any) -> None:
        """Does the part of a job that is faster for several jobs in a row. A pool may skip this call."""
        ...

    def work(self, job: Any, check: Check) -> Outcome: ...

    def stop(self) -> None: ...


class PlainWorker:
    """A base class for workers that need no set-up."""

    def start(self) -> dict[str, Any]:
        return {}

    def prepare(self, job: Any) -> None:
        pass

    def stop(self) -> None:
        pass


Started = Callable[[dict[str, Any]], None]
Pool = Callable[[Worker, Iterator[Task], Started], Iterator[tuple[Task, Outcome]]]
"""A pool does the tasks in any order. It takes only a few from the iterator at a time, to save RAM."""


def attempt(work: Callable[[], T]) -> T | Outcome:
    """Returns what `work` returns, or the outcome of a failed row."""
    try:
        return work()
    except RunError:
        raise
    except RowError as error:
        return Outcome(error.values, error=str(error), is_rows_fault=True)
    except DiskFullError as error:
        raise OSError(errno.ENOSPC, str(error)) from None
    except Step1XError as error:
        return Outcome(error=str(error))
