"""What turbo makes of a draft, on drafts that are drawn here and so have a known answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

from step1x_edit.engine.imaging.restoring.intent import moves_something
from step1x_edit.engine.turbo import refining, schedule
from step1x_edit.engine.turbo.crops import plan_crops
from step1x_edit.engine.turbo.reading import read_draft
from support.photos import photo, psnr

SOURCE = photo("astronaut", (512, 512))
BALL, SHADOW = (330, 60, 420, 150), (40, 400, 150, 460)


def read(edited, instruction="remove it", mode="auto", mask=None):
    draft = edited.resize((256, 256), Image.Resampling.LANCZOS).filter(ImageFilter.GaussianBlur(0.4))
    return read_draft(np.asarray(SOURCE), draft, instruction, mode, mask)


def with_ball(box=BALL, picture=SOURCE):
    ImageDraw.Draw(picture := picture.copy()).ellipse(box, fill=(20, 200, 40))
    return picture


def middle(box):
    return (box[1] + box[3]) // 2, (box[0] + box[2]) // 2


def test_a_change_of_tone_leaves_nothing_to_draw_and_has_the_sources_detail():
    edited = SOURCE.point(lambda level: round(0.6 * level))
    reading = read(edited, "make it darker")
    assert reading.doubt is None and not reading.to_draw.any()
    assert psnr(reading.picture, np.asarray(edited)) > 40


def test_a_new_object_is_drawn_together_with_its_faint_shadow_far_away():
    edited = with_ball()
    edited.paste(edited.crop(SHADOW).point(lambda level: round(0.8 * level)), SHADOW)
    reading = read(edited, "add a ball")
    assert reading.to_draw[middle(BALL)] and reading.to_draw[middle(SHADOW)] and reading.to_draw.mean() < 0.15
    inside = np.s_[SHADOW[1] + 10 : SHADOW[3] - 10, SHADOW[0] + 10 : SHADOW[2] - 10]
    assert psnr(reading.picture[inside], np.asarray(edited)[inside]) > 32
    assert np.array_equal(reading.picture[220:340], np.asarray(SOURCE)[220:340])


def test_of_a_new_object_in_new_light_only_the_object_is_drawn():
    reading = read(with_ball(picture=SOURCE.point(lambda level: round(0.5 * level))), "make it night with a moon")
    assert reading.to_draw[middle(BALL)] and reading.to_draw.mean() < 0.15


def test_a_redraw_is_drawn_all_over():
    assert read(photo("coffee", (512, 512)), "replace it all").to_draw.mean() > 0.9


@pytest.mark.parametrize("mode", ["whole", "off"])
def test_the_modes_that_keep_the_models_whole_image_draw_all_of_it(mode):
    assert read(with_ball(), mode=mode).to_draw.all()
    assert str(read(SOURCE, mode=mode).doubt) == "the draft changed nothing"


def test_with_a_mask_nothing_outside_it_is_drawn():
    mask = np.zeros((512, 512), bool)
    mask[40:170, 310:440] = True
    reading = read(with_ball((60, 60, 120, 120), with_ball()), mask=mask)
    assert np.array_equal(reading.to_draw, mask > 0)
    assert np.array_equal(reading.picture[mask == 0], np.asarray(SOURCE)[mask == 0])


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("edited", "instruction", "doubt"),
    [
        (SOURCE, "add a ball", "changed nothing"),
        (SOURCE, "sharpen it", "changed nothing"),
        (with_ball((370, 100, 373, 103)), "add a ball", "too small to judge"),
        (with_ball(), 'write "open all day" on the wall', "text may be too small"),
        (with_ball(), "在墙上写“全天营业中”", "text may be too small"),
        (with_ball((370, 100, 400, 130)), "write hello on the wall", "text may be too small"),
        (photo("coffee", (512, 512)), 'make it a poster that says "A"', "text may be too small"),
        (with_ball(), 'write "A" on the wall', None),
        (with_ball(), "add the dog's ball and the cat's toy", None),
    ],
)
def test_a_draft_that_cannot_be_trusted_says_why(edited, instruction, doubt):
    found = read(edited, instruction).doubt
    assert found is None if doubt is None else doubt in str(found)


def test_small_text_is_found_in_a_large_mask_and_in_new_light():
    mask, small, instruction = np.zeros((512, 512), bool), (370, 100, 390, 120), 'make it night and write "A"'
    mask[20:400, 100:500] = True
    assert "text may be too small" in str(read(with_ball(small), 'write "A"', mask=mask).doubt)
    assert read(with_ball(), 'write "A"', mask=mask).doubt is None
    night = SOURCE.point(lambda level: round(0.5 * level))
    assert "text may be too small" in str(read(with_ball(small, night), instruction).doubt)


def test_an_image_that_whole_tokens_make_narrower_than_the_limit_is_not_refined():
    source, draft = np.asarray(SOURCE.resize((1056, 32))), photo("coffee", (512, 512)).resize((528, 16))
    assert "too narrow" in str(read_draft(source, draft, "replace it all", "auto").doubt)


def test_what_the_vae_loses_at_the_drafts_size_is_not_taken_for_an_edit():
    soft = SOURCE.resize((256, 256)).filter(ImageFilter.GaussianBlur(2))
    assert read_draft(np.asarray(SOURCE), soft, "add a ball", "auto").doubt is None
    assert (
        str(read_draft(np.asarray(SOURCE), soft, "add a ball", "auto", unedited=soft).doubt)
        == "the draft changed nothing"
    )


@pytest.mark.parametrize(
    ("instruction", "moves"),
    [
        ("Move the cup left", True),
        ("把杯子往左移", True),
        ("remove the cup", False),
        ("移除杯子", False),
        ('write "move"', False),
    ],
)
def test_a_move_is_told_from_other_edits(instruction, moves):
    assert moves_something(instruction) == moves


def test_a_redrawn_area_gets_the_photos_grain_and_loses_the_vaes_cast_but_not_the_edit():
    before = np.random.default_rng(0).normal(120, 5, (160, 160, 3)).round().astype(np.uint8)
    drawn, area = np.full((160, 160, 3), 124 / 255, np.float32), areas((160, 160), (16, 16, 136, 136))
    assert 4 < refining._matched(drawn, before, area, keeps_grain=True)[area].std() < 6
    drawn[8:144, 8:144] = 64 / 255  # the model also draws in the cells beside the area
    assert refining._matched(drawn, before, area, keeps_grain=False)[area] == pytest.approx(60, abs=1)


def areas(size, *boxes):
    mask = np.zeros(size[::-1], bool)
    for left, top, right, bottom in boxes:
        mask[top:bottom, left:right] = True
    return mask


def test_near_parts_share_a_crop_far_parts_do_not_and_a_large_part_takes_the_whole_image():
    size = 1024, 1024
    assert plan_crops(areas(size), 512) == []
    assert [crop.box for crop in plan_crops(areas(size, (10, 10, 90, 90), (200, 200, 260, 260)), 512)] == [
        (0, 0, 512, 512)
    ]
    assert len(plan_crops(areas(size, (10, 10, 90, 90), (900, 900, 990, 990)), 512)) == 2
    assert [crop.box for crop in plan_crops(areas(size, (60, 60, 960, 960)), 512)] == [(0, 0, *size)]


@given(
    st.tuples(st.integers(2, 40), st.integers(2, 40)),
    st.lists(st.tuples(*[st.floats(0, 0.99)] * 2, *[st.floats(0, 0.4)] * 2), min_size=1, max_size=6),
)
def test_crops_hold_each_part_once_in_whole_tokens_and_are_never_more_work_than_the_image(tokens, parts):
    width, height = size = tuple(16 * count for count in tokens)
    boxes = [(x * width, y * height, (x + w) * width + 1, (y + h) * height + 1) for x, y, w, h in parts]
    wanted, level = areas(size, *(map(int, box) for box in boxes)), int((width * height) ** 0.5 / 2)
    crops, drawn = plan_crops(wanted, level), np.zeros(size[::-1], int)
    for crop in crops:
        left, top, right, bottom = crop.box
        assert not any(edge % 16 for edge in crop.box) and crop.area.shape == (bottom - top, right - left)
        assert crop.area.size >= (level // 16 * 16) ** 2
        drawn[top:bottom, left:right] += crop.area
    assert np.array_equal(drawn, wanted) and sum(crop.area.size for crop in crops) <= width * height


@pytest.mark.parametrize("steps", [1, 2, 8, 28, 50])
def test_no_stage_has_more_steps_than_exact_and_the_draft_begins_guided(steps):
    draft, refining = schedule.draft_steps(steps), schedule.refining_steps(steps)
    assert 1 <= len(refining) <= len(draft) <= steps and draft[0].guided
