"""One row's job, and what comes of it."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..errors import Step1XError

Check = Callable[[], None]


class RowError(Step1XError):
    """A fault of this row alone, however many rows have one."""

    def __init__(self, message: str, values: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.values = values or {}


@contextmanager
def as_rows_fault() -> Iterator[None]:
    try:
        yield
    except Step1XError as error:
        raise RowError(str(error)) from None


class RunError(Step1XError):
    """A fault that is no row's, and stops the run."""


@dataclass(frozen=True)
class Task:
    id: str
    stamp: str
    fields: dict[str, Any]
    load: Callable[[], Any]
    """Gives the worker its input. For Ray, that has to be something that can be pickled."""


@dataclass(frozen=True)
class Outcome:
    values: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    """By their paths in the run's folder. Only the runner writes, so machines need share no disk."""
    error: str | None = None
    is_rows_fault: bool = False


class Worker(Protocol):
    def start(self) -> dict[str, Any]:
        """Returns any settings that are known only now."""
        ...

    def prepare(self, job: Any) -> None:
        """A part of a job that is cheaper done for several jobs together. It may be left out."""
        ...

    def work(self, job: Any, check: Check) -> Outcome: ...

    def stop(self) -> None: ...


class PlainWorker:
    """One that needs no setting up."""

    def start(self) -> dict[str, Any]:
        return {}

    def prepare(self, job: Any) -> None:
        pass

    def stop(self) -> None:
        pass


Started = Callable[[dict[str, Any]], None]
Pool = Callable[[Worker, Iterator[Task], Started], Iterator[tuple[Task, Outcome]]]
"""Does the tasks, in any order, taking only a few at a time."""


def attempt(work: Callable[[], Outcome]) -> Outcome:
    try:
        return work()
    except RunError:
        raise
    except RowError as error:
        return Outcome(error.values, error=str(error), is_rows_fault=True)
    except Step1XError as error:
        if "No space left on device" in str(error):  # from a server, whose errors come as text
            raise OSError(errno.ENOSPC, str(error)) from None
        return Outcome(error=str(error))
