"""Make the pictures that the templates open. docs/installing.md credits the photos, which come from scikit-image."""

import json
from io import BytesIO

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageOps

from step1x_edit.engine.imaging.files import encoded, from_png, to_png
from step1x_edit.engine.releases import MINI
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.graphs import EditSettings, Models, edit_graph

PHOTO, MASKED, EDITED = "step1x_example.jpg", "step1x_example_masked.webp", "step1x_example_edited.jpg"
FOLDER, DATASET = "step1x_example_photos", "step1x_example_dataset"
EDITED_AS = "make the red things blue"
_SPOON = [(398, 72), (378, 150), (372, 240), (365, 285)]


def example_inputs(server: Server) -> dict[str, bytes]:
    """Return each file's contents, keyed by its path in ComfyUI's input folder."""
    cup, cat, rocket = (Image.fromarray(getattr(skimage.data, name)()) for name in ("coffee", "chelsea", "rocket"))
    pictures = {PHOTO: cup, EDITED: _edited(server, cup), f"{FOLDER}/cat.jpg": cat, f"{FOLDER}/rocket.jpg": rocket}
    metadata = {}
    for name, photo in (("cup", cup), ("cat", cat), ("rocket", rocket)):
        source = pictures[f"{DATASET}/{name}.jpg"] = ImageOps.fit(photo, (256, 256))
        pictures[f"{DATASET}/{name}_after.jpg"] = ImageOps.colorize(source.convert("L"), "#0b2c5c", "#f4f1e6")
        metadata[f"{name}_after.jpg"] = {"ref_image_path": f"{name}.jpg", "caption": "Make it a cyanotype print."}
    files = {name: encoded(picture, name) for name, picture in pictures.items()}
    return files | {MASKED: _masked(cup), f"{DATASET}/metadata.json": json.dumps(metadata, indent=1).encode()}


def _edited(server: Server, photo: Image.Image) -> Image.Image:
    """The miniature's raw output, at a lower resolution, stands for another editor's result."""
    settings = EditSettings(steps=MINI.steps, cfg=MINI.cfg, size=384, restore="off")
    graph = edit_graph(Models(MINI.name, MINI.name, MINI.name), server.upload(to_png(photo)), EDITED_AS, settings)
    return from_png(server.fetch(server.run(graph).outputs["result"]["images"][0])).resize((480, 320))


def _masked(photo: Image.Image) -> bytes:
    """The spoon is transparent, which is how the mask editor saves a painted mask."""
    draw = ImageDraw.Draw(alpha := Image.new("L", photo.size, 255))
    draw.line(_SPOON, 0, 56, "curve")
    draw.ellipse((312, 222, 416, 336), 0)
    draw.ellipse((370, 50, 432, 104), 0)
    Image.fromarray(np.dstack([photo, alpha])).save(file := BytesIO(), "WEBP", quality=92, exact=True)
    return file.getvalue()
