"""Restoring from Python, which needs neither ComfyUI nor the code that talks to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from ...engine.common.errors import explaining_os_errors
from ...engine.common.notices import Notice, about, note, warn
from ...engine.common.options import EDGE_OPTIONS, RESTORING_OPTIONS, EditOptions
from ...engine.imaging.arrays import converted
from ...engine.imaging.masks.selection import Selection, select
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.restoring.restore import restore as restore_pixels
from .options import OtherOptions, checked, edit_options
from .pictures import Masks, Picture, file_of, listed, mask_for, read
from .reporting import reported
from .results import Change, EditResult
from .unused import no_effect

OPTIONS = *RESTORING_OPTIONS, *EDGE_OPTIONS, "raw", "edit_profile"


@reported
def restore(
    source: Picture, edited: Picture, instruction: str = "", *, mask: Masks = None, **options: Any
) -> EditResult:
    """The same as `Editor(**options).restore`."""
    no_effect(given := checked(options), (name for name in options if name not in OPTIONS), "on restore")
    return restored(given, source, edited, instruction, mask)


@explaining_os_errors()
def restored(given: Mapping[str, Any], source: Picture, edited: Picture, instruction: str, mask: Masks) -> EditResult:
    photo, as_saved = read(source, "source"), read(edited, "edit")
    how, edit = edit_options(given), as_saved.in_profile_of(photo, OtherOptions.of(given).edit_profile)
    if instruction and how.restore == "off":
        warn("--instruction has no effect with --restore off.")
    if edit is as_saved:
        no_effect(given, ["edit_profile"], "here, because the source is in sRGB or the edit has a profile")
    if photo.alpha is None:
        no_effect(given, ["fill_transparent"], "here, because the source has no transparency")
    for subject, each in (("The source", photo), ("The edit", edit)):
        with about(subject):
            note(*each.notes)
    selection = _selection(photo, area := mask_for(photo, masks := listed(mask)), how)
    patch = restore_pixels(photo.view(), edit.view(), how, instruction or "", selection, may_be_reframed=True).patch
    return EditResult(
        photo, Change(patch, instruction or "", area=area), inputs=tuple(map(file_of, (source, edited, *masks)))
    )


def _selection(photo: Photo, mask: Image.Image | None, options: EditOptions) -> Selection | None:
    if mask is None:
        no_effect(options.given(), EDGE_OPTIONS, "without a mask")
        return None
    if (selection := select(converted(np.asarray(mask), np.float32), photo.size, options, crops=False)) is None:
        warn(Notice("edit.a_mask_is_empty"))
    return selection
