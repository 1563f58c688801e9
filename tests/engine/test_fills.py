"""What the model drew gets the texture, the grain and the sharpness of its surroundings, and no marks of its own."""

import itertools
import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.arrays import levels, luma
from step1x_edit.engine.imaging.filters import blurred, grown, local_max
from step1x_edit.engine.imaging.masks.selection import select
from step1x_edit.engine.imaging.restoring.cast import Cast
from step1x_edit.engine.imaging.restoring.closeup import close_up
from step1x_edit.engine.imaging.restoring.intent import intent_of
from step1x_edit.engine.imaging.restoring.pair import Pair
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.engine.imaging.texture.looks import Looks
from step1x_edit.engine.imaging.texture.matching import find_matches
from support.notices import heard
from support.photos import ground, photo
from support.redraw import added, disc, grainy, painted, redrawn, scene
from support.tools import from_tools

bench, known = from_tools("bench.removals"), from_tools("bench.known_removals")
as_a_model_would = from_tools("bench.known_edits").as_a_model_would
WIRES = (-70, 0.1), (0, 0.2), (70, 0.3)  # where each crosses the middle, and its angle


def fine(pixels, region):
    grey = luma(pixels.astype(np.float32))
    return (grey - blurred(grey, 1))[region].std()


@pytest.mark.parametrize("name", ["grass", "gravel"])
def test_a_fill_has_the_photos_texture_and_the_pixels_around_it_are_kept(name):
    truth = ground(name)
    source, thing = truth.copy(), known.blob(truth, (250, 260), 70)
    known.paint_object(source, thing)
    edit = as_a_model_would(truth, 256)
    result, _, (note,) = heard(restore, source, edit)
    ours, plain = (bench.fill_figures(truth, each, thing, 2) for each in (result.pixels, bench.enlarged(source, edit)))
    assert plain["detail"] < 0.5 and 0.8 < ours["detail"] < 1.25 and "texture" in note and "print" not in note
    assert ours["error"] < plain["error"] and ours["kept"] > 0.99
    assert np.ptp(result.pixels[thing], axis=-1).max() < 12  # the ground is grey, and nothing of the red thing is in it


def lettered(size=1200):
    """Clean surfaces with small print, and with hairlines that the model hardly sees."""
    picture = Image.new("RGB", (2 * size, 2 * size), (185, 180, 180))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(26)
    for row in range(0, 2 * size, 100):
        draw.text((40, row), "Quick zephyrs blow, vexing daft Jim. " * 2, (30, 30, 30), font)
        draw.line((1900, row, 2400, row + 300), (120, 115, 115), 2)
    draw.line((1100, 1350, 1800, 1100), (120, 115, 115), 2)
    draw.text((1240, 860), "R&8", (30, 30, 30), ImageFont.load_default(190))
    return grainy(np.asarray(picture.reduce(2)), 1.5)


def test_a_fill_gets_no_marks_from_lines_and_letters_elsewhere_and_its_outlines_are_sharp():
    truth = lettered()
    source, thing = truth.copy(), known.blob(truth, (720, 560), 160)
    known.paint_object(source, thing)
    edit = as_a_model_would(truth, 300)
    result, plain = restore(source, edit).pixels, bench.enlarged(source, edit)
    blank = thing & ~grown(np.abs(luma(blurred(truth, 0.7)) - 181) > 5, 4)
    assert (np.abs(luma(levels(result) - truth))[blank] > 20).sum() < 10
    assert fine(result, thing) > 2.5 * fine(plain, thing)


