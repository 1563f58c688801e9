"""`step1x edit` on a folder."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from ....engine.common.errors import DiskFullError, Step1XError
from ....engine.common.notices import Message, about, tell
from ...api.plan import Plan
from ...api.session import Session
from . import edit_job
from .edit_job import Loaded
from .edit_records import Records
from .job_files import Job

# Limits on a group. Its encodings must fit in the encoder's cache, and its images in this process's RAM.
_GROUP, _GROUP_BYTES = 12, 2**29
_SAME_FAULTS = 5  # this many identical errors in a row stop the run, because the images are unlikely to be the cause


class FolderRun:
    """Encodes a group of images and then samples them, so that a GPU with little VRAM swaps models once per group."""

    def __init__(self, session: Session, plan: Plan, records: Records) -> None:
        self.session, self.plan, self.records = session, plan, records
        self.failures, self.of_loaders = 0, list[Message]()
        self.streaks: dict[str, list[str]] = {"encoding": [], "sampling": []}

    def run(self, todo: Sequence[Job]) -> None:
        self.root = os.path.commonpath([job.source.absolute().parent for job in todo] or [Path()])
        with tqdm(total=len(todo), unit="image", disable=None) as self.bar:
            for group in self._encoded_groups(todo):
                for loaded in group:
                    with self._on_the_server(loaded.job, "sampling"):
                        self._finish(loaded)
        if self.failures:
            raise Step1XError(f"{self.failures} of {len(todo)} images failed. Run again to retry only those.")

    def _finish(self, loaded: Loaded) -> None:
        with about(self._name(loaded.job)):
            of_loaders = edit_job.finish(self.session, loaded)
        tell(message for message in of_loaders if message not in self.of_loaders)
        self.of_loaders = of_loaders
        self.records.write(loaded.job)
        tqdm.write(str(loaded.job.output))
        sys.stdout.flush()
        self.bar.update()

    def _encoded_groups(self, todo: Sequence[Job]) -> Iterator[list[Loaded]]:
        group: list[Loaded] = []
        for job in todo:
            try:
                with about(self._name(job)):
                    loaded = edit_job.load(job, self.plan)
            except Step1XError as error:
                self._report(job, error)
                continue
            with self._on_the_server(job, "encoding"):
                self.session.encode_ahead(loaded.sent.request)
                group.append(loaded)
            size = sum(each.sent.photo.pixels.nbytes for each in group)
            if len(group) == _GROUP or size > _GROUP_BYTES or (group and self.streaks["encoding"]):
                # An encoding error also ends the group, so that its images are finished before the run can stop.
                yield group
                group = []
        yield group

    @contextmanager
    def _on_the_server(self, job: Job, stage: str) -> Iterator[None]:
        streak = self.streaks[stage]
        try:
            yield
        except DiskFullError as error:
            raise DiskFullError(f"{error} Finished images are kept.") from None
        except Step1XError as error:
            cause = error.__cause__  # an error in writing names its file, and is the same fault all the same
            streak.append(str(cause.errno if isinstance(cause, OSError) else error))
            if streak[-_SAME_FAULTS:] == streak[-1:] * _SAME_FAULTS:
                raise Step1XError(
                    f"{error} Stopped, as that happened {_SAME_FAULTS} times in a row. Finished images are kept."
                ) from None
            self._report(job, error)
        else:
            streak.clear()

    def _report(self, job: Job, error: Step1XError) -> None:
        self.failures += 1
        self.bar.update()
        tell([Message("error", f"{self._name(job)}: {error}")])

    def _name(self, job: Job) -> str:
        return os.path.relpath(job.source, self.root)
