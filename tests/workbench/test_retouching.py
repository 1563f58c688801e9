"""Many edits of one photo, from Python and from the commands."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import step1x_edit
from step1x_edit import Editor, Step1XError, Step1XWarning
from support.photo_files import deep, save_tiff
from support.photos import photo
from support.retouching import FIRST, SECOND, SIZE, flattened, layers_of

PIXELS = deep(photo("coffee", SIZE))


def mask_of(box):
    (mask := Image.new("L", SIZE)).paste(255, box)
    return mask


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return save_tiff(tmp_path_factory.mktemp("retouching") / "a.tif", PIXELS)


@pytest.fixture(scope="module")
def results(server, file):
    with Editor("mini", server=server.url, size=128, steps=2) as editor:
        first = editor.edit(file, "invert the colours", mask=mask_of(FIRST))
        return first, editor.edit(first, "make it night", mask=mask_of(SECOND))


def test_an_edit_of_a_result_adds_to_its_edits_and_keeps_16_bits(results, tmp_path):
    first, second = results
    assert [each.instruction for each in second.edits] == ["invert the colours", "make it night"]
    assert np.array_equal(second.hide(1).photo.pixels, first.photo.pixels)
    assert np.array_equal(second.delete(-1).fade(0, 0).photo.pixels, PIXELS)
    second.save(tmp_path / "b.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "b.tif")[:, 400:], PIXELS[:, 400:])
    assert second.mask.getpixel((280, 270)) == 255 and second.mask.getpixel((600, 400)) == 0
    assert np.array_equal(first.give_back(0, Image.new("L", SIZE, 255)).photo.pixels, PIXELS)
    assert first.take(0, Image.new("L", SIZE, 255)).mask.getbbox() != first.mask.getbbox()


def test_restoring_another_editors_result_writes_layers_and_records_its_area(file, step1x, tmp_path):
    (edited := photo("coffee", SIZE)).paste("blue", FIRST)
    edited.save(tmp_path / "edit.png")
    step1x("restore", file, tmp_path / "edit.png", "-o", tmp_path / "a.psd")
    assert [each[0] for each in layers_of(tmp_path / "a.psd")] == ["Original", "Edit 1"]
    (edit,) = step1x_edit.restore(file, edited, mask=mask_of(FIRST)).history.edits
    assert set(edit.made.asked.area.by_place) == {(0, 0)}


def test_hiding_what_a_later_edit_was_drawn_over_is_said(results):
    with pytest.warns(Step1XWarning, match='"make it night" was drawn over'):
        assert [each.is_outdated for each in results[1].hide(0).edits] == [False, True]
    with pytest.raises(Step1XError, match="There is no edit 2"):
        results[1].hide(2)


def test_the_panel_and_python_share_a_folder(results, file, server, tmp_path):
    faded = results[1].fade(1, 0.4)
    faded.save_work()
    uploaded = server.request("POST", "/upload/image", files={"image": ("other.tif", file.read_bytes())}).json()["name"]
    state = server.request("POST", "/step1x_edit/retouch", json={"image": uploaded}).json()
    assert [each["strength"] for each in state["edits"]] == [1, 0.4]
    server.request(
        "POST", "/step1x_edit/retouch", json={"image": uploaded, "do": "delete", "edit": state["edits"][1]["id"]}
    )
    assert np.array_equal(step1x_edit.open_work(file).photo.pixels, results[0].photo.pixels)
    assert np.array_equal(step1x_edit.open_work(faded.save_work(tmp_path / "own")).photo.pixels, faded.photo.pixels)
    with pytest.raises(Step1XError, match="holds other files"):
        faded.save_work(tmp_path)


@pytest.mark.parametrize("suffix", [".psd", ".ora"])
def test_python_and_the_commands_write_layers(results, file, server, step1x, tmp_path, suffix):
    assert "holds the original" in " ".join(results[1].save(path := tmp_path / f"a{suffix}"))
    assert np.abs(flattened(path) * 65535 - results[1].photo.pixels).max() <= 1.01
    mask_of(FIRST).save(tmp_path / "mask.png")
    options = "--model", "mini", "--server", server.url, "--size", 128, "--steps", 2, "--mask", tmp_path / "mask.png"
    step1x("edit", file, "invert the colours", "-o", path := tmp_path / f"b{suffix}", *options)
    assert np.abs(flattened(path) * 65535 - results[0].photo.pixels).max() <= 1.01
    name, box, colours, mask, *_ = list(layers_of(path))[1]
    hidden = (np.abs(colours - PIXELS[box[1] : box[3], box[0] : box[2]] / 65535) > 0.01).any(axis=-1) & (
        mask[..., 0] == 0
    )
    assert name == "invert the colours" and hidden.mean() > 0.1