def printed(height, kind="page", is_light=False):
    """Returns random words in a font of `height` of the model's pixels, and a mask of them."""
    random, font = np.random.default_rng(0), ImageFont.load_default(8 * height)
    picture, labels = Image.new("L", (2400, 2400), 210), Image.new("L", (2400, 2400), 255 * (kind != "labels"))
    across, down = (30 * height, 12 * height) if kind == "page" else (300, 200)
    for x, y in itertools.product(range(20, 2400, across), range(20, 2400, down)):
        letters = random.choice(list(string.ascii_lowercase + string.digits), (3, 10) if kind == "labels" else (1, 5))
        text, at = "\n".join(map("".join, letters)), (x + random.integers(8), y)
        ImageDraw.Draw(picture).text(at, text, 40, font)
        ImageDraw.Draw(labels).rectangle((x - 30, y - 20, x + 170, y + 110), 255)
    grey, labels = (np.asarray(each.reduce(2))[..., None] for each in (picture, labels))
    gravel = np.tile(ground("gravel"), (3, 3, 1))[:1200, :1200]
    return grainy(np.where(labels > 127, 250 - grey if is_light else grey, gravel), 2), grown(grey[..., 0] < 180, 2)


def removed_from(truth, size):
    """Returns the result of removing a thing from the middle, a mask well inside that, and the node's note."""
    source, thing = truth.copy(), known.blob(truth, (600, 600), 180)
    known.paint_object(source, thing)
    result, _, (note,) = heard(restore, source, as_a_model_would(truth, size))
    return levels(result.pixels), ~grown(~thing, 12), note


@pytest.mark.parametrize(("height", "kind", "is_light"), [(3, "page", False), (4, "page", True), (3, "labels", False)])
def test_small_print_gets_no_strokes_from_other_print_and_the_user_is_told(height, kind, is_light):
    truth, words = printed(height, kind, is_light)
    result, inside, note = removed_from(truth, 300)
    assert fine(result - truth, words & inside) < (1.01 if kind == "page" else 1.02) * fine(truth, words & inside)
    assert "too small for the model" in note


def test_a_single_word_that_the_model_can_just_draw_gets_its_ink_back():
    truth, words = printed(6, "single words")
    result, inside, _ = removed_from(truth, 300)
    assert np.quantile(luma(result)[words & inside], 0.1) < 115


def wired(width, length, grain=1.5):
    """Three wires against a sky."""
    y, x = np.indices((1200, 1200), np.float32) - 600
    apart = np.min([np.abs(y - offset - x * np.tan(turn)) * np.cos(turn) for offset, turn in WIRES], axis=0)
    cover = blurred((width / 2 + 0.5 - apart).clip(0, 1) * (np.abs(x) < length / 2), 0.6)[..., None]
    sky = added(np.full((1200, 1200, 3), (150, 180, 220), np.uint8), cover * (-110, -140, -180))
    sky[1000:] = np.tile(ground("grass"), (1, 3, 1))[:200, :1200]
    return grainy(sky, grain)


def along_the_wires(pixels):
    """Returns the grey levels of each wire, for every step along and across it."""
    along, across = np.arange(-110, 110)[:, None], np.arange(-8, 8.5, 0.5)
    places = [(600 + offset + along * np.tan(turn) + across, 600 + along + 0 * across) for offset, turn in WIRES]
    return np.stack([ndimage.map_coordinates(luma(pixels.astype(np.float32)), each) for each in places])


def test_a_wire_that_passes_behind_a_removed_thing_has_no_gaps():
    truth = wired(2, 1200)
    real, restored = (along_the_wires(each).min(axis=2) for each in (truth, removed_from(truth, 256)[0]))
    assert restored.max() < real.mean() + 35


def test_a_line_that_the_photo_has_nowhere_else_is_not_beaded():
    wires = along_the_wires(removed_from(wired(5, 280), 256)[0])
    assert (wires - ndimage.gaussian_filter1d(wires, 6, axis=1)).std() < 4


def test_an_outline_keeps_its_grain():
    truth = wired(9, 1200, grain=7)
    real, restored = (np.diff(along_the_wires(each), axis=1).std() for each in (truth, removed_from(truth, 300)[0]))
    assert restored > 0.75 * real


