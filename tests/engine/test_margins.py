"""Where an editor cropped the frame, a change goes on to the edge, and the strip is otherwise the source's."""

import numpy as np
import pytest
from PIL import Image

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.filters import blurred, grown
from step1x_edit.engine.imaging.restoring.margins import carried_on
from step1x_edit.engine.imaging.restoring.restore import restore
from support.notices import heard
from support.redraw import added, disc, line, mean_error, painted, redrawn, scene


@pytest.mark.sweep
@pytest.mark.parametrize("cut", [10, 50])
@pytest.mark.parametrize("tone", [0, 25])
def test_a_removal_is_carried_on_to_an_edge_that_the_editor_cropped(cut, tone):
    truth = scene("chelsea")
    pole = grown(line(truth, (330, 220), (370, 450)), 9)
    toned = added(truth, (tone, 0, -tone))
    edit = redrawn(toned[:-cut])
    result = restore(painted(truth, pole), edit, may_be_reframed=True).pixels
    assert (result[..., 1] < result[..., 0] + 40.0).all()  # nothing of the green pole is left


def test_a_change_that_cannot_be_carried_on_says_so():
    truth = scene("chelsea")
    source = painted(truth, grown(line(truth, (300, 200), (600, 200)), 9))
    assert "too much is missing" in heard(restore, source, redrawn(truth[:, :420]), may_be_reframed=True)[2][0]


def test_an_outline_that_is_a_little_off_at_a_cropped_edge_leaves_no_smear():
    wall = np.full((200, 400, 3), 240, np.float32)
    source, edit = (np.where(disc(wall, x, 0.9, 0.85)[..., None], np.float32(30), wall) for x in (0.5, 0.51))
    visible = np.indices(wall.shape[:2])[0] >= 24
    strip = carried_on(source, edit, visible).pixels[:16]
    assert np.abs(strip - source[:16]).max() < 6


def test_a_thin_cord_on_a_strong_texture_leaves_no_stub_in_a_cropped_strip():
    truth = scene("gravel")
    source = painted(truth, line(truth, (300, 0), (300, 300)), (255, 0, 0))
    result = restore(source, redrawn(truth[20:]), may_be_reframed=True).pixels
    assert np.ptp(result[:20], axis=-1).max() < 40


def test_a_thing_near_a_cropped_edge_does_not_show_twice():
    truth = scene("sky")
    truth[70:130, 200:400] = 20
    source = painted(truth, grown(line(truth, (300, 0), (300, 60)), 40) & (truth[..., 0] > 20))
    result = restore(source, redrawn(truth[50:]), EditOptions(restore="local"), may_be_reframed=True).pixels
    assert np.abs(result - truth.astype(int))[:50].max() < 25


def test_a_cropped_strip_keeps_the_shapes_beside_a_recoloured_sky():
    source = scene("sky", (600, 450)) // 2 + 100
    rows, columns = np.indices(source.shape[:2])
    house = columns > 300
    source[house] = np.where(((columns - 30 * np.sin(rows / 12)) // 9 % 2)[..., None], 40, 110)[house]
    truth = np.where((~house & (rows < 200))[..., None], added(source, (50, 0, -50)), source)
    result = restore(source, redrawn(truth[24:]), EditOptions(restore="local"), may_be_reframed=True).pixels
    assert mean_error(result, truth, np.s_[:24, 325:]) < 2 and mean_error(result, truth, np.s_[:24, :290]) < 5


def test_a_cropped_strip_keeps_the_sources_shapes_where_the_change_only_comes_near():
    head = disc(sky := scene("sky"), 0.5, 0.3, 0.29)
    truth = np.where(head[..., None], scene("gravel") // 3, sky)
    source = painted(truth, disc(sky, 0.5, 0.2, 0.14))
    darker = added(truth, -9 * head[..., None])
    result = restore(source, redrawn(darker[20:], blur=0.5), may_be_reframed=True).pixels
    assert np.abs(blurred(result, 1) - blurred(darker, 1))[:20].max() < 25


def test_the_pale_rim_of_an_editor_that_crops_is_no_change():
    truth = scene("coffee", (1000, 750))
    edit = added(truth[:, :-14], 14 * (np.arange(986) > 979)[:, None])
    result = restore(painted(truth, disc(truth)), Image.fromarray(edit), may_be_reframed=True)
    assert result.mask.any() and not result.mask[:, 900:].any()
