"""One image of `step1x edit`: its files, and the steps that a folder takes separately for each image."""

from dataclasses import dataclass, field
from pathlib import Path

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.imaging.files import Photo, Sharing, read_photo, to_png
from ....engine.imaging.folders import instruction_in_folder
from ....engine.imaging.mask_files import merged_masks, read_mask
from ...api.request import Request
from ...api.results import EditResult, save_result
from ...api.saving import Outputs, Saved
from ...client.api import Graph, Result, Server
from ...client.graphs import EditSettings, Models
from .. import progress


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    instruction: str | None
    """If None, the instruction is read from the .txt file beside the source."""
    masks: tuple[Path, ...] = ()
    latent: Path | None = None
    layer_out: Path | None = None
    mask_out: Path | None = None
    strength: float = 1.0
    fill_transparent: bool = False
    quality: int | None = None
    sharing: Sharing = field(default_factory=Sharing)
    is_in_folder: bool = False
    """If so, `instruction` is a shared one, over which the source's .txt file wins."""
    may_replace: bool = True
    """Whether the output may take the place of a file that is there when the edit ends."""

    def read_instruction(self) -> str:
        if self.instruction and not self.is_in_folder:
            return self.instruction
        return instruction_in_folder(self.source, self.instruction or "")

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.output, self.layer_out, self.mask_out, self.quality, self.sharing)

    @property
    def needs_changed(self) -> bool:
        return bool(self.layer_out or self.mask_out)


@dataclass(frozen=True)
class Loaded:
    job: Job
    photo: Photo
    instruction: str
    mask: bytes | None
    uploads: list[str] = field(default_factory=list)
    """The files that `send` has put in the server's temp folder."""


def load(job: Job) -> Loaded:
    """Reads the job's files, and raises every error that can be found without a server."""
    photo = read_photo(job.source)
    job.outputs.check(photo, job.fill_transparent)
    if job.latent:
        atomic.check_writable(job.latent)
    masks = [read_mask(file, photo.rgb) for file in job.masks]
    mask = to_png(merged_masks(masks).convert("RGB")) if masks else None
    return Loaded(job, photo, job.read_instruction(), mask)


def send(server: Server, models: Models, settings: EditSettings, loaded: Loaded, owner: str = "") -> Graph:
    return _request(loaded).send(server, models, settings, owner)


def finish(server: Server, graph: Graph, loaded: Loaded) -> Result:
    with progress.showing(graph) as listener:
        edit, result = _request(loaded).run(server, graph, listener)
    saved = save(loaded.job, edit)
    said = progress.as_output(saved.warnings, [*loaded.photo.notes, *saved.notes])
    return Result({"file": said, **result.outputs})


def save(job: Job, edit: EditResult) -> Saved:
    if not job.may_replace and job.output.exists():
        raise Step1XError(f"{job.output} was written by something else during this edit, and was left as it is.")
    if job.latent and edit.latent:
        atomic.write_bytes(job.latent, edit.latent)
    return save_result(edit, job.outputs)


def _request(loaded: Loaded) -> Request:
    job = loaded.job
    wanted = job.strength, job.fill_transparent, job.needs_changed, job.latent is not None
    return Request(loaded.photo, loaded.instruction, loaded.mask, *wanted, loaded.uploads)
