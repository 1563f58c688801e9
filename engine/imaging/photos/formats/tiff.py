"""Reads and writes TIFF files, through tifffile."""

import io
import struct
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base

from ....common.errors import Step1XError, imported
from ....common.notices import Notice
from ...arrays import Array, by_strips, converted, white_of
from ...room import check_room
from .. import declared
from ..metadata import iptc
from ..metadata.collecting import Found
from ..metadata.embedding import exif_for, with_place_for_tiff
from ..metadata.exif import FoundExif, directory_bytes, inner_directories, parse_exif, with_xmp_orientation
from ..metadata.omissions import Omission
from ..metadata.record import Metadata
from ..metadata.xmp import xmp_bytes
from ..turning import upright
from .common import SEVERAL_PICTURES
from .decoded import Decoded, from_picture, from_values
from .raw import read_raw

_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 1, 2, 3, 5, 6, 8
_CHANNELS = {_WHITE_IS_ZERO: 1, _GREY: 1, _RGB: 3, _PALETTE: 1, _CMYK: 4, _YCBCR: 3, _LAB: 3}
_SENSOR_DATA = (32803, 34892)
_PREMULTIPLIED, _ALPHA = 1, 2
_JPEG, _LAYERS_TAG, _MOST_PAGES = 7, 37724, 16


def import_tifffile(purpose: Notice) -> ModuleType:
    imported("imagecodecs", purpose)  # which has tifffile's codecs
    return imported("tifffile", purpose)


def read_tiff(data: bytes) -> Decoded:
    tifffile = import_tifffile(Notice("photos.reading_format", format="TIFF"))
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        pages = [each for page in file.pages[:_MOST_PAGES] for each in (page, *(page.pages or ()))]
        if not pages:
            raise ValueError("a TIFF with no image")
        page = max(pages, key=lambda each: (not each.is_reduced and not each.is_mask, each.imagewidth))
        if _is_raw(pages, page, len(data)):
            return read_raw(data)
        check_room((page.imagewidth, page.imagelength), np.max(page.bitspersample) > 8)
        others = [each for each in pages if each is not page and not each.is_reduced and not each.is_mask]
        if any(2 * each.imagewidth > page.imagewidth for each in others) or page.imagedepth > 1:
            raise Step1XError(SEVERAL_PICTURES)  # a much smaller page is only a thumbnail
        found = _found(pages[0], page, data)
        kind = page.photometric
        if (kind == _LAB and page.bitspersample == 8) or (kind == _YCBCR and page.compression != _JPEG):
            # tifffile does not convert these to RGB. Pillow does, and turns them upright.
            return from_picture(Image.open(io.BytesIO(data), formats=["TIFF"]), found)
        decoded = _decoded(page, found)
    return replace(decoded, pixels=upright(decoded.pixels, found.exif.orientation))


def _is_raw(pages: list[Any], page: Any, file_size: int) -> bool:
    """Some cameras name a RAW file .TIF, and hide the sensor's data behind a thumbnail."""
    is_thumbnail = Base.Make in page.tags and page.imagewidth <= 640 and file_size > max(2e6, 10 * page.nbytes)
    is_thumbnail = is_thumbnail and _LAYERS_TAG not in page.tags
    return is_thumbnail or any(each.photometric in _SENSOR_DATA or Base.DNGVersion in each.tags for each in pages[:3])


def _found(first: Any, page: Any, data: bytes) -> Found:
    def block(code: int) -> bytes:
        tag = page.tags.get(code) or first.tags.get(code)
        return data[tag.valueoffset : tag.valueoffset + tag.valuebytecount] if tag else b""

    exif = with_xmp_orientation(_exif(first, data), block(Base.XMLPacket))
    lost = {Omission.LAYERS: _LAYERS_TAG in first.tags, Omission.SELECTIONS: _extra_channels(page) > _has_alpha(page)}
    is_rgb = page.photometric in (_RGB, _YCBCR)
    return Found(
        block(Base.InterColorProfile) or (declared.exif_profile(exif) if is_rgb else None),
        exif=exif,
        xmp=block(Base.XMLPacket),
        iptc=block(Base.IPTCNAA),
        resources=iptc.resources_in(block(Base.ImageResources)),
        omissions=frozenset(kind for kind, is_there in lost.items() if is_there),
    )


