"""One image of `step1x edit`: reading its files, editing it and saving it."""

from dataclasses import dataclass

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.notices import Message, note, tell
from ....engine.imaging.photos.reading import read_photo
from ...api.pictures import mask_for
from ...api.plan import Plan
from ...api.results import save_result
from ...api.sending import Sent
from ...api.session import Session
from ...client.progress import showing
from ..terminal import tell_cards
from .job_files import Job


@dataclass(frozen=True)
class Loaded:
    job: Job
    sent: Sent


def load(job: Job, plan: Plan) -> Loaded:
    """Reads the job's files, and raises every error that can be found without a server."""
    photo = read_photo(job.source)
    job.outputs.check(photo, plan.options.fill_transparent)
    if job.latent:
        atomic.check_writable(job.latent)
    mask, with_changed = mask_for(photo, job.masks), bool(job.extras) or job.outputs.is_layered
    return Loaded(job, Sent.of(plan, photo, job.read_instruction(), mask, with_changed))


def finish(session: Session, loaded: Loaded) -> list[Message]:
    """Edits the image and saves the results. Returns what the loaders said, which is the same for every image."""
    job, reply = loaded.job, session.edit(loaded.sent.request, showing)
    note(*loaded.sent.photo.notes)
    tell(reply.outputs.messages)
    edit = loaded.sent.result(reply, (job.source, *job.masks))
    tell_cards(edit.cards)
    if not job.may_replace and job.output.exists():
        raise Step1XError(f"{job.output} was written by something else during this edit, and was left as it is.")
    if job.latent and edit.latent:
        atomic.write_bytes(job.latent, edit.latent)
    save_result(edit, job.outputs)
    return reply.of_loaders
