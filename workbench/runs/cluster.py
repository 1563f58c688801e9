"""Does a run's tasks on Ray, with one actor for each GPU. Ray restarts an actor that dies, and retries its task."""

import logging
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...engine.common.errors import Step1XError, missing_extra
from ...engine.common.notices import Message, collected, note, tell
from .work import Outcome, RunError, Started, Task, Worker, attempt

LOCAL = "local"
_RESTARTS, _TASK_RETRIES, _DEATHS = 20, 2, 2
_PATIENCE = 120  # a task is late after three times the slowest task so far, plus this many seconds
_THREADS = "OMP_NUM_THREADS"
_Answer = tuple[dict[str, Any] | None, Outcome, list[Message]]
"""The worker's settings (None if it has died), the task's outcome, and what the worker had to tell the user."""


class _Actor:
    def __init__(self, worker: Worker, threads: str) -> None:
        os.environ[_THREADS] = threads  # Ray sets it to 1, which the actor's ComfyUI would inherit
        self.worker = worker
        self.settings: dict[str, Any] | None = None

    def work(self, job: Any) -> _Answer | str:
        """An error that must stop the run is returned as a string, because Ray wraps an exception in its traceback."""
        try:
            with collected() as said:
                if self.settings is None:  # the first task, or the first after Ray restarted this actor
                    self.settings = self.worker.start()
                outcome = attempt(lambda: self.worker.work(job, lambda: None))
        except (Step1XError, OSError) as error:
            return str(error)
        return self.settings, outcome, [Message(each.level, str(each)) for each in said]  # text can always be pickled

    def stop(self) -> None:
        self.worker.stop()


@dataclass
class _Call:
    actor: Any
    task: Task
    job: Any
    since: float = field(default_factory=time.monotonic)
    is_doubled: bool = False


@dataclass(frozen=True)
class OnRay:
    address: str = LOCAL
    workers: int | None = None
    """None means one for each GPU."""

    def __call__(self, worker: Worker, tasks: Iterator[Task], started: Started) -> Iterator[tuple[Task, Outcome]]:
        with self._connected() as ray:
            gpus = int(ray.cluster_resources().get("GPU", 0))
            count = self.workers or gpus
            if not count:
                raise Step1XError("Ray has no GPU. To run on its CPUs, say how many workers to start with --workers.")
            if 0 < gpus < count:
                raise Step1XError(f"Ray has {gpus} GPUs, and each worker needs its own. Lower --workers.")
            if gpus and (free := int(ray.available_resources().get("GPU", 0))) < count:
                note(f"Only {free} of Ray's {gpus} GPUs are free, so some workers will wait.")
            options = {"max_restarts": _RESTARTS, "max_task_retries": _TASK_RETRIES, "scheduling_strategy": "SPREAD"}
            kind = ray.remote(num_cpus=0 if gpus else 1, num_gpus=int(gpus > 0), **options)(_Actor)
            threads = os.environ.get(_THREADS) or str(max(1, int(ray.cluster_resources().get("CPU", 1)) // count))
            actors = [kind.remote(worker, threads) for _ in range(count)]
            try:
                yield from _dispatch(ray, list(actors), tasks, started)
            finally:
                ray.wait([actor.stop.remote() for actor in actors], num_returns=count, timeout=5)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if self.address == LOCAL:  # despite its name, this variable keeps Ray on loopback on every system
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        try:
            import ray
        except ImportError:
            raise missing_extra("ray", "--ray") from None
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if self.address == LOCAL:
            options |= {"include_dashboard": False, "_node_ip_address": "127.0.0.1", "object_store_memory": 2**30}
            options["num_cpus"] = max(self.workers or 1, os.cpu_count() or 1)
        try:
            ray.init(self.address, **options)
        except (ConnectionError, ValueError, RuntimeError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise Step1XError(f"Cannot reach Ray at {self.address} ({reason}). Check it with `ray status`.") from None
        try:
            yield ray
        finally:
            ray.shutdown()


def _dispatch(ray: Any, idle: list[Any], tasks: Iterator[Task], started: Started) -> Iterator[tuple[Task, Outcome]]:
    calls: dict[Any, _Call] = {}
    unfinished: set[str] = set()
    slowest, known, has_more = 0.0, None, True
    deaths: Counter[int] = Counter()  # how many times in a row each actor has died
    orphans: list[_Call] = []
    told: set[Message] = set()  # every actor says the same about its models

    def give(task: Task, job: Any) -> None:
        actor = idle.pop()
        calls[actor.work.remote(job)] = _Call(actor, task, job)
        unfinished.add(task.id)

    while has_more or unfinished:
        while idle and orphans:
            give(orphans[-1].task, orphans.pop().job)
        if not (idle or calls):
            raise RunError("Every Ray worker has died. Check `ray status`, and run again: finished rows are kept.")
        while idle and has_more:
            if (task := next(tasks, None)) is None:
                has_more = False
            elif isinstance(job := attempt(task.load), Outcome):
                yield task, job
            else:
                give(task, job)
        # If an actor's machine goes away, Ray waits for ever for a replacement. So an idle actor repeats a late task.
        for call in list(calls.values()):
            is_late = time.monotonic() - call.since > 3 * slowest + _PATIENCE
            if idle and is_late and not call.is_doubled and call.task.id in unfinished:
                call.is_doubled = True
                give(call.task, call.job)
        for reference in ray.wait(list(calls), timeout=1)[0] if calls else ():
            call = calls.pop(reference)
            settings, outcome, said = _answer(ray, reference)
            tell(each for each in said if each not in told)
            told.update(said)
            deaths[id(call.actor)] = 0 if settings is not None else deaths[id(call.actor)] + 1
            if deaths[id(call.actor)] == _DEATHS:  # the actor itself is broken, so it gets no more tasks
                orphans.append(call)
                continue
            idle.insert(0, call.actor)
            slowest = max(slowest, time.monotonic() - call.since)
            if settings is not None and settings != known:
                started(known := settings)
            if call.task.id in unfinished:
                unfinished.remove(call.task.id)
                yield call.task, outcome


def _answer(ray: Any, reference: Any) -> _Answer:
    try:
        answer = ray.get(reference)
    except ray.exceptions.RayError as error:
        reason = str(error).strip().splitlines()[-1][:300]
        if "No module named" in str(error):
            raise RunError(
                "A Ray worker cannot import this pack. Install it on every machine, with the ray extra."
            ) from None
        return None, Outcome(error=f"The row's worker died or failed, and Ray gave up: {reason}"), []
    if isinstance(answer, str):
        raise RunError(f"A Ray worker cannot continue. {answer}")
    return answer
