"""Reads pixels of more than 8 bits. Pillow keeps them only for grey images, so PyAV decodes those in colour."""

import io
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base

from ...common.errors import Step1XError
from ..arrays import Array, converted

_SAVE_AGAIN = "Save it as an ordinary 8-bit or 16-bit image."
_NUMBER_KINDS = {1: "integer", 2: "signed integer", 3: "floating-point"}


def bits_of(picture: Any, file: BinaryIO) -> int:
    if picture.format == "TIFF":
        return int(max(picture.tag_v2.get(Base.BitsPerSample, (1,))))
    file.seek(24)  # in a PNG's header
    return file.read(1)[0] if picture.format == "PNG" else 8


def deep_grey(picture: Any, bits: int) -> tuple[Array, list[str]]:
    """Returns an image of mode F, I or I;16 as 16-bit values, and a note if their range had to be guessed."""
    values, tags, notes = np.asarray(picture), getattr(picture, "tag_v2", {}), []
    if picture.mode.startswith("I;16") or picture.format != "TIFF":
        white = (
            max(values.max(), np.max(tags.get(Base.MaxSampleValue, 0))) if Base.MaxSampleValue in tags else 2**bits - 1
        )
    else:
        kind = "floating-point" if picture.mode == "F" else f"{bits}-bit integer"
        # Resampling leaves floats a little outside their range.
        slack, whites = (0.1, (1, 255, 65535)) if picture.mode == "F" else (0, (255, 65535))
        low, high = float(values.min()), float(values.max())
        white = next((each for each in whites if -slack * each <= low and high <= (1 + slack) * each), 0)
        if not white or (picture.mode == "F" and white > 1 and high < white / 8):
            raise Step1XError(f"It has {kind} pixels from {low:g} to {high:g}, so its white is unknown. {_SAVE_AGAIN}")
        notes = [f"Its {kind} pixels were read with {white} as white, and are kept in 16 bits."]
    grey = (values * np.float32(65535 / max(1, white))).round().clip(0, 65535).astype(np.uint16)
    return (65535 - grey if tags.get(Base.PhotometricInterpretation) == 0 else grey), notes


def deep_colour(picture: Image.Image, file: BinaryIO, has_alpha: bool) -> Array:
    """Returns a 16-bit PNG's or TIFF's RGB or RGBA values, as they are stored: not turned upright."""
    import av

    file.seek(0)
    try:
        decoder: Any = av.CodecContext.create(str(picture.format).lower(), "r")
        frame = [*decoder.decode(av.Packet(file.read())), *decoder.decode(None)][0]
    except (av.FFmpegError, IndexError):
        raise unreadable_depth(picture) from None
    name = frame.format.name
    order, planes = ">u2" if name.endswith("be") else "<u2", []
    for plane in frame.planes:
        count = len(frame.format.components) // len(frame.planes)
        rows = np.frombuffer(plane, order).reshape(-1, plane.line_size // 2)[: frame.height, : frame.width * count]
        planes += list(np.moveaxis(rows.reshape(frame.height, frame.width, count), -1, 0))
    channels = [2, 0, 1, 3] if name.startswith("gbr") else [0, 0, 0, 1] if name.startswith("ya") else [0, 1, 2, 3]
    return np.stack([planes[index] for index in channels[: 3 + has_alpha] if index < len(planes)], -1, dtype=np.uint16)


def check_against(deep: Array, picture: Image.Image) -> None:
    """Refuses the 16-bit values unless they show what Pillow read in 8 bits.

    This also refuses uncompressed TIFFs with separate planes, which Pillow misreads.
    """
    rows = np.s_[:: len(deep) // 64 + 1]
    shallow = np.asarray(picture)[rows][..., :3]
    if (
        deep[rows].shape[:2] != shallow.shape[:2]
        or np.abs(converted(deep[rows][..., :3], np.uint8) - 1.0 * shallow).max() > 2
    ):
        raise unreadable_depth(picture)


def unreadable_depth(picture: Image.Image) -> Step1XError:
    return Step1XError(
        f"It is a 16-bit {picture.format} in a layout that cannot be read without losing bits, such as one with "
        "tiles, separate planes or premultiplied alpha, or a BigTIFF. Save it again as an ordinary TIFF, or as PNG."
    )


def name_unreadable_tiff(file: BinaryIO) -> None:
    """Raises an error that names the kind of pixels, if the file is a TIFF that Pillow does not open for them."""
    file.seek(0)
    if (header := file.read(16))[:4] not in TiffImagePlugin.PREFIXES:
        return
    tags = TiffImagePlugin.ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
    file.seek(min(tags.next, file.seek(0, io.SEEK_END)))
    tags.load(file)
    if Base.BitsPerSample not in tags:
        raise Step1XError("It is damaged (a TIFF with no description of its pixels). Save or copy it again.")
    kind = _NUMBER_KINDS.get(tags.get(Base.SampleFormat, (1,))[0], "unusual")
    has_extras = kind == "integer" and Base.ExtraSamples in tags
    remedy = "Save it as RGB, with at most one alpha channel." if has_extras else _SAVE_AGAIN
    raise Step1XError(
        f"It is a TIFF with {tags.get(Base.SamplesPerPixel, 1)} channels of {tags[Base.BitsPerSample][0]}-bit {kind} "
        f"pixels, which is not supported. {remedy}"
    )
