"""One image of `step1x edit`: its files, and how they are read and written."""

from dataclasses import dataclass
from pathlib import Path

from ....engine.common import atomic
from ....engine.common.errors import NO_INSTRUCTION, Step1XError
from ....engine.common.notices import Message, note, tell
from ....engine.imaging.folders import instruction_in_folder
from ....engine.imaging.photos.photo import Photo
from ....engine.imaging.photos.reading import read_photo
from ...api.pictures import mask_for
from ...api.plan import Plan
from ...api.results import result_of, save_result
from ...api.saving import Outputs
from ...api.session import Session
from ...client.graphs import Request
from ...client.progress import showing
from ..terminal import tell_cards


@dataclass(frozen=True)
class Job:
    source: Path
    outputs: Outputs
    instruction: str | None
    """If None, the instruction is read from the .txt file beside the source."""
    masks: tuple[Path, ...] = ()
    latent: Path | None = None
    is_in_folder: bool = False
    """If so, `instruction` is a shared one, over which the source's .txt file wins."""
    may_replace: bool = True
    """Whether the output may take the place of a file that is there when the edit ends."""

    def __post_init__(self) -> None:
        if self.instruction is not None and not self.instruction.strip():
            raise Step1XError(NO_INSTRUCTION)

    def read_instruction(self) -> str:
        if self.instruction and not self.is_in_folder:
            return self.instruction
        return instruction_in_folder(self.source, self.instruction or "")

    @property
    def output(self) -> Path:
        return self.outputs.result

    @property
    def extras(self) -> dict[str, Path]:
        """The layer and the mask, if they are wanted, by their flags."""
        files = {"--layer-out": self.outputs.layer, "--mask-out": self.outputs.mask}
        return {option: file for option, file in files.items() if file}


@dataclass(frozen=True)
class Loaded:
    job: Job
    photo: Photo
    request: Request


def load(job: Job, plan: Plan) -> Loaded:
    """Reads the job's files, and raises every error that can be found without a server."""
    photo = read_photo(job.source)
    job.outputs.check(photo, plan.options.fill_transparent)
    if job.latent:
        atomic.check_writable(job.latent)
    mask, with_changed = mask_for(photo, job.masks), bool(job.extras)
    return Loaded(job, photo, plan.request(photo.view(), job.read_instruction(), mask, with_changed))


def finish(session: Session, loaded: Loaded) -> list[Message]:
    """Edits the image and saves the results. Returns what the loaders said, which is the same for every image."""
    job, reply = loaded.job, session.edit(loaded.request, showing)
    note(*loaded.photo.notes)
    tell(reply.outputs.messages)
    edit = result_of(loaded.photo, reply, (job.source, *job.masks))
    tell_cards(edit.cards)
    if not job.may_replace and job.output.exists():
        raise Step1XError(f"{job.output} was written by something else during this edit, and was left as it is.")
    if job.latent and edit.latent:
        atomic.write_bytes(job.latent, edit.latent)
    save_result(edit, job.outputs)
    return reply.of_loaders
