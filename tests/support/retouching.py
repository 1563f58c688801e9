"""Edits that need no model, and layered files as other programs read them."""

import io
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pytest
import tifffile
from psd_tools import PSDImage

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.history.edits import Asked
from step1x_edit.engine.history.making import edit_of
from step1x_edit.engine.imaging.arrays import converted, window_of
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.engine.imaging.transparency import filled

SIZE = 700, 500
FIRST, SECOND, FAR = (100, 120, 220, 230), (170, 180, 300, 290), (560, 380, 650, 460)


def patch_with(photo, *boxes, colour=(20, 90, 230)):
    """What restoring makes of a model that painted these boxes."""
    drawn = converted(filled(photo.view()), np.uint8)[..., :3].copy()
    for box in boxes:
        drawn[window_of(box)] = colour
    return restore(photo.view(), drawn, EditOptions(restore="local"), "add a box", None).patch


def with_boxes(history, *boxes, instruction="add a box", **options):
    below = history.flat()
    new = edit_of(history, below, patch_with(below, *boxes, **options), Asked(instruction))
    return history.having([*history.edits, new])


def layers_of(path):
    """The name, box, colours from 0 to 1, mask, opacity and visibility of each layer, from the lowest."""
    if path.suffix == ".psd":
        for layer in PSDImage.open(path):
            mask = layer.numpy("mask" if layer.has_mask() else "shape")
            yield layer.name, layer.bbox, layer.numpy("color"), mask, layer.opacity / 255, layer.visible
        return
    with zipfile.ZipFile(path) as archive:
        for layer in reversed(list(ElementTree.parse(io.BytesIO(archive.read("stack.xml"))).iter("layer"))):
            pixels = imagecodecs.png_decode(archive.read(layer.get("src")))
            pixels, (left, top) = pixels / np.iinfo(pixels.dtype).max, (int(layer.get(key, 0)) for key in "xy")
            box, is_visible = (
                (left, top, left + pixels.shape[1], top + len(pixels)),
                layer.get("visibility") != "hidden",
            )
            yield layer.get("name"), box, pixels[..., :3], pixels[..., 3:], float(layer.get("opacity", 1)), is_visible


def flattened(path):
    (_, _, canvas, *_), *layers = layers_of(path)
    for _, box, colours, mask, opacity, is_visible in layers:
        below = canvas[window_of(box)]
        below += (colours - below) * mask * opacity * is_visible
    return canvas


def flattened_by_krita(path):
    if not all(map(shutil.which, ("krita", "xvfb-run"))):
        pytest.skip("Krita or xvfb-run is not on PATH")
    flat = path.with_name(f"{path.name}.tif")
    own = [f"{name}={path.parent}" for name in ("HOME", "XDG_RUNTIME_DIR")]
    command = ["env", *own, "xvfb-run", "-a", "krita", str(path), "--export", "--export-filename", str(flat)]
    subprocess.run(command, check=True, capture_output=True, timeout=240)
    pixels = tifffile.imread(flat)
    return pixels[..., :3] / np.iinfo(pixels.dtype).max
