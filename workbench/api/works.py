"""Saves a history as the folder that Step1X Retouch works in."""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...engine.common.errors import Step1XError, explaining_os_errors
from ...engine.common.notices import collected, warn
from ...engine.common.text_files import printable
from ...engine.history.history import History
from ...engine.history.stage import Stage
from ...engine.history.work import Work, folder_for
from ...engine.imaging.files import write_photo
from ...engine.imaging.photos.metadata.record import Sharing
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import read_photo
from ..client.install import home_folder


@explaining_os_errors()
def save_work(history: History, file: Path | None, folder: str | os.PathLike[str] | None) -> Path:
    """`file` is what the original was read from. Edits that the folder had before can be brought back with Undo."""
    name, data = _original(history.photo, file)
    place = folder_for(data, home_folder()) if folder is None else Path(folder).expanduser()
    (work := Work(place, history.photo, name, lambda: data)).check_original()

    def replaced(stage: Stage) -> Stage:
        own = {each.id for each in history.edits}
        if gone := ", ".join(f'"{printable(each.instruction)}"' for each in stage.edits if each.id not in own):
            warn(f"The folder had edits that this result lacks: {gone}. Undo in the panel brings them back.")
        return replace(stage, edits=history.edits)

    work.change(replaced)
    return place


def _original(photo: Photo, file: Path | None) -> tuple[str, bytes]:
    """The file itself, unless there is none or it no longer has these pixels."""
    with suppress(OSError, Step1XError):
        if file and np.array_equal(read_photo(file, data := file.read_bytes()).pixels, photo.pixels):
            return file.name, data
    with tempfile.TemporaryDirectory() as scratch, collected():
        copy = Path(scratch, f"{file.stem if file else 'image'}.png")
        write_photo(copy, photo, sharing=Sharing(keep_location=True, ai_label=False))
        return copy.name, copy.read_bytes()
