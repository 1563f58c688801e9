"""A large photo costs what its change costs: nothing is made, sent or worked out that nobody needs."""

import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import tifffile
import torch
from PIL import Image

from step1x_edit import Editor, Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.encoder import preprocess
from step1x_edit.engine.imaging.deferred import Deferred
from step1x_edit.engine.imaging.photos.metadata.record import Metadata
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.imaging.photos.reading import read_photo
from step1x_edit.engine.imaging.restoring import restore
from step1x_edit.engine.imaging.tensors import as_images, frames_in
from step1x_edit.engine.pipeline import decode
from step1x_edit.nodes.editing.any_editor import Step1XRestore
from step1x_edit.nodes.editing.edit_image import Step1XEditImage
from step1x_edit.nodes.photos.files import PhotoFile
from step1x_edit.workbench.api import sending
from support.photo_files import DISPLAY_P3, deep
from support.photos import photo

SOURCE = photo("astronaut", (700, 500))
MASK = torch.zeros(1, 500, 700)
MASK[:, 300:360, 150:230] = 1


def photo_file(is_deep=False, profile=None):
    return PhotoFile(Path("a.tif"), Photo(deep(SOURCE) if is_deep else np.asarray(SOURCE), Metadata(profile)))


def edited(mini, image, **options):
    return Step1XEditImage.execute(*mini, image, "make it night", MASK, size=128, steps=2, **options).result


@pytest.mark.parametrize("speed", ["exact", "turbo"])
def test_no_tensor_is_made_between_loading_and_saving_and_a_new_strength_only_fades(mini, monkeypatch, speed):
    monkeypatch.setattr(Deferred, "_tensor", lambda _: pytest.fail("a whole image was made as floats"))
    image = as_images((file := photo_file()).view)
    (whole,) = map(file.edited, frames_in(edited(mini, image, speed=speed)[0]))
    for module, name in ((preprocess, "prepare"), (decode, "decode_pictures"), (restore, "plan_mask")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("it was worked out again"))
    (half,) = map(file.edited, frames_in(edited(mini, image, speed=speed, strength=0.5)[0]))
    assert (
        np.abs(half.pixels - (whole.pixels / 2 + file.view / 2)).max()
        <= 0.5
        < np.abs(half.pixels - 1.0 * file.view).max()
    )


@pytest.mark.parametrize("is_deep", [False, True])
@pytest.mark.parametrize("profile", [None, DISPLAY_P3], ids=["sRGB", "P3"])
def test_saving_a_patch_gives_what_saving_the_whole_tensor_gives(mini, is_deep, profile):
    file = photo_file(is_deep, profile)
    images, masks, *_ = edited(mini, as_images(file.view))
    from_patch, from_tensor = (file.edited(frames_in(each)[0]) for each in (images, images.clone()))
    changed = (from_patch.pixels != file.photo.pixels).any(axis=-1)
    assert np.array_equal(from_patch.pixels, from_tensor.pixels) and changed.any() and not changed[masks[0] == 0].any()


@pytest.mark.parametrize("box", [(150, 300, 230, 360), (0, 0, 40, 30), (500, 470, 700, 500)])
def test_a_client_sends_only_the_masks_crop_and_gets_the_whole_photos_result(server, monkeypatch, box):
    (mask := Image.new("L", SOURCE.size)).paste(255, box)
    source = photo_file(True, DISPLAY_P3).photo
    with Editor("mini", server=server.url, size=128, steps=2) as editor:
        cropped = editor.edit(source, "make it night", mask=mask)
        monkeypatch.setattr(sending, "crop_around", lambda *_: (0, 0, *SOURCE.size))
        whole = editor.edit(source, "make it night", mask=mask)
    assert cropped.made.patch.pixels.size < whole.made.patch.pixels.size / 2
    assert np.array_equal(cropped.pixels, whole.pixels) and (cropped.mask, cropped.notes) == (whole.mask, whole.notes)


@pytest.mark.parametrize(("name", "needed"), [("large.png", "4.0"), ("deep.tif", "6.7")])
def test_a_photo_that_cannot_fit_in_ram_is_refused_before_it_is_decoded(tmp_path, monkeypatch, name, needed):
    Image.new("1", (12000, 12000)).save(file := tmp_path / name)
    file.write_bytes(file.read_bytes()[:200])
    if name == "deep.tif":  # with a header, and a hole for the pixels
        tifffile.imwrite(file, shape=(12000, 12000), dtype=np.uint16)
        os.truncate(file, 1000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**28))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=2**28))
    with pytest.raises(Step1XError, match=rf"144 megapixels takes about {needed} GB of RAM, and only 0\.5 GB"):
        read_photo(file)


def test_a_result_stays_as_it_is_when_another_node_later_changes_its_source(mini):
    result = edited(mini, source := as_images(np.asarray(SOURCE)).clone())[0]
    corner = source[:, :20, :20].clone()
    source.zero_()
    assert torch.equal(result[:, :20, :20], corner)


def test_nan_that_another_node_writes_into_our_image_is_reported(mini):
    (image := as_images(np.asarray(SOURCE)))[0, 0, 0] = torch.nan
    with pytest.raises(Step1XError, match="NaN"):
        edited(mini, image)


def test_the_node_fades_a_filled_cut_out_as_restoring_does():
    source = np.full((64, 64, 4), (20, 90, 200, 255), np.uint8)
    source[:20, :20, 3], edit = 0, source.copy()
    edit[40:55, 40:55], options = 0, {"fill_transparent": True, "strength": 0.5}
    made = Step1XRestore.execute(as_images(source), as_images(edit), **options).result[0]
    assert torch.equal(made, as_images(restore.restore(source, edit, EditOptions(**options)).pixels))
