"""A removal is as sharp as its surroundings, replaces no more than it must, and stays removed."""

import itertools
import json
import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.align import find_flow
from step1x_edit.engine.imaging.arrays import levels, luma
from step1x_edit.engine.imaging.filters import blurred, grown, local_max
from step1x_edit.engine.imaging.masks.selection import select
from step1x_edit.engine.imaging.restoring.cast import Cast
from step1x_edit.engine.imaging.restoring.closeup import close_up
from step1x_edit.engine.imaging.restoring.intent import intent_of
from step1x_edit.engine.imaging.restoring.join import up_to_a_quiet_join
from step1x_edit.engine.imaging.restoring.pair import Pair
from step1x_edit.engine.imaging.restoring.placement import find_framing
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.engine.imaging.texture.looks import Looks
from step1x_edit.engine.imaging.texture.matching import find_matches
from support.notices import heard
from support.photos import photo
from support.redraw import added, disc, grainy, identical, line, mean_error, painted, redrawn, scene
from support.shared import SHARED
from support.tools import from_tools

bench, known = from_tools("bench.removals"), from_tools("bench.known_removals")
as_a_model_would = from_tools("bench.known_edits").as_a_model_would
PICABENCH = SHARED / "real_edits" / "picabench"
WIRES = (-70, 0.1), (0, 0.2), (70, 0.3)  # where each crosses the middle, and its angle


def ground(name):
    return np.array(photo(name))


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
    real, restored = (np.diff(luma(levels(each))[570:630, 480:720]).std() for each in (truth, result))
    assert restored > 0.6 * real and "print" not in note
    assert (result[..., 0] - result[..., 1]).max() < 45  # the thing is red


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


@pytest.mark.sweep
@pytest.mark.parametrize("is_beside_a_large_change", [False, True])
def test_a_spot_a_wire_on_texture_and_faint_dust_stay_removed(is_beside_a_large_change):
    """They are as wide for the model as 10, 3 and 36 pixels of a 20 MP photo."""
    truth = scene("sky", (2200, 1650))
    truth[900:] = np.tile(ground("gravel"), (2, 5, 1))[:750, :2200] // 2 + 60
    source = truth.copy()
    small = known.dot(truth, (1700, 1200), 10), known.wire(truth, (1100, 1300), 3), known.dot(truth, (1500, 300), 36)
    for paint, mask in zip((known.paint_mark, known.paint_mark, known.paint_dust), small, strict=True):
        paint(source, mask)
    if is_beside_a_large_change:
        known.paint_object(source, known.blob(truth, (450, 700), 350))
    result = restore(source, as_a_model_would(truth, 432))
    assert min(bench.removed_share(truth, source, result.pixels, mask) for mask in small) > 0.8
    assert (result.mask > 0).mean() < 0.01 + 0.125 * is_beside_a_large_change


@pytest.mark.parametrize("at", [(300, 225), (160, 300), (420, 110)])
def test_faint_dust_stays_removed_where_the_photo_is_not_smooth(at):
    truth = scene("coffee")
    source = added(truth, -6 * blurred(dust := known.dot(truth, at, 8), 0.7)[..., None])
    result = restore(source, as_a_model_would(truth, 520))
    assert result.mask[dust].min() == 1 and (result.mask > 0).mean() < 0.005


def test_under_dust_the_photos_own_detail_is_kept_but_a_sharp_speck_stays_removed():
    truth = grainy(scene("sky", (1800, 1350)), 5)
    dust, speck = known.dot(truth, (500, 400), 28), known.dot(truth, (1200, 600), 4)
    source = added(truth, (-6 * blurred(dust, 3) - 90 * speck)[..., None])
    result = restore(source, as_a_model_would(truth, 480)).pixels
    assert mean_error(result, truth, dust) < 2 and bench.removed_share(truth, source, result, speck) > 0.8


def test_where_rain_was_removed_its_faint_drops_stay_removed_too():
    truth = scene("sky")
    strong, faint = np.zeros((2, 450, 600), bool)
    strong[30:330:40, 40:560:50], faint[45:310:40, 58:540:50] = True, True
    source = added(truth, (-60 * grown(strong, 1) - 11 * grown(faint, 1))[..., None])
    assert (restore(source, Image.fromarray(truth)).mask[faint] == 1).all()


def test_detail_transfer_does_not_put_a_removed_wire_back():
    truth = np.tile(ground("gravel"), (3, 3, 1))
    source, wire = truth.copy(), line(truth, (100, 200), (900, 700), (1400, 900))
    source[wire] = 0
    assert bench.removed_share(truth, source, restore(source, as_a_model_would(truth, 640)).pixels, wire) > 0.9


