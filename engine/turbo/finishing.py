"""Takes a draft to the source's full size by the cheapest way that keeps it sharp, and says which way that was."""

from collections.abc import Callable
from dataclasses import replace

from ..common.recent import Recent
from ..imaging.arrays import Array, size_of
from ..imaging.restore import Finishing
from ..imaging.tensors import from_array
from ..pipeline.results import Results, restore_batch
from ..pipeline.whole_edit import WholeEdit
from ..sampling.presets import Step
from .crops import Crop, plan_crops
from .drafting import Draft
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
        warn(
            f"Turbo made the edit again at speed exact, because {draft.reading.doubt}, so it can differ from the "
            f"draft. {_saving(drafts * draft.work + exact, exact, drafts)} A mask around the place helps turbo."
        )
        return WholeEdit.__call__(
            replace(editor, speed="exact", strength=strength), edit.source, edit.instruction, draft.seed, warn
        )

    crops = plan_crops(draft.reading.to_draw, draft_level(editor.request.size))

    def refined() -> tuple[Array, list[str]]:
        said: list[str] = []
        return refine(draft, crops, said.append) if crops else draft.reading.picture, said

    picture, said = _recent.get(editor.model, draft.key, refined)
    for warning in said:
        warn(warning)
    finishing = Finishing(edit.instruction, strength, fill_transparent=edit.fill_transparent)
    results = restore_batch(edit.source, from_array(picture)[None], editor.restore, edit.selections, finishing)
    done = sum(work.of_edit(size_of_crop(crop), refining_steps(editor.steps), 1.0, encodes=2) for crop in crops)
    note = f"{_way(draft, crops)} {_saving(drafts * draft.work + done, exact, drafts)}"
    return replace(results, notes=[note, *results.notes])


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
