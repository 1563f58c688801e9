"""A photo's edits as layers, their folder, and the layered files."""

import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from psd_tools import PSDImage

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.history.edits import Asked
from step1x_edit.engine.history.history import History
from step1x_edit.engine.history.layered.writing import write_layered
from step1x_edit.engine.history.making import history_of
from step1x_edit.engine.history.parts import parts_of, with_part
from step1x_edit.engine.history.stage import Stage
from step1x_edit.engine.history.strokes import Stroke, painted_by
from step1x_edit.engine.history.work import RECORD, Work
from step1x_edit.engine.imaging.arrays import window_of
from step1x_edit.engine.imaging.patch import Drawn, Patch
from step1x_edit.engine.imaging.photos.metadata.record import Metadata, Sharing
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.imaging.photos.reading import read_photo
from support.photo_files import ADOBE_RGB, deep, save_tiff
from support.photos import photo
from support.retouching import (
    FAR,
    FIRST,
    SECOND,
    SIZE,
    flattened,
    flattened_by_krita,
    layers_of,
    patch_with,
    with_boxes,
)

SOURCE = np.asarray(photo("coffee", SIZE))
ALPHA = np.broadcast_to(np.linspace(60, 400, SIZE[0]).clip(max=255).astype(np.uint8), SIZE[::-1])
PHOTOS = {
    "8 bits": Photo(SOURCE),
    "16 bits": Photo(deep(SOURCE), Metadata(ADOBE_RGB)),
    "transparent": Photo(np.dstack([SOURCE, ALPHA])),
}


def dab(x, y, radius=25):
    return painted_by([Stroke(radius=radius, points=[(x, y)])], SIZE, 0.4)


@pytest.fixture(scope="module", params=["8 bits", "16 bits"])
def history(request):
    one = with_boxes(History(PHOTOS[request.param]), FIRST, FAR, instruction="去掉 <b>&\n it")
    return with_boxes(one, SECOND, colour=(240, 240, 30))


@pytest.fixture
def work(tmp_path):
    file = save_tiff(tmp_path / "a.tif", PHOTOS["16 bits"].pixels)
    return Work(tmp_path / "work", read_photo(file), file.name, file.read_bytes)


@pytest.fixture(scope="module")
def edits():
    return with_boxes(with_boxes(History(PHOTOS["16 bits"]), FIRST), FAR, instruction="another").edits


@pytest.mark.parametrize("original", PHOTOS.values(), ids=PHOTOS)
def test_a_layer_gives_the_restored_pixels_bit_for_bit(original):
    history = with_boxes(History(original), FIRST)
    assert np.array_equal(history.flat().pixels, original.with_patch(patch_with(original, FIRST)).pixels)
    assert np.array_equal(history.part((300, 0, *SIZE)), original.pixels[:, 300:])
    assert set(history.edits[0].colours.by_place) <= {(0, 0), (0, 256)}


def test_hiding_or_fading_every_edit_gives_the_original(history):
    first, second = history.edits
    assert np.array_equal(
        history.having([replace(first, is_hidden=True), second.faded(0)]).flat().pixels, history.photo.pixels
    )
    whole, half = (history.having([first.faded(each)]).flat().pixels for each in (1, 0.4))
    assert np.abs(half - (0.4 * whole + 0.6 * history.photo.pixels)).max() <= 1


def test_an_edit_is_outdated_only_when_what_it_was_drawn_over_changes(history):
    first, second = history.edits
    assert history.outdated() == set()
    assert history.having([replace(first, is_hidden=True), second]).outdated() == {second.id}
    assert history.having([second]).outdated() == {second.id}
    assert history.having([first.painted(dab(600, 420), history.photo.pixels, False), second]).outdated() == set()


def test_a_change_can_be_dropped_and_brought_back(history):
    first, pixels = history.edits[0], history.photo.pixels
    assert [each.is_kept for each in parts_of(first, SIZE, 1)] == [True, True]
    without = with_part(first, 2, False, pixels, 1)
    assert [each.is_kept for each in parts_of(without, SIZE, 1)] == [True, False]
    result = history.having([without]).flat().pixels
    assert np.array_equal(result[:, 400:], pixels[:, 400:]) and not np.array_equal(result, pixels)
    assert with_part(without, 2, True, pixels, 1).mask.equals(first.mask)


def test_a_speck_that_restoring_left_out_can_be_brought_back():
    original, drawn = PHOTOS["8 bits"], np.array(SOURCE)
    drawn[300:330, 400:430] = 255 - drawn[300:330, 400:430]
    left_out = np.zeros(SIZE[::-1], bool)
    left_out[300:330, 400:430] = True
    patch = replace(patch_with(original, FIRST), drawn=Drawn((0, 0, *SIZE), lambda: drawn.astype(np.float32), left_out))
    (edit,) = (history := history_of(original, patch, Asked())).edits
    assert [each.is_kept for each in parts_of(edit, SIZE, 1)] == [True, False]
    result = history.having([with_part(edit, 2, True, SOURCE, 1)]).flat().pixels
    assert np.array_equal(result[302:328, 402:428], drawn[302:328, 402:428])


def test_fading_a_cut_out_does_not_darken_it():
    cut = np.dstack([SOURCE, np.full(SIZE[::-1], 255, np.uint8)])
    cut[:, :200] = 0
    history = history_of(PHOTOS["8 bits"], Patch.whole(cut), Asked())
    half = history.having([history.edits[0].faded(0.6)]).flat().pixels
    assert np.array_equal(half[..., :3], SOURCE) and set(half[:, :200, 3].ravel()) == {102}


