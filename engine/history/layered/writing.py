"""Saves a history as a .psd or .ora file."""

from pathlib import Path

from ...common import atomic
from ...common.notices import Notice, note, warn
from ...imaging.photos.metadata.embedding import warn_of_lost_texts
from ...imaging.photos.metadata.record import Sharing
from ...imaging.photos.photo import Photo
from ...imaging.sizing import Size
from ..history import History
from .ora import write_ora
from .psd import check_psd, write_psd


def check_layered(path: Path, size: Size) -> None:
    """Raises the errors that can be known before any slow work."""
    if path.suffix.lower() == ".psd":
        check_psd(size)
    atomic.check_writable(path)


def write_layered(path: Path, history: History, sharing: Sharing) -> None:
    photo, kind = history.photo, path.suffix[1:].upper()
    check_layered(path, photo.size)
    flat = Photo(history.part((0, 0, *photo.size)), photo.metadata.shared(sharing))
    with atomic.replacing(path) as scratch, scratch.open("w+b") as file:
        (write_psd if kind == "PSD" else write_ora)(file, history, flat)
    note(Notice("retouch.has_the_original"))
    if photo.gain_map:
        warn(Notice("photos.not_hdr", format=kind))
    if kind == "PSD":
        warn_of_lost_texts(kind, flat.metadata.texts)
    elif photo.is_deep:
        note(Notice("retouch.deep_ora"))
    if any(each.channels == 4 for each in history.edits):
        warn(Notice("retouch.layers_lack_transparency"))
