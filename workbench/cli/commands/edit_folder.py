"""`step1x edit` on a folder."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from ..client.api import Graph, Server
from ..client.graphs import EditSettings, Models, encode_only
from ..errors import Step1XError
from ..imaging.folders import output_names, pictures_in
from . import jobs, progress
from .jobs import Job, Loaded

# A group's encodings stay in the encoder's cache, and its pictures in this command's memory.
_GROUP, _GROUP_PIXELS = 12, 300_000_000
_SAME_FAULTS = 5  # in a row, and it is not the pictures' fault


def plan(source: Path, output: Path, instruction: str | None, mask: Path | None) -> list[Job]:
    if output.exists() and (not output.is_dir() or output.samefile(source)):
        raise Step1XError(
            f"-o {output} must be a folder, and not the source folder, whose pictures are never overwritten."
        )
    if mask and not mask.exists():
        raise Step1XError(f"--mask {mask} does not exist. Check the path.")
    if mask and output.exists() and output.samefile(mask):
        raise Step1XError(f"-o {output} is the folder of masks. Choose another.")
    files = pictures_in(source)
    masks = {file.stem: file for file in pictures_in(mask)} if mask and mask.is_dir() else None

    def mask_for(file: Path) -> Path | None:
        return mask if mask is None or masks is None else masks.get(file.stem, mask / f"{file.stem}.png")

    return [Job(f, output / name, instruction, mask_for(f)) for f, name in zip(files, output_names(files), strict=True)]


class FolderRun:
    """Encodes a group of pictures, then samples them, so that a small card swaps models once for each group."""

    def __init__(self, server: Server, models: Models, settings: EditSettings) -> None:
        self.server, self.models, self.settings = server, models, settings
        self.failures = 0
        self.streaks: dict[str, list[str]] = {"encoding": [], "sampling": []}

    def run(self, todo: Sequence[Job]) -> None:
        with tqdm(total=len(todo), unit="picture", disable=None) as self.bar:
            for group in self._encoded_groups(todo):
                for graph, loaded in group:
                    with self._on_the_server(loaded.job, "sampling"):
                        progress.print_messages(jobs.finish(self.server, graph, loaded), f"{loaded.job.source.name}: ")
                        tqdm.write(str(loaded.job.output))
                        sys.stdout.flush()
                        self.bar.update()
        if self.failures:
            raise Step1XError(f"{self.failures} of {len(todo)} pictures failed. Run again to retry only those.")

    def _encoded_groups(self, todo: Sequence[Job]) -> Iterator[list[tuple[Graph, Loaded]]]:
        group: list[tuple[Graph, Loaded]] = []
        for job in todo:
            try:
                loaded = jobs.load(job)
            except Step1XError as error:
                self._report(job, error)
                continue
            with self._on_the_server(job, "encoding"):
                graph = jobs.send(self.server, self.models, self.settings, loaded)
                if "encode" in graph:  # reflection encodes as it goes
                    self.server.run(encode_only(graph))
                group.append((graph, loaded))
            pixels = sum(each.photo.rgb.width * each.photo.rgb.height for _, each in group)
            if len(group) == _GROUP or pixels > _GROUP_PIXELS or (group and self.streaks["encoding"]):
                yield group  # also at the first sign of trouble, so that what is encoded is not lost to it
                group = []
        yield group

    @contextmanager
    def _on_the_server(self, job: Job, stage: str) -> Iterator[None]:
        streak = self.streaks[stage]
        try:
            yield
        except Step1XError as error:
            streak.append(str(error))
            if streak[-_SAME_FAULTS:] == [str(error)] * _SAME_FAULTS:
                raise Step1XError(
                    f"{error} Stopped, as that happened {_SAME_FAULTS} times in a row; finished pictures are kept."
                ) from None
            self._report(job, error)
        else:
            streak.clear()

    def _report(self, job: Job, error: Step1XError) -> None:
        self.failures += 1
        self.bar.update()
        tqdm.write(f"failed: {job.source.name}: {error}", file=sys.stderr)