def test_a_brush_gives_back_the_original_and_takes_the_models_picture_again(history):
    first, pixels, middle = history.edits[0], history.photo.pixels, (150, 165, 170, 185)
    given = first.painted(dab(160, 175), pixels, takes=False)
    assert np.array_equal(history.having([given]).part(middle), pixels[window_of(middle)])
    taken = given.painted(dab(160, 175), pixels, takes=True)
    assert np.array_equal(history.having([taken]).part(middle), history.having([first]).part(middle))
    assert (256, 0) in first.painted(dab(400, 100), pixels, takes=True).colours.by_place


@pytest.mark.parametrize("suffix", [".psd", ".ora"])
def test_a_layered_file_has_each_whole_picture_and_flattens_to_the_result(history, suffix, tmp_path):
    first, second = history.edits
    history = history.having([first.faded(0.6), second, replace(first, is_hidden=True)])
    write_layered(path := tmp_path / f"a{suffix}", history, Sharing())
    names, boxes, *_, visible = zip(*layers_of(path), strict=True)
    assert names[:3] == ("Original", "去掉 <b>& it", "add a box") and visible == (True, True, True, False)
    assert set(boxes) == {(0, 0, *SIZE)}
    white = np.iinfo(history.photo.pixels.dtype).max
    assert np.abs(flattened(path) * white - history.flat().pixels).max() <= 1.01
    if suffix == ".psd":
        assert PSDImage.open(path).depth == 8 * history.photo.pixels.itemsize
        assert (ADOBE_RGB in path.read_bytes()) == history.photo.is_deep
    else:
        assert path.read_bytes()[30:54] == b"mimetypeimage/openraster"
        assert (b"iCCP" in zipfile.ZipFile(path).read("data/1.png")) == history.photo.is_deep


@pytest.mark.sweep
@pytest.mark.parametrize("suffix", [".psd", ".ora"])
def test_krita_flattens_a_layered_file_to_the_result(history, suffix, tmp_path):
    if suffix == ".ora" and history.photo.is_deep:
        pytest.skip("Krita converts OpenRaster to 8-bit sRGB")
    history = history.having([history.edits[0].faded(0.6), history.edits[1]])
    write_layered(path := tmp_path / f"a{suffix}", history, Sharing())
    white = np.iinfo(history.photo.pixels.dtype).max
    assert np.abs(flattened_by_krita(path) * white - history.flat().pixels).max() <= 2.01


def test_nothing_is_written_until_there_is_work_and_then_it_opens_whole(work, edits):
    assert work.state()[0] == Stage() and not work.folder.exists()
    work.change(lambda _: Stage((edits[0].faded(0.5),), edits[1:], edits[1].id))
    again = Work.opened(work.folder)
    wanted, found = (each.untouched.having(each.state()[0].visible).flat() for each in (work, again))
    assert np.array_equal(wanted.pixels, found.pixels) and found.metadata.profile == ADOBE_RGB


def test_a_deleted_edit_comes_back_with_undo_after_a_restart(work, edits):
    work.change(lambda _: Stage(edits))
    work.change(lambda stage: stage.without(edits[0].id))
    (again := Work.opened(work.folder)).undo()
    assert again.state()[0].edits[0].colours.equals(edits[0].colours)
    again.redo()
    assert [each.id for each in work.state()[0].edits] == [edits[1].id]


def test_two_at_once_lose_nothing(work, edits):
    work.change(lambda stage: stage)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda new: Work.opened(work.folder).change(lambda stage: stage.with_try(new)), edits))
    work.change(lambda stage: stage.kept(edits[0].id))
    assert [each.id for each in work.state()[0].visible] == [each.id for each in edits]


def test_a_kill_at_any_write_leaves_the_work_as_it_was(work, edits, monkeypatch):
    work.change(lambda _: Stage(edits[:1]))
    replacing, lives = os.replace, []

    def dying(*paths):
        if not lives.pop():
            raise KeyboardInterrupt
        replacing(*paths)

    monkeypatch.setattr(os, "replace", dying)
    for _ in range(20):
        lives[:] = False, True
        try:
            work.change(lambda _: Stage(edits))
            break
        except KeyboardInterrupt:
            assert len(Work.opened(work.folder).state()[0].edits) == 1
    assert len(Work.opened(work.folder).state()[0].edits) == 2


def test_a_damaged_or_newer_folder_is_refused_and_left_alone(work, edits):
    work.change(lambda _: Stage(edits))
    (work.folder / "edits" / f"{edits[0].colours.name}.npz").write_bytes(b"PK")
    before = (work.folder / RECORD).read_bytes()
    with pytest.raises(Step1XError, match=r"cannot be read.*Nothing was changed"):
        Work.opened(work.folder).change(lambda _: Stage())
    assert (work.folder / RECORD).read_bytes() == before
    (work.folder / RECORD).write_text(json.dumps({"version": 2}))
    with pytest.raises(Step1XError, match="newer version"):
        Work.opened(work.folder)


def test_a_folder_of_version_1_opens_whole(tmp_path):
    stored = shutil.copytree(Path(__file__).parent.parent / "data" / "stored" / "retouch_1", tmp_path / "stored")
    stage, _, can_undo, _ = (work := Work.opened(stored / "work")).state()
    assert [(each.instruction, each.strength, each.is_hidden) for each in stage.edits] == [
        ("add a box", 0.6, False),
        ("再加一个", 1, True),
    ]
    assert can_undo and len(stage.tries) == 1
    assert np.array_equal(work.untouched.having(stage.visible).flat().pixels, read_photo(stored / "result.png").pixels)