def horizon():
    """Dark ground under a light sky, with treetops that are too narrow for the model."""
    y, x = np.indices((1200, 1200))
    tops = 10 * np.random.default_rng(0).random(400).repeat(3)
    cover = blurred((y - 590 - 0.1 * (x - 600) - tops).clip(0, 1), 0.6)[..., None]
    return grainy(added(np.full((1200, 1200, 3), (220, 200, 180), np.uint8), cover * (-190, -165, -150)), 1.5)


def test_a_line_of_trees_stays_ragged_and_no_sliver_of_the_removed_thing_is_left_on_it():
    truth = horizon()
    result, _, note = removed_from(truth, 300)
    real, restored = (np.diff(luma(each)[570:630, 480:720]).std() for each in (levels(truth), result))
    assert 0.75 < restored / real < 1.25 and "print" not in note
    assert (result[..., 0] - result[..., 1]).max() < 45  # the thing is red


def test_a_line_of_trees_gets_few_specks_that_are_lighter_than_the_sky_or_darker_than_the_ground():
    result, inside, _ = removed_from(truth := horizon(), 300)
    real, restored = (luma(each)[inside] for each in (levels(truth), result))
    assert np.count_nonzero(np.abs(restored - restored.clip(real.min(), real.max())) > 12) < 350


@pytest.mark.parametrize("step", [16, 30])
def test_a_faint_edge_that_the_photo_has_nowhere_else_gets_no_scratches_from_its_hairlines(step):
    picture, random = Image.new("L", (2400, 2400), 185), np.random.default_rng(0)
    for x, y in random.integers(0, 2400, (500, 2)):
        if np.hypot(x - 1200, y - 1200) > 520:
            ImageDraw.Draw(picture).line((x, y, x + random.integers(-60, 60), y + random.integers(-60, 60)), 110, 2)
    y, x = np.indices((1200, 1200)) - 600
    panel = blurred((np.abs(y - 0.3 * x) < 60) & (np.abs(x) < 150), 0.8)[..., None]
    truth = grainy(added(np.asarray(picture.reduce(2).convert("RGB")), -step * panel), 3)
    result, inside, _ = removed_from(truth, 300)
    assert np.count_nonzero(np.abs(blurred(luma(result - truth), 0.7))[inside] > 10) < 60


def test_a_new_shape_has_crisp_outlines_and_no_halo():
    truth = np.full((1200, 1200, 3), 170, np.uint8)
    truth[1000:] = np.tile(ground("grass"), (1, 3, 1))[:200, :1200]
    for x, y in itertools.product((502, 583, 664), repeat=2):
        truth[y : y + 37, x : x + 22] = 60
    result, inside, _ = removed_from(truth, 300)
    grey = luma(result)[inside]
    assert ((grey > 85) & (grey < 145)).sum() < 1.2 * 9 * 2 * (37 + 22)  # about one pixel along the outlines is between
    assert np.quantile(grey, 0.995) < 170 + 15


@pytest.mark.parametrize("lens", [0, 0.8, 1.6])
def test_outlines_are_as_sharp_as_the_lens_made_those_around_them(lens):
    noise = blurred(np.random.default_rng(0).standard_normal((1200, 1200)), 9)
    truth = blurred(np.where(noise > 0, 180, 70), lens).round().astype(np.uint8)[..., None].repeat(3, 2)
    result, inside, _ = removed_from(truth, 400)
    assert 0.85 < fine(result, inside) / fine(truth, inside) < 1.15


def test_the_models_noise_leaves_no_mottle_on_a_surface_without_grain():
    truth = np.full((1200, 1200, 3), 150, np.uint8)
    result, inside, _ = removed_from(truth, 400)
    assert result[inside].std() < 0.75


def test_the_models_noise_leaves_no_colour_in_a_grainy_grey_photo():
    truth = grainy(np.full((1200, 1200, 3), 150, np.uint8), 3)[..., :1].repeat(3, 2)
    result, inside, _ = removed_from(truth, 400)
    assert np.diff(blurred(result, 1.5))[inside].std() < 0.5
    coarse, real = (blurred(luma(each), 2)[inside].std() for each in (result, levels(truth)))
    assert 0.85 < coarse / real < 1.15  # neither mottled nor smoother than the photo