@pytest.mark.parametrize("instruction", ["remove the wire", "remove the wire and make it warmer"])
def test_nor_does_it_inside_a_mask(instruction):
    truth = np.tile(ground("gravel"), (2, 2, 1))
    source, wire = truth.copy(), line(truth, (100, 200), (600, 500), (900, 600))
    source[wire] = 0
    selection = select(grown(wire, 10).astype(np.float32), (1024, 1024), EditOptions(), crops=False)
    result = restore(source, as_a_model_would(truth, 432), instruction=instruction, selection=selection)
    assert bench.removed_share(truth, source, result.pixels, wire) > 0.9


def test_a_twig_is_followed_to_its_end_and_a_spray_to_its_last_drop():
    truth = scene("chelsea")
    drops = np.zeros(truth.shape[:2], bool)
    drops[200:400:5, 170:200:5] = True
    thin = line(truth, (180, 180), (330, 120), (420, 150)) | drops
    source = added(painted(truth, disc(truth)), 45 * thin[..., None])
    assert (restore(source, redrawn(truth, blur=0.5, quality=92)).mask[thin] > 0.9).mean() > 0.98


def test_small_changes_that_are_left_out_are_counted():
    source = scene("sky")
    faint = added(source, disc(source, 0.8, 0.3, 0.004)[..., None] * (-12, 4, 8))
    result, _, (note,) = heard(restore, source, Image.fromarray(painted(faint, disc(source))))
    assert not result.mask[disc(source, 0.8, 0.3, 0.02)].any() and "were left out: 1." in note


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket", "brick"])
def test_an_unrelated_picture_is_never_placed(name):
    assert find_framing(scene("chelsea"), photo(name, (600, 450))).frame is None


def test_new_content_does_not_tilt_the_alignment_but_a_real_tilt_is_found():
    sky, rock = scene("sky"), scene("gravel")
    sky[225:] = (40, 90, 140)
    island = disc(sky, 0.5, 0.5, 0.3)[..., None]
    flow = find_flow(*(levels(np.where(island, each, sky)) for each in (rock, scene("grass"))))
    assert np.ptp(flow[225, :, 1]) < 2
    turned = np.asarray(Image.fromarray(scene("chelsea")).rotate(1, Image.Resampling.BICUBIC))
    assert np.ptp(find_flow(levels(scene("chelsea")), levels(turned))[225, :, 1]) == pytest.approx(10.5, abs=0.7)


def test_a_local_edit_with_a_strong_uneven_cast_and_a_zoom_is_still_local():
    truth = scene("chelsea")
    cast = added(truth, np.linspace(0.7, 1.3, 600)[:, None] * (-20, -4, 14))
    thing = disc(truth, radius=0.25)
    result = restore(painted(truth, thing), redrawn(cast, zoom=1.04), instruction="Remove the ball")
    assert identical(result.pixels, truth)[~grown(thing, 30)].mean() > 0.95
    assert mean_error(blurred(result.pixels, 3), blurred(truth, 3), thing) < 3


def test_a_new_colour_is_not_drained_by_the_cast_of_a_grey_ground():
    grey = grainy(np.full((300, 300, 3), (128, 126, 122), np.uint8), 6)
    noisy = added(grey, 8 * blurred(np.random.default_rng(0).standard_normal((300, 300, 3)), 1) * 3)
    ball = disc(grey, 0.5, 0.5, 0.25)
    result = restore(grey, Image.fromarray(painted(noisy, ball, (30, 30, 220))), EditOptions(restore="local"))
    assert result.pixels[ball].mean(axis=0) == pytest.approx((30, 30, 220), abs=12)


def test_the_tint_that_a_new_thing_spills_is_not_taken_for_a_cast_and_drained_from_it():
    source = scene("chelsea")
    rows, columns = np.indices(source.shape[:2])
    spill = 1 + 2 * np.exp(-((np.hypot(rows - 225, columns - 300) / 200) ** 2))
    ice = disc(source, 0.5, 0.5, 0.25)
    edit = painted(added(source, spill[..., None] * (-8, 0, 8)), ice, (170, 200, 230))
    result, _, (note,) = heard(restore, source, Image.fromarray(edit), instruction="Freeze the cat's nose")
    assert "Kept a local edit" in note and np.ptp(result.pixels[disc(source, 0.5, 0.5, 0.15)].mean(axis=0)) > 32


def test_in_a_redrawn_image_the_join_goes_around_a_line_that_it_would_break():
    source = np.full((400, 400, 3), 120, np.float32)
    edit, region = source.copy(), disc(source, 0.4, 0.5, 0.38)
    source[200:202, 200:345], edit[215:217, 200:345] = 60, 60
    wider = up_to_a_quiet_join(region, source, edit, np.ones_like(region), 14)
    assert grown(wider, 14)[200:217, 200:345].all() and not (wider & ~region)[:, :280].any()


