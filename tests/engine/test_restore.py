"""Restoring, on generated edits with known answers and on the real model's published ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from scipy import ndimage

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.align import find_flow
from step1x_edit.engine.imaging.arrays import levels
from step1x_edit.engine.imaging.filters import blurred, grown
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.workbench.cli.main import main
from support.notices import heard
from support.redraw import added, disc, grainy, identical, mean_error, painted, redrawn, scene
from support.shared import SHARED

REAL_EDITS = SHARED / "real_edits"
DAMAGE = {
    "none": {},
    "shift": {"shift": (9.4, -5.7)},
    "zoom": {"zoom": 1.03},
    "wobble": {"wobble": 1.5},
    "cast": {"cast": (7, 0, -6), "gain": 1.03},
    "blur": {"blur": 1.5},
    "jpeg": {"quality": 45},
    "all": {"shift": (-4.5, 3), "zoom": 0.985, "cast": (-4, 2, 5), "scale": 0.6, "quality": 80},
}


def is_local(result):
    return (result.mask == 0).any()


@pytest.mark.sweep
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["astronaut", "chelsea", "sky"])
def test_a_local_edit_is_kept_in_place_and_the_rest_is_the_source(name, damage):
    source = scene(name)
    region = disc(source)
    truth = painted(source, region)
    result = restore(source, redrawn(truth, **DAMAGE[damage]))
    assert is_local(result)
    assert identical(result.pixels, source)[~grown(region, 40)].mean() > 0.99
    assert identical(result.pixels, source)[result.mask == 0].all()
    assert mean_error(result.pixels, truth, ~grown(~region, 5)) < 7
    centre = ndimage.center_of_mass(np.abs(result.pixels - np.float32([20, 200, 60])).max(-1) < 50)
    assert centre == pytest.approx(ndimage.center_of_mass(region), abs=2 if damage == "wobble" else 1)


@pytest.mark.parametrize(
    ("shift", "zoom"), [((15, 0), 1), ((0.4, -0.3), 1), ((-25, 18), 1), ((3, 3), 1.05), ((0, 0), 0.96)]
)
def test_drift_is_measured_to_a_quarter_of_a_pixel(shift, zoom):
    source = scene("astronaut")
    flow = find_flow(levels(source), levels(np.asarray(redrawn(source, shift, zoom))))
    for x, y in ((50, 50), (550, 50), (50, 400), (550, 400)):
        assert flow[y, x] == pytest.approx(
            (np.array([x - 300, y - 225]) + shift) * zoom + [300, 225] - [x, y], abs=0.25
        )


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["chelsea", "sky"])
@pytest.mark.parametrize(("radius", "change"), [(0.008, (-90, -90, -90)), (0.12, (7, -3, -3))], ids=["tiny", "faint"])
def test_tiny_and_faint_edits_survive(name, radius, change):
    source = scene(name)
    region = disc(source, radius=radius)
    truth = added(source, region[..., None] * change)
    result = restore(source, redrawn(truth, shift=(2, 1), blur=0.6, quality=90))
    assert is_local(result) and identical(result.pixels, source).mean() > 0.88
    kept = (result.pixels - source.astype(float))[region].mean(0)
    assert kept[0] / change[0] > 0.75


@pytest.mark.sweep
@pytest.mark.parametrize("damage", ["none", "shift", "cast", "all"])
def test_the_message_names_only_the_corrections_that_were_needed(damage):
    source = scene("astronaut")
    _, _, (message,) = heard(restore, source, redrawn(painted(source, disc(source)), **DAMAGE[damage]))
    assert ("drift" in message, "cast" in message) == ("shift" in DAMAGE[damage], "cast" in DAMAGE[damage]), message


@pytest.mark.parametrize("mode", ["auto", "local", "off"])
def test_restoring_says_that_nothing_changed_unless_it_is_off(mode):
    source = scene("astronaut", (200, 150))
    _, warnings, notes = heard(restore, source, source, EditOptions(restore=mode))
    assert len(notes) == len(warnings) == (mode != "off") and all("Nothing changed" in each for each in warnings)


def test_a_removed_wire_stays_removed():
    clean = scene("sky")
    wire = np.abs(np.indices(clean.shape[:2])[0] - 100 - np.arange(600) / 9) < 0.8
    result = restore(painted(clean, wire, (50, 60, 80)), redrawn(clean, scale=0.7))
    assert is_local(result) and np.abs(result.pixels - clean.astype(int))[wire].max() <= 3


def test_two_edits_of_very_different_sizes_are_both_kept():
    source = scene("coffee")
    small = disc(source, 0.85, 0.2, 0.012)
    result = restore(source, redrawn(painted(source, disc(source, radius=0.25) | small), quality=85))
    assert is_local(result) and (result.mask[small] == 1).all()


def test_a_moved_object_on_a_plain_ground_stays_moved():
    plain = np.full((450, 600, 3), 200, np.uint8)
    source, truth = painted(plain, disc(plain)), painted(plain, disc(plain, x=0.33))
    assert np.abs(restore(source, Image.fromarray(truth)).pixels - truth.astype(int)).mean() < 0.1


@pytest.mark.parametrize("darker", [8, 40])
def test_an_edit_of_the_larger_part_is_not_taken_for_a_cast(darker):
    source = scene("sky")
    truth = source.copy()
    truth[:280] -= darker
    result = restore(source, redrawn(truth, quality=90))
    assert mean_error(blurred(result.pixels, 2), blurred(truth, 2), np.s_[:, :]) < 1.2


def test_on_a_smooth_sky_a_cast_leaves_no_step_at_the_seam():
    source = scene("sky")
    region = disc(source)
    uneven = added(painted(source, region), 5 + 2 * np.linspace(-1, 1, 600)[:, None] * [1, 1, 1])
    result = restore(source, Image.fromarray(uneven))
    assert is_local(result)
    step = np.abs(result.pixels - source.astype(int))[(result.mask > 0) & ~grown(region, 2)]
    assert step.max() <= 1 and step.mean() < 0.2  # what is left is the edit's own rounding


@pytest.mark.sweep
@pytest.mark.parametrize("sigma", [0, 3, 7])
def test_grain_matches_the_source(sigma):
    clean = scene("sky", (1200, 900))
    region = disc(clean, radius=0.15)
    result = restore(grainy(clean, sigma), redrawn(painted(clean, region, (150, 110, 90)), scale=0.5))
    assert is_local(result)
    assert result.pixels[~grown(~region, 12)].std(axis=0).mean() == pytest.approx(sigma, rel=0.2, abs=0.3)


WHOLE = {
    "a little warmer": lambda p: Image.fromarray(added(np.asarray(p), (4, 1, -4))),
    "warmer, with a slip": lambda p: Image.fromarray(
        added(painted(np.asarray(p), disc(np.asarray(p), radius=0.004)), (9, 2, -9))
    ),
    "brighter, clipping": lambda p: ImageEnhance.Brightness(p).enhance(1.25),
    "gamma": lambda p: p.point(lambda v: round(255 * (v / 255) ** 0.8)),
    "more contrast": lambda p: ImageEnhance.Contrast(p).enhance(1.15),
    "more saturated": lambda p: ImageEnhance.Color(p).enhance(1.3),
    "grey": lambda p: p.convert("L").convert("RGB"),
    "inverted": ImageOps.invert,
    "softer": lambda p: p.filter(ImageFilter.GaussianBlur(2)),
    "sharper": lambda p: p.filter(ImageFilter.UnsharpMask(1.5, 100, 0)),
    "a poster": lambda p: ImageOps.posterize(p.filter(ImageFilter.MedianFilter(5)), 2),
    "mirrored": ImageOps.mirror,
}


@pytest.mark.sweep
@pytest.mark.parametrize("edit", WHOLE)
@pytest.mark.parametrize("name", ["astronaut", "rocket", "coffee"])
def test_an_edit_of_the_whole_picture_passes_through_whole(name, edit):
    source = scene(name, (400, 300))
    edited = redrawn(np.asarray(WHOLE[edit](Image.fromarray(source))), shift=(1, 0), quality=90)
    result, _, notes = heard(restore, source, edited)
    assert identical(result.pixels, edited).all() and (result.mask == 1).all(), notes


def test_the_modes_overrule_the_decision():
    source = scene("chelsea")
    local, warmer = redrawn(painted(source, disc(source)), blur=1), redrawn(source, cast=(6, 0, -6))
    assert all(
        identical(restore(source, local, EditOptions(restore=mode)).pixels, local).all() for mode in ("whole", "off")
    )
    assert identical(restore(source, warmer, EditOptions(restore="local")).pixels, source).all()


def test_float_pixels_outside_the_edit_are_bit_identical():
    source = scene("chelsea")
    exact = (source + np.random.default_rng(0).uniform(-0.4, 0.4, source.shape)).astype(np.float32) / 255
    result = restore(exact, redrawn(painted(source, disc(source)), shift=(3, 2)))
    assert result.pixels.dtype == np.float32
    assert identical(result.pixels, exact)[result.mask == 0].all() and (result.mask == 0).mean() > 0.9


@settings(max_examples=40)
@given(
    st.integers(1, 90),
    st.integers(1, 90),
    st.sampled_from(EditOptions.options()["restore"].choices),
    st.integers(0, 255),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_size_and_content_comes_back_at_its_size(width, height, mode, most, related):
    random = np.random.default_rng(most)
    source, other = random.integers(0, most, (2, height, width, 3), dtype=np.uint8, endpoint=True)
    result = restore(
        source, Image.fromarray(painted(source, disc(source)) if related else 255 - other), EditOptions(restore=mode)
    )
    assert result.pixels.shape == source.shape and result.mask.shape == (height, width)
    assert identical(result.pixels, source)[result.mask == 0].all()


@pytest.mark.sweep
@pytest.mark.skipif(not REAL_EDITS.is_dir(), reason="STEP1X_SHARED does not hold the publisher's example edits")
@pytest.mark.parametrize(
    ("name", "box", "rows", "least"),
    [
        ("pendant", (0.46, 0.47, 0.54, 0.56), 1, 0.95),
        ("poster", (0.18, 0.83, 0.82, 0.92), 1, 0.85),
        ("jacket", (0.70, 0.42, 0.90, 0.62), 0.25, 0.9),
        ("crying", (0.20, 0.23, 0.40, 0.31), 1, 0.6),
        ("anime", (0, 0, 1, 1), 1, None),
    ],
)
def test_the_real_models_published_edits(name, box, rows, least, tmp_path):
    source, edit = (next(REAL_EDITS.glob(f"{name}_{part}.*")) for part in ("source", "edit"))
    assert (
        main(["restore", str(source), str(edit), "-o", str(tmp_path / "o.png"), "--mask-out", str(tmp_path / "m.png")])
        == 0
    )
    before, after, result = (np.asarray(Image.open(file).convert("RGB")) for file in (source, edit, tmp_path / "o.png"))
    height, width = before.shape[:2]
    inside = np.s_[int(box[1] * height) : int(box[3] * height), int(box[0] * width) : int(box[2] * width)]
    assert np.asarray(Image.open(tmp_path / "m.png"))[inside].mean() > 0.8 * 255
    assert mean_error(blurred(result, 4), blurred(after, 4), inside) < 0.5 * mean_error(
        blurred(before, 4), blurred(after, 4), inside
    )
    if least is None:
        assert identical(result, after).all()
    else:
        assert identical(result, before)[: int(rows * height)].mean() >= least


@pytest.mark.parametrize("size", [(1, 1), (4, 4), (9, 8)])
def test_a_tiny_edit_of_a_larger_source_is_restored(size):
    source = scene("chelsea", (64, 64))
    assert (
        restore(source, Image.fromarray(painted(source, disc(source, radius=0.3))).resize(size)).pixels.shape
        == source.shape
    )
