"""Do a run's tasks on this machine."""

import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from itertools import islice

from ...engine.common.errors import Step1XError
from .work import Check, Outcome, Pool, RunError, Started, Task, Worker, attempt

_GROUP = 8


def _do(worker: Worker, task: Task, check: Check) -> Outcome:
    return attempt(lambda: worker.work(task.load(), check))


def in_turn(worker: Worker, tasks: Iterator[Task], started: Started, group: int = 1) -> Iterator[tuple[Task, Outcome]]:
    try:
        started(worker.start())
        while waiting := list(islice(tasks, group)):
            for task in waiting if len(waiting) > 1 else ():
                with suppress(Step1XError):  # `work` meets the same error, and records it
                    worker.prepare(task.load())
            for task in waiting:
                yield task, _do(worker, task, lambda: None)
    finally:
        worker.stop()


in_groups: Pool = partial(in_turn, group=_GROUP)
"""The pool for editing. A GPU with little VRAM then swaps the encoder and the model once a group, not once a row."""


def in_threads(count: int) -> Pool:
    return in_turn if count == 1 else partial(_in_threads, count=count)


def _in_threads(worker: Worker, tasks: Iterator[Task], started: Started, count: int) -> Iterator[tuple[Task, Outcome]]:
    stop, pool = threading.Event(), ThreadPoolExecutor(count)
    running: dict[Future[Outcome], Task] = {}

    def check() -> None:
        if stop.is_set():
            raise RunError("The run has stopped.")

    try:
        started(worker.start())
        while True:
            for task in islice(tasks, count - len(running)):  # in a copy of this context, so that its notices are heard
                running[pool.submit(copy_context().run, _do, worker, task, check)] = task
            if not running:
                return
            for future in wait(running, 0.2, FIRST_COMPLETED).done:  # on Windows, Ctrl-C cannot interrupt a wait
                yield running.pop(future), future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        worker.stop()
