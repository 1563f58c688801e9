"""Masks: the crop, the way back, and masks as ComfyUI and files give them."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.filters import blurred, distance_to, grown
from step1x_edit.engine.imaging.masks.mask_files import read_mask
from step1x_edit.engine.imaging.masks.selection import select, without_floor
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.engine.imaging.sizing import working_size
from step1x_edit.engine.pipeline.inputs import selections_for
from step1x_edit.nodes import Step1XConnector, Step1XDecode, Step1XEncode, Step1XSampler
from support.notices import heard
from support.photos import psnr
from support.redraw import added, disc, grainy, identical, mean_error, painted, scene


def square(size, left, top, side):
    mask = np.zeros(size[::-1], np.float32)
    mask[top : top + side, left : left + side] = 1
    return mask


def crop_of(pixels, selection):
    left, top, right, bottom = selection.box
    return pixels[top:bottom, left:right]


def through_the_nodes(mini, images, masks, instruction="invert the colours", **options):
    model, clip, vae = mini
    edit = Step1XEncode.execute(model, clip, instruction, images, masks, size=256, **options).result[0]
    latent = Step1XSampler.execute(model, *Step1XConnector.execute(model, edit, vae).result, steps=8, cfg=1.0).result[0]
    return Step1XDecode.execute(latent, vae, edit).result


@pytest.mark.parametrize("corner", [(0, 0), (2500, 1700), (5600, 3600)])
def test_a_400_px_region_of_24_megapixels_is_edited_at_native_scale_or_better(corner):
    left, top, right, bottom = select(square((6000, 4000), *corner, 400), (6000, 4000), EditOptions()).box
    assert working_size((right - left, bottom - top), 1024) >= (right - left, bottom - top) == (800, 800)


def test_context_is_set_apart_from_the_mask_up_to_the_whole_picture():
    mask = square((3000, 2000), 2700, 100, 10)
    small, whole = (select(mask, (3000, 2000), EditOptions(mask_context=context)) for context in (0, 100))
    assert small.weight.shape == (256, 256) and whole.box == (0, 0, 3000, 2000)
    assert small.weight.sum() == pytest.approx(whole.weight.sum())


@settings(max_examples=40)
@given(
    st.integers(0, 690), st.integers(0, 590), st.integers(1, 500), st.integers(0, 40), st.integers(0, 60), st.booleans()
)
def test_the_weight_is_one_on_the_grown_mask_and_zero_beyond_the_feather(left, top, side, grow, feather, keep_shape):
    mask = square((700, 600), left, top, side)
    selection, weight = (
        select(mask, (700, 600), EditOptions(mask_context=0, mask_grow=grow, mask_feather=feather), keep_shape),
        np.zeros_like(mask),
    )
    crop_of(weight, selection)[:] = selection.weight
    distance = distance_to(mask > 0)
    assert (weight[distance <= grow] == 1).all() and (weight[distance > grow + feather] == 0).all()
    assert (weight[distance < grow + feather] > 0).all()


@pytest.mark.parametrize("mode", EditOptions.options()["restore"].choices)
def test_of_two_like_objects_only_the_painted_one_changes(mode):
    plain = scene("chelsea")
    first, second = disc(plain, 0.3, radius=0.06), disc(plain, 0.5, radius=0.06)
    source, truth = painted(plain, first | second), painted(plain, first | second, (250, 0, 250))
    selection = select(grown(first, 4).astype(np.float32), (600, 450), EditOptions(mask_context=2))
    result = restore(source, Image.fromarray(crop_of(truth, selection)), EditOptions(restore=mode), selection=selection)
    assert identical(result.pixels, source)[~grown(first, 20)].all()
    assert mean_error(result.pixels, truth, first) < 1


def test_an_object_larger_than_the_mask_can_be_kept_whole():
    source = scene("sky")
    mask = disc(source)
    truth, selection = (
        painted(source, grown(mask, 20)),
        select(mask.astype(np.float32), (600, 450), EditOptions(mask_grow=20)),
    )
    assert (
        mean_error(
            restore(
                source, Image.fromarray(crop_of(truth, selection)), EditOptions(restore="auto"), selection=selection
            ).pixels,
            truth,
            np.s_[:],
        )
        < 0.01
    )


def test_a_crop_that_came_back_5_levels_off_leaves_no_step_and_gets_the_sources_grain():
    clean = scene("sky", (1200, 900))
    source, selection = grainy(clean, 4), select(square((1200, 900), 400, 200, 200), (1200, 900), EditOptions())
    result = restore(
        source, Image.fromarray(added(crop_of(clean, selection), 5)), EditOptions(restore="auto"), selection=selection
    )
    difference = (result.pixels - clean.astype(float))[200:400, 400:600]
    assert np.abs(blurred(difference, 12)).max() < 1
    assert difference.std() == pytest.approx(4, rel=0.2)


def test_shrinking_an_edit_back_makes_no_moire():
    radius = np.hypot(*(np.indices((1024, 1024)) - 512))
    plate = Image.fromarray((127.5 + 127.5 * np.cos(np.pi * radius**2 / 1450)).astype(np.uint8)).convert("RGB")
    small = restore(np.zeros((200, 200, 3), np.uint8), plate, EditOptions(restore="off")).pixels
    assert small[np.hypot(*(np.indices((200, 200)) - 100)) > 60].std() < 2


def test_through_the_nodes_each_picture_has_its_own_mask_and_keeps_its_alpha(mini):
    rgb = torch.from_numpy(np.stack([scene("chelsea"), scene("rocket")])) / 255 * 0.999
    images = torch.cat([rgb, torch.rand(2, 450, 600, 1)], dim=-1)
    images[:, 40:400, 30:500, 3] = 1
    masks = torch.from_numpy(np.stack([square((600, 450), 50, 60, 100), square((600, 450), 400, 300, 80)]))
    result, changed, _ = through_the_nodes(mini, images, masks)
    assert torch.equal(result[..., 3], images[..., 3])
    for index, mask in enumerate(masks.bool()):
        far = ~grown(mask.numpy(), 16)
        assert torch.equal(result[index][far], images[index][far]) and not changed[index][far].any()
        assert psnr(result[index][mask][:, :3], 1 - rgb[index][mask], 1) > 24


def test_a_tone_edit_inside_a_mask_is_not_undone_as_a_cast(mini):
    image, mask = torch.from_numpy(scene("chelsea"))[None] / 255, torch.from_numpy(square((600, 450), 200, 150, 120))
    change = (through_the_nodes(mini, image, mask, "make it warmer")[0] - image)[0][mask.bool()].mean(0)
    assert change[0] > 0.08 and change[2] < -0.04


@pytest.mark.parametrize(
    "given_as",
    [
        lambda mask: mask,
        lambda mask: mask[None],
        lambda mask: mask[None, None],
        lambda mask: mask[None, ..., None],
        lambda mask: 0.7 * mask + 1e-5,
        lambda mask: mask.bool(),
        lambda mask: mask[None, ::2, ::2],
    ],
)
def test_masks_as_comfyui_gives_them(given_as):
    mask = torch.from_numpy(square((600, 450), 200, 100, 100))
    (selection,), warnings, _ = heard(selections_for, torch.zeros(1, 450, 600, 3), given_as(mask), EditOptions())
    assert selection.box == (122, 22, 378, 278) and warnings == []
    assert selection.weight[80:176, 80:176].min() == 1


def test_no_mask_an_empty_mask_and_the_wrong_count():
    images = torch.zeros(3, 100, 100, 3)
    assert heard(selections_for, images, torch.zeros(1, 64, 64), EditOptions()) == ([None] * 3, [], [])
    assert "empty" in heard(selections_for, images, torch.zeros(100, 100), EditOptions())[1][0]
    with pytest.raises(Step1XError, match="2 masks for 3 images"):
        selections_for(images, torch.ones(2, 100, 100), EditOptions())


def _with_alpha(rgb, opaque):
    return Image.fromarray(np.dstack([rgb, opaque * np.uint8(255)]))


MASK_FILES = {
    "white.png": lambda source, region: Image.fromarray(region * np.uint8(255)),
    "bits.png": lambda source, region: Image.fromarray(region),
    "red.png": lambda source, region: Image.fromarray(painted(0 * source, region, (255, 0, 0))),
    "lossy.jpg": lambda source, region: Image.fromarray(region * np.uint8(255)),
    "opaque.png": lambda source, region: _with_alpha(painted(0 * source, region, (255,) * 3), region | True),
    "strokes.png": lambda source, region: _with_alpha(0 * source + 255, region),
    "two colours.png": lambda source, region: _with_alpha(
        np.indices(source.shape)[1].astype(np.uint8) // 128 * 255, region
    ),
    "faint brush.png": lambda source, region: Image.fromarray(np.dstack([0 * source + 255, region * np.uint8(100)])),
    "nearly black.png": lambda source, region: Image.fromarray(np.where(region, 255, 2).astype(np.uint8)),
    "hole.png": lambda source, region: _with_alpha(0 * source, ~region),
    "erased.png": lambda source, region: _with_alpha(source, ~region),
    "blacked.png": lambda source, region: Image.fromarray(painted(source, region, (0, 0, 0))),
}


@pytest.mark.parametrize("name", MASK_FILES)
def test_mask_files_as_people_save_them(name, tmp_path):
    source = scene("astronaut")  # it has true black, which is not part of an erased region
    region = disc(source, 0.8, 0.2)
    MASK_FILES[name](source, region).save(tmp_path / name)
    mask = np.asarray(read_mask(tmp_path / name, Image.fromarray(source)))
    assert ((mask > mask.max() // 2) != region).sum() < (0.04 if name == "blacked.png" else 0.01) * region.sum()
    assert not mask[~grown(region, 8)].any()


@pytest.mark.parametrize(("size", "message"), [((600, 450), "is empty"), ((450, 600), "another shape")])
def test_unusable_mask_files(size, message, tmp_path):
    Image.new("L", size).save(tmp_path / "m.png")
    with pytest.raises(Step1XError, match=message):
        read_mask(tmp_path / "m.png", Image.fromarray(scene("sky")))


def test_a_region_blacked_out_of_a_mostly_white_photo(tmp_path):
    source = np.where(disc(scene("coffee"), 0.7, 0.5, 0.15)[..., None], scene("coffee"), np.uint8(255))
    Image.fromarray(painted(source, disc(source), (0, 0, 0))).save(tmp_path / "m.png")
    assert ((np.asarray(read_mask(tmp_path / "m.png", Image.fromarray(source))) > 0) != disc(source)).sum() < 20


def test_a_half_opaque_brush_counts_in_full():
    mask = square((300, 200), 100, 60, 50)
    faint, solid = (select(opacity * mask, (300, 200), EditOptions()) for opacity in (0.4, 1))
    assert faint.box == solid.box and np.array_equal(faint.weight, solid.weight) and faint.weight.max() == 1


@pytest.mark.parametrize("step", [1 / 255, 1 / 65535])
def test_every_label_of_a_segmenter_is_selected_but_faint_noise_is_not(step):
    labels = np.zeros((80, 120), np.float32)
    labels[10:30, 10:30], labels[50:70, 80:100] = 1, 20
    assert np.array_equal(without_floor(labels * step), labels > 0)
    (off_black := np.where(labels == 20, 50, 2))[0, 0] = 0
    assert step < 1 / 255 or np.array_equal(without_floor(off_black * step) > 0, labels == 20)
    assert not without_floor(np.random.default_rng(0).integers(0, 3, labels.shape) * step).any()
