"""Make the pictures that the templates open. docs/templates.md credits the photos, which come from scikit-image."""

import json
from io import BytesIO

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from step1x_edit.engine.imaging.files import encoded

PHOTO, MASKED, EDITED = "step1x_example.jpg", "step1x_example_masked.webp", "step1x_example_edited.jpg"
FOLDER, DATASET = "step1x_example_photos", "step1x_example_dataset"
EDITED_AS = "Replace the coffee with green tea."
_SPOON = [(398, 72), (378, 150), (372, 240), (365, 285)]


def example_inputs() -> dict[str, bytes]:
    """Return each file's contents, keyed by its path in ComfyUI's input folder."""
    cup, cat, rocket = (Image.fromarray(getattr(skimage.data, name)()) for name in ("coffee", "chelsea", "rocket"))
    pictures = {PHOTO: cup, EDITED: _edited(cup), f"{FOLDER}/cat.jpg": cat, f"{FOLDER}/rocket.jpg": rocket}
    metadata = {}
    for name, photo in (("cup", cup), ("cat", cat), ("rocket", rocket)):
        source = pictures[f"{DATASET}/{name}.jpg"] = ImageOps.fit(photo, (256, 256))
        pictures[f"{DATASET}/{name}_after.jpg"] = ImageOps.colorize(source.convert("L"), "#0b2c5c", "#f4f1e6")
        metadata[f"{name}_after.jpg"] = {"ref_image_path": f"{name}.jpg", "caption": "Make it a cyanotype print."}
    files = {name: encoded(picture, name) for name, picture in pictures.items()}
    return files | {MASKED: _masked(cup), f"{DATASET}/metadata.json": json.dumps(metadata, indent=1).encode()}


def _edited(photo: Image.Image) -> Image.Image:
    """Imitates another editor's result: the change, but also a colour cast and a lower resolution."""
    ImageDraw.Draw(coffee := Image.new("L", photo.size)).ellipse((204, 94, 370, 191), 255)
    tea = ImageOps.colorize(photo.convert("L"), "#0c1c04", "#f2f8d8", "#6c9a2c")
    edit = np.asarray(Image.composite(tea, photo, coffee.filter(ImageFilter.GaussianBlur(1.5))), np.int16)
    return Image.fromarray((edit + np.array([5, 2, -4])).clip(0, 255).astype(np.uint8)).resize((384, 256))


def _masked(photo: Image.Image) -> bytes:
    """The spoon is transparent, which is how the mask editor saves a painted mask."""
    draw = ImageDraw.Draw(alpha := Image.new("L", photo.size, 255))
    draw.line(_SPOON, 0, 56, "curve")
    draw.ellipse((312, 222, 416, 336), 0)
    draw.ellipse((370, 50, 432, 104), 0)
    Image.fromarray(np.dstack([np.asarray(photo), np.asarray(alpha)])).save(
        file := BytesIO(), "WEBP", quality=92, exact=True
    )
    return file.getvalue()
