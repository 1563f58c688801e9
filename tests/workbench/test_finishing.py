"""Strength, layers, transparency and the photographer's own file, from the commands."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from step1x_edit.engine.imaging.filters import blurred, grown
from step1x_edit.engine.imaging.photos.reading import read_photo
from step1x_edit.workbench.cli.main import main
from support.judges import likes_bright
from support.photo_files import CASES, deep, has_the_metadata, laid_over, save_tiff
from support.redraw import disc, grainy, identical, mean_error, painted, redrawn, scene


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, request):
    """Runs a command in an empty folder, and returns its messages."""
    monkeypatch.chdir(tmp_path)

    def command(name, *arguments, status=0):
        mini = (
            ["--model", "mini", "--size", 192, "--server", request.getfixturevalue("server").url]
            if name == "edit"
            else []
        )
        ended, said = main([str(each) for each in (name, *arguments, *mini)]), capsys.readouterr().err
        assert ended == status, said
        return said

    return command


def pixels(name):
    return np.asarray(Image.open(name))


def test_a_16_bit_adobe_rgb_tiff_comes_back_warmer_as_it_was_and_as_sharp(run):
    source = deep(grainy(scene("chelsea", (900, 600)), 4))
    run("edit", save_tiff("in.tif", source), "make it warmer", "-o", "out.tif", "--layer-out", "layer.tif")
    result = tifffile.imread("out.tif")
    assert result.dtype == np.uint16 and len(np.unique(result)) > 10_000 and has_the_metadata("out.tif")
    assert (result[..., 2] / 257 - source[..., 2] / 257).mean() < -10
    ours, theirs = (each[..., 1] - blurred(each[..., 1], 1) for each in (result, source))
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95 and 0.85 < ours.std() / theirs.std() < 1.15
    assert np.array_equal(laid_over(source, tifffile.imread("layer.tif")), result)


def test_a_masked_edit_keeps_every_bit_of_the_rest_and_its_layer_and_mask_fade_with_it(run):
    source = deep(scene("coffee", (400, 300)))
    Image.fromarray(region := disc(source)).save("mask.png")
    common = [save_tiff("in.tif", source), "make it darker", "--mask", "mask.png"]
    run("edit", *common, "-o", "full.tif")
    run("edit", *common, "-o", "half.tif", "--strength", 0.5, "--layer-out", "layer.png", "--mask-out", "changed.png")
    full, half, changed = tifffile.imread("full.tif"), tifffile.imread("half.tif"), pixels("changed.png")
    assert identical(full, source)[changed == 0].all() and not changed[~grown(region, 16)].any()
    assert (abs(changed[region] - 255 / 2) == 0.5).all() and mean_error(half, source / 2 + full / 2, region) < 2 * 257
    assert np.abs(laid_over(source, read_photo(Path("layer.png")).pixels) - half).max() <= 1


@pytest.mark.parametrize("choosing", [("--best-of", 2), ("--reflect", 1)])
def test_the_mask_and_layer_belong_to_the_result_that_a_judge_chose(run, endpoint, choosing):
    endpoint.answer = likes_bright
    source = scene("rocket", (300, 200))
    Image.fromarray(source := painted(source, disc(source), (210, 20, 20))).save("in.png")
    options = ["--judge", "loopback", "--rubric", "builtin", "--layer-out", "layer.png", "--mask-out", "changed.png"]
    run("edit", "in.png", "make the red things blue", "-o", "out.png", *choosing, *options)
    assert 0.02 < (pixels("changed.png") > 0).mean() < 0.5
    assert np.array_equal(laid_over(source, pixels("layer.png")), pixels("out.png"))


@pytest.mark.parametrize("strength", [0, 0.3, 1])
def test_restore_fades_and_its_layer_gives_the_result(run, strength):
    Image.fromarray(source := scene("coffee", (300, 200))).save("in.png")
    redrawn(truth := painted(source, ball := disc(source, radius=0.2))).save("edit.png")
    run("restore", "in.png", "edit.png", "-o", "out.png", "--strength", strength, "--layer-out", "layer.png")
    assert mean_error(pixels("out.png"), source + strength * (truth - 1.0 * source), ball) < 1
    assert np.array_equal(laid_over(source, pixels("layer.png")), pixels("out.png"))
    assert (pixels("layer.png")[..., 3] == 0).mean() > 0.8
    assert "JPEG has no transparency" in run(
        "restore", "in.png", "edit.png", "-o", "o.png", "--layer-out", "l.jpg", status=1
    )


def test_an_edit_that_only_lost_its_profile_is_not_taken_for_a_change_of_colour(run):
    source = scene("coffee", (300, 200))
    Image.fromarray(painted(source, disc(source))).save("numbers.png")
    Image.fromarray(painted(np.asarray(read_photo(Path(save_tiff("in.tif", source))).seen()), disc(source))).save(
        "srgb.png"
    )
    for edit in ("numbers.png", "srgb.png"):
        assert "cast" not in run("restore", "in.tif", edit, "-o", "out.png")
        assert identical(pixels("out.png"), source).mean() > 0.9


def test_a_darker_edit_with_no_profile_is_read_as_srgb_unless_the_option_says_otherwise(run):
    seen = np.asarray(read_photo(Path(save_tiff("in.tif", np.array(scene("coffee", (150, 100)))))).seen())
    Image.fromarray(darker := (seen * 0.7).astype(np.uint8)).save("edit.png")
    assert "read as sRGB" in run("restore", "in.tif", "edit.png", "-o", "out.tif")
    assert mean_error(np.asarray(read_photo(Path("out.tif")).seen()), darker, ...) < 1
    run("restore", "in.tif", "edit.png", "-o", "out.tif", "--edit-profile", "source")
    assert mean_error(pixels("out.tif"), darker, ...) < 1


def test_fading_a_16_bit_result_keeps_all_the_bits_of_what_it_left_alone(run):
    source = deep(scene("chelsea", (150, 100)))
    result = np.where((region := disc(source))[..., None], source // 2, source)
    files = save_tiff("in.tif", source), save_tiff("result.tif", result)
    run("restore", *files, "-o", "faded.tif", "--restore", "off", "--strength", 0.6)
    faded = tifffile.imread("faded.tif")
    assert identical(faded, source)[~region].all() and mean_error(faded, source * 0.7, region) < 100


def test_a_cut_out_keeps_its_new_transparency(run):
    said = run("restore", CASES / "photo.png", CASES / "cut_out.png", "-o", "out.png")
    assert np.array_equal(pixels("out.png")[..., 3], pixels(CASES / "cut_out.png")[..., 3]) and "nothing" not in said


def test_the_judge_sees_ink_on_transparency(run, endpoint):
    pair = CASES / "ink.png", CASES / "ink_edit.png"
    said = run("score", *pair, "remove the middle bar", "--judge", "loopback", "--rubric", "builtin")
    shown = [picture for call in endpoint.calls for picture in call.pictures]
    assert len(shown) == 3 and all(np.ptp(np.asarray(each)) > 200 for each in shown) and "Nothing" not in said


def test_transparent_parts_stay_unless_filling_is_asked_for(run):
    source = scene("coffee", (300, 200))
    canvas = np.dstack([source, ~(hole := disc(source, radius=0.2)) * np.uint8(255)])
    Image.fromarray(canvas).save("in.png")
    run("edit", "in.png", "make it darker", "-o", "kept.png")
    assert (
        identical(pixels("kept.png"), canvas)[hole].all() and pixels("kept.png")[~hole, :3].mean() < 0.8 * source.mean()
    )
    run("edit", "in.png", "make it darker", "-o", "filled.png", "--fill-transparent", "--layer-out", "layer.png")
    assert (pixels("filled.png")[..., 3] == 255).all() and identical(pixels("filled.png"), canvas)[
        ~grown(hole, 16)
    ].all()
    assert (pixels("layer.png")[hole, 3] == 255).all() and pixels("filled.png")[hole, :3].mean() < 200
    assert np.array_equal(laid_over(source, pixels("layer.png")), pixels("filled.png")[..., :3])


def test_a_mask_of_a_slightly_other_shape_is_stretched_with_a_note(run):
    assert "stretched" in run(
        "edit", CASES / "photo.png", "add fog", "--mask", CASES / "mask_other_shape.png", "-o", "o.png"
    )
