"""OpenRaster: a zip of PNG files. It has no masks, so a layer's alpha holds its mask."""

import zipfile
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np

from ...imaging.arrays import Array, converted
from ...imaging.files import to_png
from ...imaging.photos.formats.png import write_png
from ...imaging.photos.metadata.embedding import save_options
from ...imaging.photos.metadata.record import Metadata
from ...imaging.photos.photo import Photo
from ..history import History
from .sheets import ORIGINAL, sheets_of


def write_ora(file: BinaryIO, history: History, flat: Photo) -> None:
    """`flat` is the history's result, with the metadata that is to be shared."""
    (width, height), metadata = flat.size, flat.metadata
    dpi = {key: str(round(each)) for key, each in zip(("xres", "yres"), metadata.dpi or (72, 72), strict=True)}
    image = ElementTree.Element("image", {"version": "0.0.5", "w": str(width), "h": str(height)} | dpi)
    stack = ElementTree.SubElement(image, "stack")
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, pixels: Array, own: Metadata) -> str:
            with archive.open(name, "w", force_zip64=pixels.nbytes > 2**30) as member:
                write_png(member, pixels, save_options("PNG", own, flat.size, {}))  # type: ignore[arg-type]
            return name

        archive.writestr("mimetype", "image/openraster")
        plain = Metadata(metadata.profile, metadata.dpi)
        ElementTree.SubElement(stack, "layer", name=ORIGINAL, src=add("data/0.png", history.photo.pixels, plain))
        blending = "svg:src-atop" if history.photo.is_transparent else "svg:src-over"
        for number, sheet in enumerate(sheets_of(history), 1):
            pixels = np.dstack([sheet.colours, converted(sheet.mask, sheet.colours.dtype)])
            traits = {"name": sheet.name, "src": add(f"data/{number}.png", pixels, plain), "composite-op": blending}
            traits |= {"x": str(sheet.box[0]), "y": str(sheet.box[1]), "opacity": f"{sheet.opacity:.6f}"}
            stack.insert(
                0, ElementTree.Element("layer", traits, visibility="visible" if sheet.is_visible else "hidden")
            )
        add("mergedimage.png", flat.pixels, metadata)
        (small := Photo(history.preview(), plain).seen()).thumbnail((256, 256))
        archive.writestr("Thumbnails/thumbnail.png", to_png(small))
        archive.writestr("stack.xml", ElementTree.tostring(image, "UTF-8", xml_declaration=True))
