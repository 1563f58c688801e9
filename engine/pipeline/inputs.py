"""Validate ComfyUI's IMAGE and MASK tensors, and work out which part of each image the model should edit."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice, warn
from ..common.options import MASK_OPTIONS, MAX_BATCH, EditOptions
from ..imaging.arrays import Array, size_of
from ..imaging.deferred import frames_of
from ..imaging.masks import blackened
from ..imaging.masks.selection import Selection, merged, select, warn_if_stretched, without_floor
from ..imaging.resampling import resized
from ..imaging.sizing import Size, check_size
from ..imaging.tensors import has_alpha, pictures_of, pixels_of
from ..imaging.transparency import flattened

MAX_BATCH_MEGAPIXELS = 2048
NO_MASK = (64, 64)  # Load Image outputs an all-zero mask of this size when the image has no mask


def check_images(images: Tensor, what: str = "source") -> Size:
    """`what` is the name of the node's input."""
    if images.ndim != 4 or not 1 <= images.shape[-1] <= 4 or len(images) == 0:
        raise Step1XError(Notice("edit.image_shape", what=what, shape=tuple(images.shape)))
    if len(images) > MAX_BATCH:
        raise Step1XError(Notice("edit.batch_too_large", count=len(images), limit=MAX_BATCH))
    size = images.shape[2], images.shape[1]
    check_size(size)
    if not frames_of(images) and not images.sum(dtype=torch.float32).isfinite():
        raise Step1XError(Notice("edit.image_not_finite", what=what))
    return size


def check_results(count: int, size: Size) -> None:
    """Limit the memory that results take. Each is as large as its source, whatever size the model works at."""
    each = size[0] * size[1] / 1e6
    if count > MAX_BATCH or count * each > MAX_BATCH_MEGAPIXELS:
        raise Step1XError(
            Notice("edit.results_too_large", count=count, each=each, limit=MAX_BATCH, megapixels=MAX_BATCH_MEGAPIXELS)
        )


def check_single(images: Tensor) -> None:
    check_images(images)
    if len(images) > 1:
        raise Step1XError(Notice("edit.not_single", count=len(images)))


def check_pairs(sources: Tensor, results: Tensor, what: str = "source") -> None:
    check_images(sources, what)
    check_images(results, "result")
    if len(sources) not in (1, len(results)):
        raise Step1XError(Notice("edit.results_for_sources", results=len(results), sources=len(sources), what=what))


def pairs_of(sources: Tensor, results: Tensor, what: str = "source") -> list[tuple[Image.Image, Image.Image]]:
    """Pair each result with its source. A single source is paired with every result."""
    check_pairs(sources, results, what)
    before = pictures_of(sources)
    return [(before[index % len(before)], result) for index, result in enumerate(pictures_of(results))]


def check_masks(masks: Tensor | None, pictures: int) -> Tensor | None:
    """Return the masks as batch x height x width, or None for no mask or Load Image's empty placeholder.

    Several masks for one image are merged.
    """
    if masks is None:
        return None
    if masks.ndim == 4 and masks.shape[-1] == 1:
        masks = masks[..., 0]
    if not (2 <= masks.ndim <= 4 and masks.numel() and masks.sum(dtype=torch.float32).isfinite()):
        raise Step1XError(Notice("edit.mask_unusable", shape=tuple(masks.shape)))
    masks = masks.reshape(-1, *masks.shape[-2:]).to("cpu", torch.float32)
    masks = masks if masks.min() >= 0 and masks.max() <= 1 else masks.clamp(0, 1)
    if masks.shape[1:] == NO_MASK and not masks.any():
        return None
    if pictures == 1 < len(masks):
        return torch.from_numpy(merged(list(masks.numpy())))[None]
    if len(masks) not in (1, pictures):
        raise Step1XError(Notice("edit.masks_for_images", masks=len(masks), images=pictures))
    return masks


def check_painted(masks: Tensor | None) -> None:
    if masks is None or not without_floor(masks.float().cpu().numpy()).any():
        raise Step1XError(Notice("edit.mask_required"))


def selections_for(
    images: Tensor, masks: Tensor | None, options: EditOptions, crops: bool = True
) -> list[Selection | None]:
    """Return each image's selection, or None if the whole image is edited. Without `crops`, each box is the image."""
    if options.require_mask:
        check_painted(masks)
    masks, size = check_masks(masks, len(images)), (images.shape[2], images.shape[1])
    if masks is not None:
        warn_if_stretched((masks.shape[2], masks.shape[1]), size)
        may_be_blackened = masks.shape[1:] == images.shape[1:3] and not has_alpha(images)
        if may_be_blackened and blackened.is_blackened(pixels_of(images)[0], masks[0].numpy()):
            warn(blackened.WARNING)
    if options.fill_transparent:
        if (holes := with_holes(images, masks)) is None:
            warn(Notice("edit.nothing_to_fill"))
        else:
            masks = holes
    if masks is None:
        if options.given().keys() & MASK_OPTIONS:
            warn(Notice("edit.no_mask_to_set"))
        return [None] * len(images)
    # A batch shares one working size. So when each image has its own mask, every crop keeps the images' aspect ratio.
    found = [select(mask.numpy(), size, options, len(masks) > 1, crops) for mask in masks]
    if any(selection is None for selection in found):
        warn(Notice("edit.a_mask_is_empty"))
    return found * (len(images) // len(found))


def with_holes(images: Tensor, masks: Tensor | None) -> Tensor | None:
    """Add the images' transparent parts to their masks. Return None if there are no such parts."""
    if not has_alpha(images) or not (holes := (images[..., -1] < 1).to("cpu", torch.float32)).any():
        return None
    if masks is None:
        return holes
    painted = [resized(without_floor(mask.numpy()), (images.shape[2], images.shape[1])) for mask in masks]
    return torch.maximum(holes, torch.from_numpy(np.stack(painted)))


def seen_part(pixels: Array, selection: Selection | None) -> Array:
    """Returns the RGB pixels that the model is shown."""
    return flattened(pixels) if selection is None else flattened(pixels)[selection.window]


def seen_size(images: Tensor, selections: Sequence[Selection | None]) -> Size:
    """Crops that differ all have the images' shape."""
    first, is_shared = selections[0], all(selection is selections[0] for selection in selections)
    return size_of(first.weight) if first and is_shared else (images.shape[2], images.shape[1])
