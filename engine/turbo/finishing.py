"""Takes a draft to the source's full size by the cheapest way that keeps it sharp, and says which way that was."""

from dataclasses import replace
from functools import partial

from ..common.notices import Message, Notice, collected, note, sentences, tell, warn
from ..common.options import EXACT, FADE, EditOptions
from ..common.recent import Recent
from ..imaging.arrays import Array, as_picture, is_deep, size_of
from ..imaging.detail.deciding import is_smaller
from ..imaging.restoring.intent import moves_something
from ..imaging.tensors import from_array, pixels_of, to_tensor
from ..pipeline.inputs import seen_part
from ..pipeline.job import Job
from ..pipeline.results import Results, restore_batch
from ..pipeline.stages import run_stages
from ..sampling.presets import Step
from .crops import Crop, plan_crops
from .drafting import Draft
from .reading import SMALL_TEXT
from .refining import refine, size_of_crop
from .schedule import draft_level, fallback_steps, refining_steps
from .work import Work

_CARRIED = 0.85
_recent: Recent[Array] = Recent(128 * 2**20, lambda picture: picture.nbytes)


def finish(draft: Draft, chosen: EditOptions, drafts: int = 1) -> Results:
    """Of `chosen`, only the options of the last stage count, because the draft has settled the others.

    `drafts` is how many drafts this one was chosen from, whose work is counted too.
    """
    job = draft.job.having(**{name: getattr(chosen, name) for name in EditOptions.names(FADE)})
    if draft.reading.doubt:
        return _made_again(draft, job, drafts)
    to_draw = draft.reading.to_draw
    if not to_draw.any():
        if made := _carried_over(draft, job):
            note(sentences(Notice("turbo.carried_over"), _saving(draft, 0, drafts)))
            tell(made[1])
            return made[0]
        to_draw = draft.reading.changed
    crops, steps = plan_refining(draft, to_draw)
    refined = partial(refine, draft.job, draft.source, draft.reading.picture, crops, steps)
    picture = _recent.get(job.model, draft.key, refined)
    done = sum(Work(draft.edit.release).of_edit(size_of_crop(crop), steps, 1.0, encodes=2) for crop in crops)
    note(sentences(_way(draft, crops), _saving(draft, done, drafts)))
    return restore_batch(job.image, from_array(picture)[None], job.options, job.instruction, draft.edit.selections)


def _carried_over(draft: Draft, job: Job) -> tuple[Results, list[Message]] | None:
    """Returns None if the change cannot be made from the image's own pixels after all, and so has to be drawn."""
    image, picture = seen_part(pixels_of(job.image)[0], draft.edit.selections[0]), draft.reading.picture
    # The picture has 8 bits. From the draft itself, a change of tone is carried over with all of a deeper image's.
    deep = is_deep(image)
    edited = to_tensor(draft.reading.draft) if deep else from_array(picture)
    with collected() as said:
        made = restore_batch(job.image, edited[None], job.options, job.instruction, draft.edit.selections)
    is_whole_picture = not deep and not is_smaller(image, as_picture(picture))
    return (made, said) if is_whole_picture or made.carried > _CARRIED else None


def _made_again(draft: Draft, job: Job, drafts: int) -> Results:
    """The slower way, for a draft that cannot be trusted. Lettering gets all of exact's steps."""
    is_exact = draft.reading.doubt == SMALL_TEXT
    plan = [Step("full")] * job.options.steps if is_exact else fallback_steps(job.options.steps)
    how = Notice("turbo.at_exact") if is_exact else Notice("turbo.at_full_size")
    saving = _saving(draft, _at_full_size(draft, plan), drafts)
    advice = None if draft.edit.selections[0] else Notice("turbo.mask_helps")
    warn(sentences(Notice("turbo.made_again", how=how, doubt=draft.reading.doubt), saving, advice))
    return replace(run_stages(job.having(speed=EXACT), () if is_exact else tuple(plan)), latent=None)


def plan_refining(draft: Draft, to_draw: Array) -> tuple[list[Crop], list[Step]]:
    """Where an object goes is relative to the frame. In a crop, the model would move it to another place."""
    is_a_move = moves_something(draft.edit.instruction)
    crops = plan_crops(to_draw, draft_level(draft.job.options.size))
    whole = [Crop((0, 0, *size_of(to_draw)), to_draw)]
    return whole if crops and is_a_move else crops, refining_steps(draft.job.options.steps, is_a_move)


def _way(draft: Draft, crops: list[Crop]) -> Notice:
    if size_of_crop(crops[0]) == size_of(draft.source):
        return Notice("turbo.refined_whole")
    return Notice("turbo.refined_one_crop") if len(crops) == 1 else Notice("turbo.refined_crops", count=len(crops))


def _at_full_size(draft: Draft, plan: list[Step]) -> float:
    return Work(draft.edit.release).of_edit(size_of(draft.source), plan, draft.job.options.cfg)


def _saving(draft: Draft, finishing: float, drafts: int) -> Notice:
    exact = _at_full_size(draft, [Step("full")] * draft.job.options.steps)
    share = (drafts * draft.work + finishing) / (drafts * exact)
    if drafts == 1:
        return Notice("turbo.work_of_one", share=share)
    return Notice("turbo.work_of_several", share=share, count=drafts)