def test_the_models_noise_leaves_no_dimples_on_smooth_streaks():
    streaks = 150 + 25 * blurred(np.random.default_rng(0).standard_normal((1200, 1)).repeat(1200, 1), 2)
    result, inside, _ = removed_from(streaks.round().astype(np.uint8)[..., None].repeat(3, 2), 400)
    assert (result - np.roll(result, 4, 1))[inside].std() < 1.2
    assert 0.9 < result[inside].std() / streaks[inside].std() < 1.1


def test_the_softness_of_outlines_is_not_misjudged_from_a_texture_that_the_editor_smoothed():
    source = np.tile(ground("gravel"), (2, 2, 1))
    source[:300] = source[:300] // 2 + 60
    edit = blurred(source, 1.5)
    edit[:300] = source[:300]
    pair = Pair(source, Image.fromarray(edit.round().astype(np.uint8)), "local", intent_of(""))
    softness = close_up(pair, np.zeros((8, 8, 2), np.float32), Cast()).softness
    assert softness.of_texture > 1 and softness.of_outlines < 0.5


def test_a_place_that_is_more_in_focus_than_its_matches_gets_more_of_their_detail():
    noise = np.random.default_rng(0).standard_normal((200, 200, 1)).repeat(3, 2)
    # Both have the same contrast as a whole.
    sharp, soft = (1000 * each / Looks(100 * each).contrast.mean() for each in (noise, blurred(noise, 1)))
    middle, grid = disc(noise, 0.5, 0.5, 0.2), np.moveaxis(np.indices((50, 50)), 0, -1) * 4
    guide = (128 + np.where(middle[..., None], sharp, soft)).astype(np.float32)
    wanted = middle[::4, ::4]
    assert np.median(find_matches(guide, grid, wanted, ~grown(middle, 10)).gains[wanted]) > 1.5


def test_patches_of_specks_are_speckled_and_not_dabs_of_paint():
    noise = blurred(np.random.default_rng(0).standard_normal((1200, 1200)), 7)
    patches = noise > noise.std()
    rocks = np.tile(np.asarray(photo("gravel").reduce(2)), (5, 5, 1))[:1200, :1200] * 2.0 - 130
    truth = grainy(np.where(patches[..., None], rocks.clip(0, 255), 170).astype(np.uint8), 2)
    result, inside, _ = removed_from(truth, 400)
    inside &= ~grown(~patches, 2)
    assert fine(result, inside) > 0.7 * fine(truth, inside)


def test_a_sky_full_of_stars_is_not_taken_for_print():
    random = np.random.default_rng(0)
    stars = (random.random((1200, 1200)) < 4e-3) * random.exponential(250, (1200, 1200))
    truth = grainy(added(np.full((1200, 1200, 3), 40, np.uint8), blurred(stars, 0.8)[..., None]), 1.5)
    result, inside, note = removed_from(truth, 400)
    assert fine(result, inside) > 0.8 * fine(truth, inside) and "print" not in note


def test_stars_in_a_fill_are_points_and_not_discs():
    stars = grown(np.random.default_rng(0).random((1200, 1200)) < 2e-4, 1)
    truth = grainy(added(np.full((1200, 1200, 3), 40, np.uint8), 190 * stars[..., None]), 1.5)
    source, thing = truth.copy(), known.blob(truth, (600, 600), 200)
    known.paint_object(source, thing)
    result = restore(source, as_a_model_would(truth, 300)).pixels
    assert np.median(local_max(luma(levels(result)), 4)[stars & thing]) > 150


@pytest.mark.parametrize("make", [lambda: scene("coffee", (1200, 900)), lambda: printed(4)[0], lambda: wired(5, 280)])
def test_a_fill_is_the_same_in_whatever_tiles_it_is_made(monkeypatch, make):
    truth = make()
    source, edit = truth.copy(), as_a_model_would(truth, 384)
    known.paint_object(source, known.blob(truth, (600, 450), 150))
    whole = restore(source, edit).pixels
    monkeypatch.setattr("step1x_edit.engine.imaging.restoring.blend._TILE", 100)
    assert np.abs(levels(restore(source, edit).pixels) - whole).max() <= 1


