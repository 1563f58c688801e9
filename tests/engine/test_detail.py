"""Detail transfer, the instruction as evidence, and edits with another framing."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.arrays import luma
from step1x_edit.engine.imaging.filters import blurred, grown
from step1x_edit.engine.imaging.masks.selection import select
from step1x_edit.engine.imaging.restoring.intent import Intent, intent_of
from step1x_edit.engine.imaging.restoring.restore import restore
from support.notices import heard
from support.photo_files import CASES
from support.photos import photo, psnr
from support.redraw import added, disc, grainy, identical, mean_error, painted, redrawn, scene
from support.tools import from_tools

known_edits, bench = from_tools("bench.known_edits"), from_tools("bench.detail")
SOURCE = grainy(np.array(photo("coffee")), 5)
WARM = (SOURCE * [1.0, 0.92, 0.7]).round().astype(np.uint8)


def small(pixels):
    return known_edits.as_a_model_would(pixels, 256)


def fine(pixels):
    grey = luma(pixels.astype(np.float32))
    return grey - blurred(grey, 1)


def texture_kept(result, region=np.s_[:]):
    """The share of the source's finest detail that the result has."""
    ours, theirs = fine(result)[region], fine(SOURCE)[region]
    return (ours * theirs).sum() / (theirs**2).sum()


@pytest.mark.sweep
@pytest.mark.parametrize("name", known_edits.EDITS)
def test_a_known_edit_beats_bicubic_enlargement_by_4_db(name):
    assert bench.gains_of(np.array(photo("coffee")), known_edits.EDITS[name], 256, with_rivals=False)["ours"] > 4


def test_no_old_texture_shows_through_a_new_object_and_it_has_no_halo():
    ball = disc(SOURCE, 0.6, 0.5, 0.22)
    truth = painted(WARM, ball, (30, 90, 200))
    result = restore(SOURCE, small(truth)).pixels
    assert abs(texture_kept(result, ~grown(~ball, 4))) < 0.05 and texture_kept(result, ~grown(ball, 25)) > 0.8
    assert mean_error(blurred(result, 2), blurred(truth, 2), grown(ball, 25) & ~grown(ball, 6)) < 2


def test_a_removed_wire_does_not_come_back_where_it_crosses_texture():
    wire = Image.new("1", (600, 400))
    ImageDraw.Draw(wire).line((0, 20, 600, 60), 1)
    wire = np.asarray(wire)
    result = restore(np.where(wire[..., None], 0, SOURCE).astype(np.uint8), small(WARM)).pixels
    assert ((luma(WARM) - luma(result))[wire] > 25).mean() < 0.03 and texture_kept(result, ~grown(wire, 40)) > 0.8


def test_a_recolouring_inside_a_mask_keeps_its_texture():
    region = disc(SOURCE, 0.5, 0.5, 0.3)
    selection = select(region.astype(np.float32), (600, 400), EditOptions(mask_context=100))
    result, _, (note,) = heard(
        restore, SOURCE, small(np.where(region[..., None], SOURCE[..., ::-1], SOURCE)), selection=selection
    )
    assert texture_kept(result.pixels, ~grown(~region, 15)) > 0.6 and "detail is kept" in note


@pytest.mark.sweep
@pytest.mark.parametrize("instruction", ["add fog", "denoise it", "remove the noise", "磨皮", "Turn it into anime"])
def test_an_edit_that_is_meant_to_lose_detail_gets_none_back_unless_that_is_forced(instruction):
    edit = small(WARM)
    result, _, (note,) = heard(restore, SOURCE, edit, instruction=instruction)
    assert (
        identical(result.pixels, restore(SOURCE, edit, EditOptions(restore="whole")).pixels).all()
        and "instruction" in note
    )
    assert (
        psnr(restore(SOURCE, edit, EditOptions(restore="detail"), instruction=instruction).pixels, WARM)
        > psnr(result.pixels, WARM) + 6
    )


def test_colourising_an_object_on_nearly_grey_ground_does_not_drain_its_colour():
    grey = np.repeat(luma(SOURCE)[..., None], 3, axis=-1)
    truth = (grey + (SOURCE - grey) * np.where(bowl := disc(SOURCE, 0.5, 0.5, 0.35), 1, 0.12)[..., None]).astype(
        np.uint8
    )
    assert mean_error(restore(grey.astype(np.uint8), small(truth)).pixels, truth, bowl) < 6


def test_a_recolouring_that_fades_into_small_faint_patches_keeps_them():
    spots = sum(disc(SOURCE, x, y, 0.04) for x in (0.7, 0.8, 0.9) for y in (0.2, 0.4, 0.6, 0.8)) > 0
    share = np.where(np.arange(600) < 220, 1, 0.17 * spots)[..., None]
    truth = (SOURCE + share * [-40, 0, 40]).clip(0, 255).astype(np.uint8)
    result = restore(SOURCE, small(truth))
    assert (result.pixels[spots, 2] - 1.0 * truth[spots, 2]).mean() > -1.5


