"""The one function that runs an edit, at any speed, and the best of several such edits."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from torch import Tensor

from .common.notices import Notice, about, collected, tell, warn
from .common.options import EXACT, TURBO, EditOptions
from .imaging.tensors import from_array
from .pipeline.inputs import check_images, check_results
from .pipeline.job import Job
from .pipeline.results import Results, which_image
from .pipeline.stages import run_stages
from .redraw import redrawn
from .turbo.drafting import Draft, make_drafts, why_no_draft
from .turbo.finishing import finish

Choose = Callable[[Tensor, Tensor], int]
"""Takes a source and a batch of its edits, and returns the index of the best."""


def edit(job: Job) -> Results:
    if job.options.redraw:
        return redrawn(job, edit(job.having(redraw=False, strength=1.0)), job.options)
    job = _at_a_possible_speed(job)
    if job.options.speed != TURBO:
        return run_stages(job)
    check_results(len(job.image), check_images(job.image))
    parts = []
    for index, single in enumerate(job.for_each_image()):  # one at a time, because each image can take another way
        with about(which_image(index, len(job.image))):
            parts.append(finish(make_drafts(single, 1)[0], single.options))
    if len(parts) == 1:
        return parts[0]
    return Results([part.frames[0] for part in parts], selections=[part.selections[0] for part in parts])


def finish_draft(draft: Draft, chosen: EditOptions, drafts: int = 1) -> Results:
    """Of `chosen`, only `redraw` and `strength` count, because the draft has settled the other options."""
    if chosen.redraw:
        return redrawn(draft.job, finish(draft, replace(chosen, strength=1.0), drafts), chosen)
    return finish(draft, chosen, drafts)


def best_of(job: Job, tries: int, choose: Choose) -> Results:
    """Edits a single image with several seeds. `choose` sees each try at full strength, or with turbo as a draft."""
    job = _at_a_possible_speed(job)
    if job.options.speed == TURBO:
        drafts = make_drafts(job, tries)
        best = choose(from_array(drafts[0].source)[None], from_array(np.stack([each.preview for each in drafts])))
        return finish_draft(drafts[best], job.options, tries)
    check_results(tries, check_images(job.image))
    results, said = [], []
    for each in job.having(redraw=False, strength=1.0).tries(tries):
        with collected() as own:
            results.append(edit(each))
        said.append(own)
    best = choose(job.image, Results([each.frames[0] for each in results]).images)
    tell(said[best])
    return redrawn(job.tries(tries)[best], results[best], job.options)


def _at_a_possible_speed(job: Job) -> Job:
    if job.options.speed == TURBO and (reason := why_no_draft(job.options)):
        warn(Notice("turbo.made_at_exact", reason=reason))
        return job.having(speed=EXACT)
    return job
