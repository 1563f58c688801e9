"""Step1X Prepare and Step1X Restore around another editor, and `step1x restore` with masks and folders."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from step1x_edit import restore
from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.arrays import converted
from step1x_edit.engine.imaging.filters import grown
from step1x_edit.engine.imaging.tensors import from_array, to_array
from step1x_edit.nodes.editing.any_editor import Step1XPrepare, Step1XRestore
from step1x_edit.workbench.cli.main import main
from support.redraw import disc, identical, mean_error, painted, redrawn, scene

SOURCE = scene("chelsea")
LEFT, RIGHT = disc(SOURCE), disc(SOURCE, 0.75)
BOTH = painted(SOURCE, LEFT | RIGHT)
IMAGE, MASK = from_array(SOURCE)[None], torch.from_numpy(grown(LEFT, 10)).float()[None]


def has_only_the_left_ball(result):
    return mean_error(result, BOTH, ~grown(~LEFT, 4)) < 6 and identical(result, SOURCE)[~grown(LEFT, 30)].all()


def restored(edited, source=IMAGE, **inputs):
    return converted(to_array(Step1XRestore.execute(source, edited, **inputs).result[0][0]), np.uint8)


@pytest.mark.parametrize("channels", [3, 4])
def test_the_crop_around_a_mask_goes_to_a_drifting_editor_and_comes_back(channels):
    image, mask, crop, width, height = Step1XPrepare.execute(IMAGE, 0.25, 32, MASK).result
    assert image.shape == (1, height, width, 3) and mask.shape == (1, height, width) == (1, 512, 512)
    assert 0.1 < mask.mean() < 0.3
    drawn = converted(to_array(Step1XPrepare.execute(from_array(BOTH)[None], 0.25, 32, MASK).result[0][0]), np.uint8)
    edit = np.dstack([redrawn(drawn, shift=(5, -3), zoom=1.02, cast=(4, 0, -3)), np.full((512, 512), 254, np.uint8)])
    assert has_only_the_left_ball(result := restored(from_array(edit[..., :channels])[None], crop=crop))
    assert result.shape == SOURCE.shape


def test_without_a_mask_the_whole_image_is_prepared():
    image, mask, crop, *size = Step1XPrepare.execute(IMAGE, 1.0, 32).result
    assert size == [1184, 896] and mask.min() == 1
    assert identical(restored(image, crop=crop), SOURCE).all()


def test_a_mask_on_restore_keeps_one_of_two_changes():
    assert has_only_the_left_ball(restored(from_array(BOTH)[None], mask=MASK))


def test_a_crop_of_another_image_and_a_second_mask_are_refused():
    image, _, crop, *_ = Step1XPrepare.execute(IMAGE, 0.1, 32, MASK).result
    with pytest.raises(Step1XError, match="made from other images"):
        restored(image, IMAGE[:, :400], crop=crop)
    with pytest.raises(Step1XError, match="Both crop and mask"):
        restored(image, crop=crop, mask=MASK)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, pixels in {"in/a.png": SOURCE, "edits/a.webp": BOTH, "masks/a.png": grown(LEFT, 10)}.items():
        Path(name).parent.mkdir()
        Image.fromarray(pixels).save(name, lossless=True)


def test_the_command_and_python_take_a_mask(step1x, files):
    step1x("restore", "in/a.png", "edits/a.webp", "-o", "o.png", "--mask", "masks/a.png", "--mask-feather", 4)
    assert has_only_the_left_ball(Image.open("o.png"))
    assert identical(
        restore("in/a.png", "edits/a.webp", mask="masks/a.png", mask_feather=4).image, Image.open("o.png")
    ).all()
    assert "is an input" in step1x(
        "restore", "in/a.png", "edits/a.webp", "-o", "masks/a.png", "--mask", "masks/a.png", status=1
    )


def test_the_command_takes_folders_and_goes_on_after_a_failure(step1x, files, capsys):
    Image.fromarray(SOURCE).save("in/0.jpg")
    command = ["restore", "in", "edits", "-o", "out", "--mask", "masks", "--mask-out", "changed"]
    said = step1x(*command, status=1)
    assert "0.jpg: edits has no edit of it" in said and "1 of 2 images failed" in said
    assert has_only_the_left_ball(Image.open("out/a.png")) and Path("changed/a.png").exists()
    Path("in/0.jpg").unlink()
    Path("out/a.png").write_bytes(b"retouched by hand")
    assert main(command) == 0 and "--overwrite replaces" in capsys.readouterr().err
    assert Path("out/a.png").read_bytes() == b"retouched by hand"
    step1x(*command, "--overwrite")
    assert has_only_the_left_ball(Image.open("out/a.png"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("edits -o edits", "holds the edits"),
        ("edits -o in", "other than the source"),
        ("edits/a.webp -o o", "a folder"),
    ],
)
def test_the_command_refuses_folders_that_do_not_go_together(step1x, files, words, cause):
    assert cause in step1x("restore", "in", *words.split(), status=1)