def test_a_masked_fill_borrows_from_outside_the_mask():
    truth = ground("grass")
    source, thing = truth.copy(), known.blob(truth, (250, 260), 60)
    known.paint_object(source, thing)
    selection = select(grown(thing, 8).astype(np.float32), (512, 512), EditOptions(mask_context=100))
    result = restore(source, as_a_model_would(truth, 256), selection=selection).pixels
    assert 0.8 < fine(result, thing) / fine(truth, thing) < 1.25 and np.ptp(result[thing], axis=-1).max() < 12


@pytest.mark.parametrize("scale", [0.5, 1])
def test_a_smooth_new_surface_gets_neither_texture_nor_grain_from_gravel(scale):
    source = ground("gravel")
    slab = disc(source, 0.5, 0.5, 0.25)
    result = restore(source, redrawn(painted(source, slab, (150, 150, 150)), blur=0.7, scale=scale))
    assert fine(result.pixels, ~grown(~slab, 20)) < 0.5


def test_each_region_gets_the_grain_of_its_own_surroundings():
    clean = np.repeat(np.where(np.arange(900) < 450, 60, 190).astype(np.uint8)[None, :, None], 600, 0).repeat(3, 2)
    source = np.where(clean < 100, grainy(clean, 8), grainy(clean, 2))
    dark, light = disc(clean, 0.25, 0.5), disc(clean, 0.75, 0.5)
    edit = painted(painted(clean, dark, (20, 60, 160)), light, (240, 190, 60))
    result = restore(source, redrawn(edit, scale=0.5)).pixels
    assert [result[~grown(~each, 12)].std(axis=0).mean() for each in (dark, light)] == pytest.approx([8, 2], rel=0.25)


def test_a_new_thing_borrows_no_specks_from_a_ground_that_is_unlike_it():
    source = ground("grass")
    rows, columns = np.indices(source.shape[:2])
    dotted = np.where((np.hypot(rows % 16 - 8, columns % 16 - 8) < 4)[..., None], (160, 150, 140), (110, 100, 90))
    thing = disc(source, 0.5, 0.5, 0.3)
    edit = as_a_model_would(np.where(thing[..., None], dotted, source).astype(np.uint8), 256)
    between_dots = ~grown(~thing, 24) & (np.hypot(rows % 16 - 8, columns % 16 - 8) > 7)
    assert fine(restore(source, edit).pixels, between_dots) < 1


def test_a_new_thing_in_the_colours_of_its_ground_has_no_speckled_rim():
    source, (y, x) = np.tile(ground("grass"), (3, 3, 1))[:1200, :1200], np.indices((1200, 1200))
    planks = (np.abs((x + y) % 120 - 60) < 20) & disc(source, 0.5, 0.5, 0.15)
    result = restore(source, as_a_model_would(painted(source, planks, (150, 135, 110)), 400)).pixels
    assert fine(result, ~grown(~planks, 5)) < 0.7


def test_a_new_sign_that_is_sharper_than_the_rest_of_the_edit_gets_no_fringes():
    source, sign = np.tile(ground("gravel"), (3, 3, 1))[:1200, :1200], Image.new("RGB", (390, 240), (210, 30, 40))
    ImageDraw.Draw(sign).text((40, 70), "Stop 47", (230, 230, 230), ImageFont.load_default(60))
    edit = Image.fromarray(source).reduce(3).filter(ImageFilter.GaussianBlur(1.1))
    edit.paste(sign.reduce(3), (135, 160))
    result, truth = levels(restore(source, edit).pixels)[500:700, 425:775], np.asarray(sign)[20:-20, 20:-20]
    assert np.abs(result - truth)[~grown(truth[..., 1] > 40, 2)].max() < 45