def test_the_ringing_of_a_jpeg_leaves_no_trace_of_a_removed_thing():
    truth = np.full((450, 600, 3), (190, 185, 170), np.uint8)
    truth[380:] = scene("coffee")[380:]
    thing = disc(truth, radius=0.2)
    source = np.asarray(redrawn(painted(truth, thing, (20, 20, 20)), quality=80))
    result = restore(source, redrawn(truth)).pixels
    assert np.abs(luma(result - truth.astype(np.float32)))[:370].max() < 6


def test_a_new_thing_borrows_no_specks_from_a_ground_that_is_unlike_it():
    source = ground("grass")
    rows, columns = np.indices(source.shape[:2])
    dotted = np.where((np.hypot(rows % 16 - 8, columns % 16 - 8) < 4)[..., None], (160, 150, 140), (110, 100, 90))
    thing = disc(source, 0.5, 0.5, 0.3)
    edit = as_a_model_would(np.where(thing[..., None], dotted, source).astype(np.uint8), 256)
    between_dots = ~grown(~thing, 24) & (np.hypot(rows % 16 - 8, columns % 16 - 8) > 7)
    assert fine(restore(source, edit).pixels, between_dots) < 1


def test_a_cast_of_eleven_levels_is_undone_beside_a_small_removal():
    truth = scene("chelsea")
    thing = disc(truth, radius=0.05)
    edit = added(truth, 11 + 110 * blurred(np.random.default_rng(0).standard_normal((450, 600, 3)), 6))
    note = heard(restore, painted(truth, thing), Image.fromarray(edit), instruction="Remove the ball")[2][0]
    assert "Kept a local edit" in note


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize(("instruction", "damage"), [("", {}), ("Remove the cat", {"cast": (5, 0, -4), "zoom": 1.03})])
def test_when_nothing_changed_the_result_is_the_source(instruction, damage, is_masked):
    source = scene("chelsea")
    selection = select(disc(source).astype(np.float32), (600, 450), EditOptions(), crops=False) if is_masked else None
    edit = redrawn(source, **damage, blur=0.5, quality=90)
    result, (warning,), (note,) = heard(restore, source, edit, instruction=instruction, selection=selection)
    assert identical(result.pixels, source).all() and "Nothing changed" in warning and "is the source" in note


def test_a_masked_change_of_tone_that_loses_the_detail_says_so():
    source = ground("grass")
    selection = select(disc(source).astype(np.float32), (512, 512), EditOptions(), crops=False)
    edit = redrawn(ground("gravel") // 2, scale=0.5)
    note = heard(restore, source, edit, instruction="make it darker", selection=selection)[2][0]
    assert "none of the source's detail" in note


@pytest.mark.sweep
@pytest.mark.skipif(not PICABENCH.is_dir(), reason="STEP1X_SHARED does not hold real editors' results")
@pytest.mark.parametrize(
    ("case", "editor", "said", "box"),
    [
        ("1131", "qwen", "Kept the whole edit", None),
        ("0251", "kontext", "Found no local change", None),
        *((case, "qwen", "Kept a local edit", None) for case in ("0251", "0792", "0973")),
        ("0431", "step1x", "Kept a local edit", None),
        ("0840", "qwen", "continued", (675, 640, 683, 750)),
        ("0854", "qwen", "continued", (394, 0, 406, 16)),
        ("0801", "kontext", "continued", (320, 784, 530, 819)),
        ("0041", "gemini", "Kept a local edit", (320, 360, 390, 560)),
        ("0510", "gemini", "Kept a local edit", (822, 580, 828, 650)),
    ],
)
def test_real_editors_results(case, editor, said, box):
    source, edit = (Image.open(PICABENCH / case / f"{name}.jpg") for name in ("source", editor))
    instruction = json.loads((PICABENCH / "instructions.json").read_bytes())[case]
    result, _, (note,) = heard(restore, np.asarray(source), edit, instruction=instruction, may_be_reframed=True)
    assert said in note and "another framing" not in note
    assert box is None or result.mask[box[1] : box[3], box[0] : box[2]].mean() > 0.95


def test_the_correction_for_a_wobble_does_not_bend_what_is_new():
    source = scene("gravel")
    edit = np.array(redrawn(source, wobble=2))
    edit[220:] = scene("gravel")[::-1, ::-1][220:]
    new = find_flow(levels(source), levels(edit))[290:]
    assert np.abs(np.diff(new[::10, ::10], 2, axis=1)).max() < 0.03
