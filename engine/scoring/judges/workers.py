"""Run slow calls in parallel threads, so that one Cancel stops them all."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from .judge import Check

Item = TypeVar("Item")
Answer = TypeVar("Answer")
POLL_SECONDS = 0.05


class _Stopped(BaseException):
    pass


def side_by_side(
    work: Callable[[Item, Check], Answer], items: Sequence[Item], workers: int, check: Check
) -> list[Answer]:
    """`check` is called only from this thread, because ComfyUI reports a Cancel only to the first caller."""
    stop = threading.Event()

    def check_stop() -> None:
        if stop.is_set():
            raise _Stopped

    pool = ThreadPoolExecutor(workers, thread_name_prefix="step1x-judge")
    try:
        futures = [pool.submit(copy_context().run, work, item, check_stop) for item in items]
        waiting = set(futures)
        while waiting:
            check()
            done, waiting = wait(waiting, POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def for_each(work: Callable[[Item, Check], Answer], items: Sequence[Item], workers: int, check: Check) -> list[Answer]:
    """A single worker runs in this thread, because a local model needs its ComfyUI device and inference mode."""
    return [work(item, check) for item in items] if workers == 1 else side_by_side(work, items, workers, check)
