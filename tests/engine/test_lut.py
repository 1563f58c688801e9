"""A colour grade becomes a .cube file that grades other photos alike, and any other edit is refused."""

from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.imaging.detail.lut import NotAGradeError, fit_lut
from support.photos import photo, psnr


def teal_and_orange(picture):
    values = np.asarray(picture) / 255
    grey = values.mean(-1, keepdims=True)
    curved = 0.6 * values + 0.4 * values**2 * (3 - 2 * values) + (grey - 0.5) * np.array([0.2, 0.03, -0.2])
    return Image.fromarray((curved.clip(0, 1) * 255).round().astype(np.uint8))


def through_ffmpeg(picture, cube):
    graph, frame = av.filter.Graph(), av.VideoFrame.from_image(picture)
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=1)
    graph.link_nodes(source, graph.add("lut3d", file=cube), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull().to_image()


def test_a_small_jpeg_of_a_grade_gives_a_lut_that_ffmpeg_applies_to_another_photo(step1x, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo("astronaut").save("source.png")
    teal_and_orange(photo("astronaut")).resize((384, 384), Image.Resampling.LANCZOS).save("edit.jpg", quality=92)
    command = ["restore", "source.png", "edit.jpg", "-o", "out.png", "--instruction", "teal and orange colour grade"]
    step1x(*command, "--lut-out", "look.cube")
    other = photo("chelsea")
    wanted = teal_and_orange(other)
    assert psnr(through_ffmpeg(other, "look.cube"), wanted) > max(36, psnr(other, wanted) + 10)
    assert VERSION in Path("look.cube").read_text().splitlines()[0]
    assert "End its name with .cube" in step1x(*command, "--lut-out", "look.png", status=1)


@pytest.mark.parametrize(
    "grade",
    [
        lambda p: p.convert("L").convert("RGB"),
        lambda p: p.point(lambda x: 255 * (x / 255) ** 0.5),
        lambda p: p.point(lambda x: 1.6 * x),
    ],
)
def test_the_stated_error_is_small_for_grades(grade):
    source = photo("coffee", (300, 200))
    lut = fit_lut(np.asarray(source), np.asarray(grade(source)))
    assert lut.error < 2 < 5 * 2 < lut.change and 0 < lut.coverage < 0.3


def with_a_disc(picture):
    ImageDraw.Draw(changed := picture.copy()).ellipse((120, 70, 160, 110), "green")
    return changed


def darker_at_the_top(picture):
    return Image.fromarray((np.asarray(picture) * np.linspace(0.6, 1, picture.height)[:, None, None]).astype(np.uint8))


@pytest.mark.parametrize(
    "edit",
    [
        lambda picture: picture,
        with_a_disc,
        lambda picture: with_a_disc(teal_and_orange(picture)),
        darker_at_the_top,
        lambda picture: picture.filter(ImageFilter.GaussianBlur(1)),
        lambda picture: picture.crop((0, 0, 200, 200)),
    ],
)
def test_other_edits_are_refused(edit):
    source = photo("coffee", (300, 200))
    with pytest.raises(NotAGradeError):
        fit_lut(np.asarray(source), np.asarray(edit(source)))
