"""Draws each changed part of a finished edit again, in a crop of its own, so that a new object is sharper."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage

from .common.notices import Notice, Words, about, collected, note, sentences
from .common.options import REDRAW, EditOptions
from .common.recent import Recent, contents_of
from .imaging.arrays import Array, as_picture, length, levels, size_of
from .imaging.filters import blurred
from .imaging.masks.selection import Selection, select
from .imaging.resampling import part_of, resized
from .imaging.restoring.intent import moves_something
from .imaging.restoring.restore import restore
from .imaging.sizing import TOKEN_SIDE, working_size
from .imaging.transparency import flattened
from .pipeline.job import Job
from .pipeline.results import Results, which_image
from .turbo.crops import Crop
from .turbo.refining import refine
from .turbo.schedule import draft_level, refining_steps

_LEAST_GAIN = 1.3  # times the resolution of the first pass
_NOISE = 0.4  # less than turbo has, because the model sees the part at another scale than it drew it
_MOST_SLIP = 0.2  # of the change itself
_MOST_PARTS = 8
_NOTHING = Notice("turbo.nothing_to_redraw")
_SURVEY, _APART = 256, 17  # parts that are fewer pixels apart in a copy of this size share a crop
_CROPPING = EditOptions(mask_context=0.25, mask_feather=0)
_recent: Recent[Array] = Recent(128 * 2**20, lambda picture: picture.nbytes)


def redrawn(job: Job, made: Results, options: EditOptions) -> Results:
    """`made` has full strength. Of `options`, only `redraw` and `strength` count, and the job has the others."""
    if options.redraw:
        frames = []
        for index, frame in enumerate(made.frames):
            first = made.selections[index % len(made.selections)] if made.selections else None
            result, mask, patch = frame().copy(), frame.mask(), frame.patch
            with about(which_image(index, len(made.frames))):
                note(_redraw(job, frame.source, result, mask, (first.weight if first else mask).size))
            frames.append(replace(frame, patch=replace(patch, pixels=result[patch.window].copy())))
        made = replace(made, frames=frames)
    return made.faded(options.strength)


def _redraw(job: Job, source: Array, result: Array, mask: Array, first_pixels: int) -> Words:
    """Changes `result` in place. `first_pixels` is how many of the source's pixels the first pass had to cover."""
    if moves_something(job.instruction):  # in a crop, the model would move it once more
        return Notice("turbo.no_redraw_of_a_move")
    first_scale, gains, spoilt = job.options.size / math.sqrt(first_pixels), [], 0
    for part in _parts(mask):
        side = math.sqrt(part.weight.size)
        if (gain := min(1, job.options.size / side) / first_scale) < _LEAST_GAIN:
            continue
        level = round(np.clip(side, draft_level(job.options.size), job.options.size))
        if (drawn := _drawn_again(job, source, result, part, level)) is None:
            spoilt += 1
            continue
        with collected():
            pixels = restore(source, drawn, replace(job.options, strength=1.0), job.instruction, part).pixels
        np.copyto(result[part.window][..., :3], pixels[part.window][..., :3], where=part.weight[..., None] > 0)
        gains.append(gain)
    done = Notice("turbo.redrawn", count=len(gains), gain=min(gains)) if gains else None
    return sentences(done, Notice("turbo.redraw_differs", count=spoilt) if spoilt else None) or _NOTHING


def _parts(mask: Array) -> list[Selection]:
    labels, count = ndimage.label(ndimage.maximum_filter(resized(mask, (_SURVEY, _SURVEY)) > 0, _APART))
    groups = [labels > 0] if count > _MOST_PARTS else [labels == label for label in range(1, count + 1)]
    parts = []
    for group in groups:
        own = mask * (part_of(group, (0, 0, *size_of(mask)), size_of(mask)) > 0.5)
        if around := select((own > 0).astype(np.float32), size_of(mask), _CROPPING):
            parts.append(replace(around, weight=own[around.window]))
    return parts


def _drawn_again(job: Job, source: Array, result: Array, part: Selection, level: int) -> Array | None:
    """Returns None if the model drew something else, and not the same thing more sharply."""
    size = working_size(size_of(part.weight), max(level, TOKEN_SIDE))
    before, after = (
        np.array(as_picture(flattened(each[part.window])).resize(size, Image.Resampling.LANCZOS))
        for each in (source, result)
    )
    crop = Crop((0, 0, *size), resized(part.weight, size) > 0)
    pictures = (contents_of(each) for each in (before, after, crop.area))
    key = job.instruction, job.options.up_to(REDRAW), *pictures
    gentle = job.having(denoise=min(_NOISE, job.options.denoise))
    steps = refining_steps(job.options.steps)
    drawn = _recent.get(job.model, key, partial(refine, gentle, before, after, [crop], steps))
    change, slip = (length(blurred(levels(each) - levels(after), 4))[crop.area] for each in (before, drawn))
    return drawn if np.quantile(slip, 0.99) < _MOST_SLIP * np.quantile(change, 0.99) + 2 else None
