"""Our filters and resampling give what SciPy, Pillow and PyTorch give, at any size."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from step1x_edit.engine.encoder.preprocess import lanczos, prepare
from step1x_edit.engine.imaging import filters, resampling
from step1x_edit.engine.imaging.arrays import array_of, product
from step1x_edit.engine.imaging.labels import diagonals, labelled
from step1x_edit.engine.releases import RELEASES

SIDES = st.integers(1, 40)


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@given(SIDES, SIDES, st.sampled_from([(), (3,), (3, 3)]), st.floats(0, 9))
def test_filters(height, width, channels, size):
    values, radius, still = noise(height, width, *channels), round(size), [0] * len(channels)
    square = [2 * radius + 1] * 2 + [1] * len(channels)
    assert np.allclose(filters.blurred(values, size), ndimage.gaussian_filter(values, [size, size, *still], truncate=3))
    assert np.allclose(filters.local_mean(values, radius), ndimage.uniform_filter(values, square))
    if radius < min(height, width):  # SciPy's mirror is unreliable beyond that
        assert np.array_equal(filters.local_max(values, size), ndimage.maximum_filter(values, square))


@given(SIDES, SIDES, st.floats(0, 50))
def test_distances(height, width, radius):
    (region := noise(height, width) > 0.99)[height // 2, 0] = True
    near = (true := ndimage.distance_transform_edt(~region)) <= radius
    assert np.array_equal(filters.grown(region, radius), near)
    assert np.allclose(filters.distance_to(region, radius)[near], true[near])


@given(SIDES, SIDES, st.floats(0, 1))
def test_labels(height, width, share):
    mask = share > noise(3 * width, height).T
    (ours, count), (wanted, total) = labelled(mask), ndimage.label(mask)
    assert count == total and np.array_equal(ours, wanted)
    spans = [[side.stop - side.start for side in box] for box in ndimage.find_objects(wanted)]
    assert np.allclose(diagonals(ours, count), [0, *(np.hypot(*each) for each in spans)])


@pytest.mark.parametrize("sigma", [0.8, 20])
def test_a_blur_in_several_strips(sigma):
    values = noise(333, 1501, 3)
    assert np.allclose(filters.blurred(values, sigma), ndimage.gaussian_filter(values, [sigma, sigma, 0], truncate=3))


@given(SIDES, SIDES, SIDES, SIDES)
def test_resizing_and_any_part_of_it(height, width, new_height, new_width):
    values, size = noise(height, width, 3), (new_width, new_height)
    wanted = np.dstack([Image.fromarray(values[..., c]).resize(size, Image.Resampling.BILINEAR) for c in range(3)])
    for each in (values, filters.blurred(values, 0)):  # with the channels interleaved, and apart
        assert np.allclose(resampling.resized(each, size), wanted, atol=1e-3)
    part = resampling.part_of(values, (new_width // 2, new_height // 3, *size), size)
    assert np.allclose(part, wanted[new_height // 3 :, new_width // 2 :], atol=1e-3)
    assert (resampling.resized(np.ones((height, width), bool), size) == 1).all()


@pytest.mark.parametrize("wobble", [0, 3])
def test_a_warp(wobble):
    values, (y, x) = filters.blurred(255 * noise(200, 300, 3), 1.5), np.indices((200, 300), np.float32)
    flow = np.dstack([5.3 + x / 50 + wobble * np.sin(y / 40), -7.6 + wobble * np.cos((x + y) / 60)])
    wanted = np.dstack(
        [ndimage.map_coordinates(values[..., c], [y + flow[..., 1], x + flow[..., 0]]) for c in range(3)]
    )
    assert (
        np.abs(resampling.warp(values, flow, resampling.LANCZOS) - wanted)[20:-20, 20:-20].max()
        < np.abs(np.diff(values, axis=1)).max() / 10
    )


@pytest.mark.parametrize("shape", [(7, 20000, 3), (900, 55, 2000), (0, 55, 2000)])
def test_a_product_in_parts(shape):
    first, second = noise(*shape[:2]), noise(*shape[1:])
    assert np.allclose(product(first, second), first @ second, rtol=1e-4)


@pytest.mark.parametrize("size", [(320, 208), (1600, 1040)])
def test_the_model_sees_a_large_image_exactly_as_the_publishers_code_resizes_it(size):
    picture = Image.fromarray(pixels := (255 * noise(700, 1100, 3)).astype(np.uint8))
    assert np.array_equal(array_of(picture), pixels)
    sharp = torch.from_numpy(np.array(picture.resize(size, Image.Resampling.LANCZOS))) / 255
    whole = (torch.from_numpy(pixels) / 255).movedim(-1, 0)[None]
    bilinear = torch.nn.functional.interpolate(whole, size[::-1], mode="bilinear", antialias=True)[0].movedim(0, -1)
    assert torch.equal(prepare(pixels, size, RELEASES["v1.1"])[1], sharp)
    assert torch.equal(prepare(pixels, size, RELEASES["v1.2"])[1], bilinear)


@given(*[st.integers(4, 200)] * 4)
def test_lanczos_in_strips_is_pillows_for_any_shape(height, width, new_height, new_width):
    pixels, size = (255 * noise(height, width, 3)).astype(np.uint8), (new_width, new_height)
    assert lanczos(pixels, size) == Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)
