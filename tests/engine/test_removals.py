"""A removal replaces no more than it must, and stays removed."""

import json

import numpy as np
import pytest
from PIL import Image

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.align import find_flow
from step1x_edit.engine.imaging.arrays import levels, luma
from step1x_edit.engine.imaging.filters import blurred, grown
from step1x_edit.engine.imaging.masks.selection import select
from step1x_edit.engine.imaging.restoring.join import up_to_a_quiet_join
from step1x_edit.engine.imaging.restoring.placement import find_framing
from step1x_edit.engine.imaging.restoring.restore import restore
from support.notices import heard
from support.photos import ground, photo
from support.redraw import added, disc, grainy, identical, line, mean_error, painted, redrawn, scene
from support.shared import SHARED
from support.tools import from_tools

bench, known = from_tools("bench.removals"), from_tools("bench.known_removals")
as_a_model_would = from_tools("bench.known_edits").as_a_model_would
PICABENCH = SHARED / "real_edits" / "picabench"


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
