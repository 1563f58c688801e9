"""Takes a draft to the source's full size by the cheapest way that keeps it sharp, and says which way that was."""

from collections.abc import Callable
from dataclasses import replace

from ..common.recent import Recent
from ..imaging.arrays import Array, is_deep, size_of
from ..imaging.intent import moves_something
from ..imaging.restore import Finishing
from ..imaging.tensors import from_array, to_array, to_tensor
from ..pipeline.results import Results, restore_batch
from ..sampling.presets import Step
from .crops import Crop, plan_crops
from .drafting import Draft
from .fallback import fallback_for
from .refining import refine, size_of_crop
from .schedule import draft_level, refining_steps
from .work import Work

_recent: Recent[tuple[Array, list[str]]] = Recent(128 * 2**20, lambda result: result[0].nbytes)


def finish(draft: Draft, strength: float, warn: Callable[[str], None], drafts: int = 1) -> Results:
    """`drafts` is how many drafts this one was chosen from, whose work is counted too."""
    editor, edit, work = draft.editor, draft.edit, Work(draft.edit.release)
    assert edit.source is not None
    exact = work.of_edit(size_of(draft.source), [Step("full")] * editor.steps, editor.cfg)
    if draft.reading.doubt:
        slower, how, done = fallback_for(draft)
        warn(
            f"Turbo made the edit again {how}, because {draft.reading.doubt}, so it can differ from the draft. "
            + _saving(drafts * draft.work + done, exact, drafts)
            + " A mask around the place helps turbo." * (edit.selections[0] is None)
        )
        return replace(slower, strength=strength)(edit.source, edit.instruction, draft.seed, warn)

    crops, steps = plan_refining(draft)

    def refined() -> tuple[Array, list[str]]:
        said: list[str] = []
        return refine(draft, crops, steps, said.append) if crops else draft.reading.picture, said

    picture, said = _recent.get(editor.model, draft.key, refined)
    for warning in said:
        warn(warning)
    # The picture has 8 bits. From the draft itself, a change of tone is carried over with all of a deeper image's.
    edited = to_tensor(draft.reading.draft) if not crops and is_deep(to_array(edit.source[0])) else from_array(picture)
    finishing = Finishing(edit.instruction, strength, fill_transparent=edit.fill_transparent)
    results = restore_batch(edit.source, edited[None], editor.restore, edit.selections, finishing)
    done = sum(work.of_edit(size_of_crop(crop), steps, 1.0, encodes=2) for crop in crops)
    note = f"{_way(draft, crops)} {_saving(drafts * draft.work + done, exact, drafts)}"
    return replace(results, notes=[note, *results.notes])


def plan_refining(draft: Draft) -> tuple[list[Crop], list[Step]]:
    """Where an object goes is relative to the frame. In a crop, the model would move it to another place."""
    to_draw, is_a_move = draft.reading.to_draw, moves_something(draft.edit.instruction)
    crops = plan_crops(to_draw, draft_level(draft.editor.request.size))
    whole = [Crop((0, 0, *size_of(to_draw)), to_draw)]
    return whole if crops and is_a_move else crops, refining_steps(draft.editor.steps, is_a_move)


def _way(draft: Draft, crops: list[Crop]) -> str:
    if not crops:
        return "Turbo carried the draft's change of colour or light over to your image, with nothing to redraw."
    if size_of_crop(crops[0]) == size_of(draft.source):
        return "Turbo refined the whole draft."
    if len(crops) == 1:
        return "Turbo refined the draft in one crop around what changed."
    return f"Turbo refined the draft in {len(crops)} crops around what changed."


def _saving(done: float, exact: float, drafts: int) -> str:
    share = f"{done / (drafts * exact):.0%}"
    if drafts == 1:
        return f"That took {share} of the work of exact."
    return f"That took {share} of the work of {drafts} exact edits."