def test_the_texture_of_a_sharp_subject_is_not_spread_over_a_blurred_background_as_grain():
    leaves = np.repeat(np.asarray(photo("grass", (512, 512)).convert("L"))[:400, :, None], 3, axis=-1)
    source, truth = known_edits.EDITS["blur the background"].pair(leaves)
    result, _, (note,) = heard(restore, source, small(truth))
    assert "detail is kept" in note and fine(result.pixels)[:, :80].std() < 1.5


def test_a_blur_stays_without_an_instruction():
    soft = np.asarray(Image.fromarray(WARM).filter(ImageFilter.GaussianBlur(4)))
    assert texture_kept(restore(SOURCE, small(soft)).pixels) < 0.1


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("instruction", "shift", "is_kept"),
    [
        ("Add a green ball and make it a bit warmer", 5, True),
        ("加一个绿球，整体色调变暖", 5, True),
        ("", 14, True),
        ("Add a green ball", 12, False),
        ("", 4, False),
    ],
)
def test_a_tone_change_beside_a_local_change(instruction, shift, is_kept):
    source = scene("chelsea")
    ball, toned = disc(source), added(source, (shift, 0, -shift))
    result = restore(source, redrawn(painted(toned, ball), scale=0.6), instruction=instruction)
    assert mean_error(result.pixels, toned if is_kept else source, ~grown(ball, 40)) < 1.5


@pytest.mark.parametrize(
    ("instruction", "wanted"),
    [
        ("Remove the night lamp", Intent(only_objects=True)),
        ('Replace "FOG" with "WARM"', Intent(only_objects=True)),
        ("Add a cartoon cat, keep the lighting", Intent(only_objects=True)),
        ("make her coat darker", Intent()),
        ("Remove the haze", Intent(only_objects=True)),
        ("blur the background", Intent()),
        ("Give the scene warm evening light.", Intent(changes_tone=True)),
        ("调亮一点", Intent(changes_tone=True)),
        ("加上雾", Intent(only_objects=True, removes_detail=True)),
        ("把照片变成水彩画。", Intent(restyles=True)),
        ("zoom in on the dog", Intent(reframes=True)),
        ("straighten the photo", Intent(reframes=True)),
        ("crop to a square", Intent(reframes=True)),
        ("make the forest foggy", Intent(removes_detail=True)),
        ("soften her skin", Intent(removes_detail=True)),
        *((each, Intent()) for each in ("straighten her hair", "把头发拉直", "make the crop field golden")),
        *((each, Intent()) for each in ("soften the shadows", "make the smoothie red", "make the mistletoe red")),
        ("make it warmer without blurring", Intent(changes_tone=True)),
        ("make it warmer, no blur", Intent(changes_tone=True)),
        ("warm up the foggy forest", Intent(changes_tone=True)),
        ("把这张雾天的照片调暖", Intent(changes_tone=True)),
        ("add a red ball and remove the blue cast from the photo", Intent(changes_tone=True)),
        ("add a red ball and add warmth", Intent(changes_tone=True)),
        ("add a red ball and a warm glow", Intent(changes_tone=True)),
        ("add more contrast to the photo", Intent(changes_tone=True)),
        ("add a tint to her glasses", Intent(only_objects=True)),
    ],
)
def test_what_an_instruction_asks_for(instruction, wanted):
    assert intent_of(instruction) == wanted


def test_a_centre_crop_is_placed_so_that_its_disc_stays_round():
    source, edit = np.array(Image.open(CASES / "round.jpg")), Image.open(CASES / "round_edit.jpg")
    result, _, (note,) = heard(restore, source, edit, may_be_reframed=True)
    ours, theirs = (each[200:340, 20:160].min(axis=-1) > 235 for each in (result.pixels, source))
    assert (ours & theirs).sum() > 0.97 * (ours | theirs).sum() > 5000 and "placed" in note
    assert np.ptp(result.pixels[100:440], axis=-1).mean() < 2  # the edit is in black and white


@pytest.mark.sweep
@pytest.mark.parametrize("box", [(100, 0, 500, 400), (40, 30, 460, 310), (-60, 0, 660, 400)])
def test_a_cropped_or_extended_edit_lands_in_its_place(box):
    source = np.array(photo("coffee"))
    truth = painted(source, ball := disc(source))
    extended = Image.fromarray(np.pad(truth, ((0, 0), (60, 60), (0, 0)), "edge"))
    edit = extended.crop(np.add(box, (60, 0, 60, 0)).tolist())
    result = restore(source, redrawn(np.asarray(edit), scale=0.8), may_be_reframed=True)
    assert mean_error(result.pixels, truth, grown(ball, 10)) < 4 and identical(result.pixels, source).mean() > 0.85


def test_an_edit_that_cannot_be_placed_says_so():
    assert "could not be found" in heard(restore, SOURCE, photo("chelsea", (400, 300)), may_be_reframed=True)[1][0]
    with pytest.raises(Step1XError, match="another shape"):
        restore(SOURCE, photo("chelsea", (300, 400)), may_be_reframed=True)