def _exif(page: Any, data: bytes) -> FoundExif:
    found = _big_exif(page, data) if page.parent.is_bigtiff else parse_exif(data)
    # Programs that write arrays describe their layout here, which is not the result's.
    is_layout = page.is_shaped or page.is_imagej or page.is_ome
    return replace(found, tags={**found.tags, Base.ImageDescription: ""}) if is_layout else found


def _big_exif(page: Any, data: bytes) -> FoundExif:
    def directory(start: int | None) -> dict[int, Any]:
        # Pillow recognises BigTIFF only by a little-endian header, but takes the byte order separately.
        tags, file = TiffImagePlugin.ImageFileDirectory_v2(b"II+\0" + bytes(12), prefix=data[:2]), io.BytesIO(data)
        if start:
            file.seek(start)
            tags.load(file)
        return dict(tags)

    main = directory(page.offset)
    camera, place = (directory(main.get(pointer)) for pointer in (Base.ExifOffset, Base.GPSInfo))
    return FoundExif(camera | main, place, order=page.parent.byteorder)


def _extra_channels(page: Any) -> int:
    return int(page.samplesperpixel - _CHANNELS.get(page.photometric, 0))


def _has_alpha(page: Any) -> bool:
    """An extra channel that is not marked as alpha is a saved selection."""
    return _extra_channels(page) > 0 and (page.extrasamples or (_ALPHA,))[0] in (_PREMULTIPLIED, _ALPHA)


def _decoded(page: Any, found: Found) -> Decoded:
    kind = page.photometric
    if kind not in _CHANNELS or _extra_channels(page) < 0 or kind == _LAB:
        name = Notice("photos.deep_lab") if kind == _LAB else getattr(kind, "name", Notice("photos.unknown_colours"))
        raise Step1XError(Notice("photos.unsupported_tiff", colours=name))
    values = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    count, notes = _CHANNELS[kind], list[Notice]()
    if kind == _PALETTE:
        colours = page.colormap.T if page.colormap.max() < 256 else page.colormap.T >> 8
        alpha = converted(values[..., 1], np.uint8) if _has_alpha(page) else None
        pixels = colours.astype(np.uint8)[values[..., 0].astype(np.uint16)]
        return Decoded(pixels if alpha is None else np.dstack([pixels, alpha]), found)
    values = _in_8_or_16_bits(values[..., : count + _has_alpha(page)], page, notes)
    if _has_alpha(page) and page.extrasamples[:1] == (_PREMULTIPLIED,):
        values = by_strips(_unmultiplied, values)
    if kind == _WHITE_IS_ZERO:
        values[..., 0] = white_of(values.dtype) - values[..., 0]
    if kind == _CMYK:
        inks = converted(values, np.uint8)
        decoded = from_picture(Image.frombytes("CMYK", inks.shape[1::-1], inks[..., :4].tobytes()), found)
        notes += [Notice("photos.kept_in_8_bits")] * (values.dtype != np.uint8)
        decoded = replace(decoded, pixels=np.dstack([decoded.pixels, inks[..., 4:]]))
    else:
        decoded = from_values(np.ascontiguousarray(values), found)
    return replace(decoded, notes=decoded.notes + notes)


