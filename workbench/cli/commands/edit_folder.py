"""`step1x edit` on a folder."""

import os
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from ....engine.common.errors import DiskFullError, Step1XError
from ....engine.common.text_files import printable
from ...client.api import Graph, Server
from ...client.graphs import EditSettings, Models, encode_only
from ...client.messages import LoaderMessages
from .. import progress
from . import edit_job
from .edit_job import Job, Loaded
from .edit_records import Records

# Limits on a group. Its encodings must fit in the encoder's cache, and its images in this process's RAM.
_GROUP, _GROUP_PIXELS = 12, 300_000_000
_SAME_FAULTS = 5  # this many identical errors in a row stop the run, because the images are unlikely to be the cause


class FolderRun:
    """Encodes a group of images and then samples them, so that a GPU with little VRAM swaps models once per group."""

    def __init__(self, server: Server, models: Models, settings: EditSettings, records: Records | None = None) -> None:
        self.server, self.models, self.settings, self.records = server, models, settings, records
        self.failures, self.loaders = 0, LoaderMessages()
        self.streaks: dict[str, list[str]] = {"encoding": [], "sampling": []}

    def run(self, todo: Sequence[Job]) -> None:
        self.root = os.path.commonpath([job.source.absolute().parent for job in todo] or [Path()])
        with tqdm(total=len(todo), unit="image", disable=None) as self.bar:
            for group in self._encoded_groups(todo):
                for graph, loaded in group:
                    with self._on_the_server(loaded.job, "sampling"):
                        result = self.loaders.print_once(graph, edit_job.finish(self.server, graph, loaded))
                        if self.records:
                            self.records.write(loaded.job)
                        progress.print_messages(result, f"{self._name(loaded.job)}: ")
                        tqdm.write(str(loaded.job.output))
                        sys.stdout.flush()
                        self.bar.update()
                    self.server.discard(loaded.uploads)
        if self.failures:
            raise Step1XError(f"{self.failures} of {len(todo)} images failed. Run again to retry only those.")

    def _encoded_groups(self, todo: Sequence[Job]) -> Iterator[list[tuple[Graph, Loaded]]]:
        group: list[tuple[Graph, Loaded]] = []
        for job in todo:
            try:
                loaded = edit_job.load(job)
            except Step1XError as error:
                self._report(job, error)
                continue
            with self._on_the_server(job, "encoding"):
                graph = edit_job.send(self.server, self.models, self.settings, loaded, owner=uuid.uuid4().hex)
                if "encode" in graph:  # --reflect and turbo have no such node, because they encode as they go
                    self.server.run(encode_only(graph))
                group.append((graph, loaded))
            if self.streaks["encoding"] and loaded.uploads:
                self.server.discard(loaded.uploads)
            pixels = sum(
                each.photo.rgb.width * each.photo.rgb.height * (1 if each.photo.deep is None else 3)
                for _, each in group
            )
            if len(group) == _GROUP or pixels > _GROUP_PIXELS or (group and self.streaks["encoding"]):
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
        tqdm.write(f"failed: {self._name(job)}: {error}", file=sys.stderr)

    def _name(self, job: Job) -> str:
        return printable(os.path.relpath(job.source, self.root))
