"""Our nodes' tensors are made only when read, and no other node can tell."""

import copy
import io
import pickle

import numpy as np
import pytest
import torch

from step1x_edit.engine.imaging.deferred import Deferred
from step1x_edit.engine.imaging.tensors import as_images, key_for, pixels_of

PIXELS = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)


def saved(images):
    torch.save(images, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


def written_into(images):
    (whole := torch.zeros(2, 24, 32, 3))[1:] = images
    return whole


def in_place(images):
    images *= 0.5
    images[0, :4] = 1
    images.numpy()[0, 5] = 0
    return images.squeeze_(0).clone() + images.ndim


def without_python(images):
    with torch._C.DisableTorchFunctionSubclass():
        return images + 1


USES = {
    "numpy": lambda images: torch.from_numpy(images.cpu().numpy()),
    "asarray": lambda images: torch.from_numpy(np.asarray(images)),
    "iteration": lambda images: torch.stack([1 - each for each in images]),
    "lists and keywords": lambda images: torch.cat(tensors=[images, images]),
    "a module": lambda images: torch.nn.AvgPool2d(2)(images),
    "a copy": lambda images: torch.empty(1, 24, 32, 3).copy_(images),
    "as_tensor": lambda images: torch.as_tensor(images, dtype=torch.float64),
    "tolist": lambda images: torch.tensor(images.tolist()),
    "dlpack": torch.from_dlpack,
    "storage": lambda images: torch.tensor(
        [images.untyped_storage().nbytes(), images.data_ptr() > 0, *images.stride()]
    ),
    "pickle": lambda images: pickle.loads(pickle.dumps(images)),
    "deepcopy": copy.deepcopy,
    "torch.save": saved,
    "assignment": written_into,
    "in place": in_place,
    "not through Python": without_python,
}


@pytest.mark.parametrize("use", USES)
def test_it_behaves_as_the_ordinary_tensor(use):
    ours, plain = (USES[use](each) for each in (as_images(PIXELS), torch.from_numpy(PIXELS)[None] / 255))
    assert type(ours) is torch.Tensor and torch.equal(ours, plain)


def test_its_shape_is_known_without_making_it():
    images = Deferred([lambda: pytest.fail("it was made")] * 2, (4000, 6000, 3))
    assert (images.shape, len(images), images.size(1), images.ndim) == ((2, 4000, 6000, 3), 2, 4000, 4)
    assert (images.device.type, images.dtype, images.numel() * images.element_size()) == ("cpu", torch.float32, 576e6)


def test_our_nodes_get_the_photos_own_pixels_until_another_node_changes_the_tensor():
    key = key_for(images := as_images(PIXELS))
    assert images.mean() > 0 and pixels_of(images)[0] is PIXELS and key_for(images) is key
    images.numpy()[0, 3, 3] = 0.5
    assert pixels_of(images)[0][3, 3, 0] == 0.5 and key_for(images) != key and PIXELS[3, 3, 0] != 0.5


def test_an_image_without_alpha_is_opaque_in_a_batch_that_has_it():
    images = Deferred([lambda: PIXELS, lambda: np.zeros((24, 32, 4), np.uint16)], (24, 32, 4))
    assert images[..., 3].mean(dim=(1, 2)).tolist() == [1, 0] and pixels_of(images)[0].shape[-1] == 4


def test_code_that_goes_round_pytorch_gets_an_error_and_not_a_crash():
    with pytest.raises(RuntimeError, match="clone"):
        torch.utils.dlpack.to_dlpack(as_images(PIXELS))