def _in_8_or_16_bits(values: Array, page: Any, notes: list[Notice]) -> Array:
    """Adds a note if the level of white had to be guessed."""
    bits, is_float = int(np.max(page.bitspersample)), values.dtype.kind == "f"
    if values.dtype.kind in "ub" and bits <= 16:
        # Scientific cameras put 12 bits of grey in 16, and say so in this tag.
        stated = np.max(page.tags.valueof(Base.MaxSampleValue, 0)) if bits > 8 and page.samplesperpixel == 1 else 0
        white = int(max(values.max(), stated)) if stated else 2**bits - 1
    else:
        kind = Notice("photos.floats", bits=bits) if is_float else Notice("photos.integers", bits=bits)
        # Resampling leaves floats a little outside their range.
        slack, whites = (0.1, (1, 255, 65535)) if is_float else (0, (255, 65535))
        low, high = float(values.min()), float(values.max())
        white = next((each for each in whites if -slack * each <= low and high <= (1 + slack) * each), 0)
        if not white or (is_float and white > 1 and high < white / 8):
            raise Step1XError(Notice("photos.unknown_white", numbers=kind, low=low, high=high))
        notes.append(Notice("photos.guessed_white", numbers=kind, white=white))
    dtype = np.uint8 if bits <= 8 else np.uint16
    if values.dtype == dtype and white == white_of(dtype):
        return values
    scale, top = np.float32(white_of(dtype) / white), white_of(dtype)
    return by_strips(lambda strip: (strip.astype(np.float32) * scale).round().clip(0, top).astype(dtype), values)


def _unmultiplied(values: Array) -> Array:
    white = white_of(values.dtype)
    colours = values[..., :-1] * (white / np.maximum(values[..., -1:], 1))
    return np.dstack([colours.round().clip(0, white).astype(values.dtype), values[..., -1]])


def write_tiff(file: BinaryIO, pixels: Array, metadata: Metadata, workflow: Mapping[str, str]) -> None:
    """Takes RGB or RGBA values in 8 or 16 bits, and a file that can also be read."""
    metadata = with_place_for_tiff(metadata)
    tifffile, exif = import_tifffile(Notice("photos.writing", file="TIFF")), exif_for(metadata, workflow)
    inner = inner_directories(exif if metadata.exif.camera else replace(exif, camera={}))
    # tifffile writes these two only from its own arguments.
    main, own = dict(exif.main), {"description": Base.ImageDescription, "software": Base.Software}
    texts = {name: main.pop(tag).packed(exif.order)[:-1] for name, tag in own.items() if tag in main}
    tags: list[Any] = [(int(tag), each.kind, each.count, each.packed(exif.order)) for tag, each in main.items()]
    if xmp := xmp_bytes(metadata.xmp):
        tags.append((Base.XMLPacket.value, "B", len(xmp), xmp))
    if block := iptc.iptc_bytes(metadata.iptc):
        tags.append((Base.IPTCNAA.value, "I", (len(block) + 3) // 4, block + bytes(-len(block) % 4)))
    # It refuses the tags that point to EXIF directories. So the unused code before each holds its place.
    tags += [(pointer - 1, "I", 1, 0) for pointer in inner]
    # LZW makes a 16-bit photo larger, unless much of it is transparent. Deflate is not in the TIFF standard.
    is_packed = pixels.dtype == np.uint8 or pixels.shape[-1] == 4
    tifffile.imwrite(
        file,
        pixels,
        byteorder=exif.order,
        photometric="rgb",
        extrasamples=[_ALPHA] * (pixels.shape[-1] - 3),
        compression="lzw" if is_packed else None,
        predictor=is_packed,
        resolution=metadata.dpi or (72, 72),
        iccprofile=metadata.profile,
        metadata=None,
        extratags=tags,
        **{"software": False} | texts,
    )
    file.seek(0)
    with tifffile.TiffFile(file) as written:
        places = {pointer: written.pages.first.tags[pointer - 1].offset for pointer in inner}
    for pointer, directory in inner.items():
        end = file.seek(0, io.SEEK_END)
        file.write(bytes(end % 2) + directory_bytes(directory, exif.order, start := end + end % 2))
        file.seek(places[pointer])
        file.write(struct.pack(f"{exif.order}HHII", pointer, 4, 1, start))
