"""The network of `engine/imaging/texture/enlarger.py` in PyTorch, and how it learns."""

import io
import itertools
from collections.abc import Iterator

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from step1x_edit.engine.imaging.arrays import Array
from step1x_edit.engine.imaging.filters import blurred
from step1x_edit.engine.imaging.resampling import CUBIC, resized
from step1x_edit.engine.imaging.texture.enlarger import FACTOR, MARGIN

from .pictures import SIDE, picture

_CHANNELS, _PICTURES = 32, 600
_BATCH, _PATCH = 8, 56
_RATE = 0.02
# Without this, the network would hedge between all the places where an outline could be, and draw it soft.
_CRISPNESS = 1.0

Weights = list[torch.Tensor]


def first_weights() -> Weights:
    shapes = [(_CHANNELS, 6, 5, 5), *[(_CHANNELS, _CHANNELS, 3, 3)] * (MARGIN - 3), (3 * FACTOR**2, _CHANNELS, 3, 3)]
    return [(torch.randn(shape) * 0.3 / np.prod(shape[1:]) ** 0.5).requires_grad_() for shape in shapes]


def added_by(weights: Weights, small: torch.Tensor, softness: torch.Tensor) -> torch.Tensor:
    """Returns the levels that the network adds to a plain enlargement, without the margin."""
    first, *middle, last = weights
    planes = torch.cat([small - 128, (small - 128) * (3 * softness**2 - 1)], 1)
    first = 3 * (first - first.mean((2, 3), keepdim=True))
    hidden = functional.conv2d(planes.contiguous(memory_format=torch.channels_last), first).bfloat16()
    for layer in middle:
        hidden = hidden[..., 1:-1, 1:-1] + functional.conv2d(hidden.relu(), layer.bfloat16())
    return functional.pixel_shuffle(functional.conv2d(hidden, last.bfloat16()), FACTOR).float()


def trained(steps: int) -> Weights:
    torch.manual_seed(0)
    weights, stream = first_weights(), examples(np.random.default_rng(0))
    momenta, losses = [torch.zeros_like(each).flatten(1) for each in weights], []
    for step in range(steps):
        small, softness, plain, truth = batch(stream, _BATCH)
        result = plain + added_by(weights, small, softness)
        loss = (result - truth).abs().mean() + _CRISPNESS * (_finest(result) - _finest(truth)).abs().mean()
        rate = _RATE * min((step + 5) / 100, 1 - step / steps)
        for layer, slope, momentum in zip(weights, torch.autograd.grad(loss, weights), momenta, strict=True):
            momentum.lerp_(slope.flatten(1), 0.1)
            layer.data -= rate * _orthogonal(slope.flatten(1).lerp(momentum, 0.9)).reshape(layer.shape)
        losses.append(loss.item())
        if (step + 1) % 1000 == 0:
            print(f"Step {step + 1} of {steps}: loss {np.mean(losses[-1000:]):.3f}", flush=True)
    return [each.detach() for each in weights]


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """A step that is as long in every direction, as in the Muon optimizer."""
    squares, axes = torch.linalg.eigh(matrix @ matrix.T)
    return axes * (squares + 1e-6 * squares[-1]).rsqrt() @ axes.T @ matrix


def _finest(pictures: torch.Tensor) -> torch.Tensor:
    grey = pictures.mean(1, keepdim=True)
    steps = grey.diff(dim=2)[..., 1:] ** 2 + grey.diff(dim=3)[..., 1:, :] ** 2
    return (functional.avg_pool2d(steps, 3 * FACTOR) + 1).sqrt()


def batch(stream: Iterator[tuple[torch.Tensor, ...]], count: int) -> list[torch.Tensor]:
    return [torch.stack(each) for each in zip(*itertools.islice(stream, count), strict=True)]


def examples(random: np.random.Generator) -> Iterator[tuple[torch.Tensor, ...]]:
    """Yields a patch as an editor would draw it, its softness, its plain enlargement and the right one."""
    pictures, size = [picture(random) for _ in range(_PICTURES)], (SIDE // FACTOR, SIDE // FACTOR)
    shrunk = [np.asarray(Image.fromarray(each).resize(size, Image.Resampling.LANCZOS)) for each in pictures]
    inside = np.s_[MARGIN * FACTOR : -MARGIN * FACTOR]
    cubic = torch.tensor(resized(np.eye(_PATCH), (_PATCH, _PATCH * FACTOR), CUBIC)[inside])
    while True:
        index, (y, x) = random.integers(_PICTURES), random.integers(SIDE // FACTOR - _PATCH, size=2)
        softness, order = max(0, random.uniform(-0.1, 1)), random.permutation(3)
        small = _as_drawn(shrunk[index][y : y + _PATCH, x : x + _PATCH, order], softness, random)
        large = pictures[index][y * FACTOR :, x * FACTOR :][: _PATCH * FACTOR, : _PATCH * FACTOR]
        # Noise stays as it is, because in a real edit it cannot be told from a faint texture that the model meant.
        noise = random.normal(0, 2.5 * random.random(), small.shape).astype(np.float32)
        turns = int(random.integers(4))
        noisy, grain, truth = (torch.tensor(each).permute(2, 0, 1) for each in (small + noise, noise, large))
        plain, grain = (cubic @ each @ cubic.T for each in (noisy, grain))
        noisy, plain, truth = (
            each.rot90(turns, (1, 2)) for each in (noisy, plain, truth[order, inside, inside] + grain)
        )
        yield noisy, torch.tensor([[[softness]]]), plain, truth


def _as_drawn(small: Array, softness: float, random: np.random.Generator) -> Array:
    """An editor's softness is only roughly known, and it may sharpen, or save a JPEG."""
    values = blurred(small, max(0, softness + random.normal(0, 0.05)))
    if softness < 0.3:
        values += random.uniform(0, 0.5) * (values - blurred(values, 1))
    if random.random() < 0.3:
        file = io.BytesIO()
        Image.fromarray(values.clip(0, 255).round().astype(np.uint8)).save(
            file, "JPEG", quality=int(random.integers(80, 98))
        )
        values = np.asarray(Image.open(file), np.float32)
    return values
