"""Validate ComfyUI's IMAGE and MASK tensors, and work out which part of each image the model should edit."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..common.errors import Step1XError
from ..common.options import MaskSettings
from ..imaging import blackened
from ..imaging.arrays import resized
from ..imaging.selection import Selection, merged, select, stretch_note, without_floor
from ..imaging.sizing import Size, check_size
from ..imaging.tensors import has_alpha, to_picture

MAX_BATCH = 256
MAX_BATCH_MEGAPIXELS = 2048
NO_MASK = (64, 64)  # Load Image outputs an all-zero mask of this size when the image has no mask
_NOTHING_TO_FILL = (
    "The image has no transparent part to fill. "
    "If it comes from ComfyUI's Load Image, which removes transparency, use Step1X Load Photo instead."
)
_NO_MASK_TO_SET = "The mask settings have no effect, because there is no mask."


def check_images(images: Tensor, what: str = "source") -> Size:
    if images.ndim != 4 or not 1 <= images.shape[-1] <= 4 or len(images) == 0:
        raise Step1XError(
            f"The {what} has shape {tuple(images.shape)}, but should be batch x height x width x channels. "
            "Check the node that made it."
        )
    if len(images) > MAX_BATCH:
        raise Step1XError(f"The batch has {len(images)} images, and the limit is {MAX_BATCH}. Use smaller batches.")
    size = images.shape[2], images.shape[1]
    check_size(size)
    if not images.sum(dtype=torch.float32).isfinite():
        raise Step1XError(f"The {what} has NaN or infinite pixel values. Check the node that made it.")
    return size


def check_results(count: int, size: Size) -> None:
    """Limit the memory that results take. Each is as large as its source, whatever size the model works at."""
    each = size[0] * size[1] / 1e6
    if count > MAX_BATCH or count * each > MAX_BATCH_MEGAPIXELS:
        raise Step1XError(
            f"{count} results of {each:.3g} megapixels are over the limit, which is {MAX_BATCH} images or "
            f"{MAX_BATCH_MEGAPIXELS:,} megapixels in all. Use fewer tries, or a smaller batch."
        )


def check_single(images: Tensor) -> None:
    check_images(images)
    if len(images) > 1:
        raise Step1XError(
            f"This node takes a single source image, but got a batch of {len(images)}. "
            "Connect the images as a list instead, from Step1X Load Folder or Step1X Pair Instructions."
        )


def check_pairs(sources: Tensor, results: Tensor, what: str = "source") -> None:
    check_images(sources, what)
    check_images(results, "result")
    if len(sources) not in (1, len(results)):
        raise Step1XError(
            f"There are {len(results)} results for {len(sources)} {what}s. "
            f"Connect a single {what}, or one for each result."
        )


def pairs_of(sources: Tensor, results: Tensor, what: str = "source") -> list[tuple[Image.Image, Image.Image]]:
    """Pair each result with its source. A single source is paired with every result."""
    check_pairs(sources, results, what)
    before = [to_picture(source) for source in sources]
    return [(before[index % len(before)], to_picture(result)) for index, result in enumerate(results)]


def check_masks(masks: Tensor | None, pictures: int) -> Tensor | None:
    """Return the masks as batch x height x width, or None for no mask or Load Image's empty placeholder.

    Several masks for one image are merged.
    """
    if masks is None:
        return None
    if masks.ndim == 4 and masks.shape[-1] == 1:
        masks = masks[..., 0]
    if not (2 <= masks.ndim <= 4 and masks.numel() and masks.isfinite().all()):
        raise Step1XError(
            f"The mask (shape {tuple(masks.shape)}) has an unusable shape or contains NaN. Check the node that made it."
        )
    masks = masks.reshape(-1, *masks.shape[-2:]).to("cpu", torch.float32).clamp(0, 1)
    if masks.shape[1:] == NO_MASK and not masks.any():
        return None
    if pictures == 1 < len(masks):
        return torch.from_numpy(merged(list(masks.numpy())))[None]
    if len(masks) not in (1, pictures):
        raise Step1XError(
            f"There are {len(masks)} masks for {pictures} images. Connect a single mask, or one for each image."
        )
    return masks


def check_painted(masks: Tensor | None) -> None:
    if masks is None or not without_floor(masks.float().cpu().numpy()).any():
        raise Step1XError(
            "The mask is empty, so nothing was edited. Paint or select the area first. "
            "To edit the whole image, turn off require_mask."
        )


def selections_for(
    images: Tensor, masks: Tensor | None, settings: MaskSettings, fill_transparent: bool = False
) -> tuple[list[Selection | None], list[str]]:
    """Return each image's selection (None if the whole image is edited), and any warnings."""
    masks, size = check_masks(masks, len(images)), (images.shape[2], images.shape[1])
    warnings = [] if masks is None else stretch_note((masks.shape[2], masks.shape[1]), size)
    if masks is not None and masks.shape[1:] == images.shape[1:3] and not has_alpha(images):
        warnings += [blackened.WARNING] * blackened.is_blackened(images[0].float().cpu().numpy(), masks[0].numpy())
    if fill_transparent:
        holes = with_holes(images, masks)
        masks, warnings = (masks, [*warnings, _NOTHING_TO_FILL]) if holes is None else (holes, warnings)
    if masks is None:
        return [None] * len(images), warnings + [_NO_MASK_TO_SET] * (settings != MaskSettings())
    # A batch shares one working size. So when each image has its own mask, every crop keeps the images' aspect ratio.
    found = [select(mask.numpy(), size, settings, len(masks) > 1) for mask in masks]
    warnings += ["A mask is empty, so the whole of that image is edited."] if any(s is None for s in found) else []
    return found * (len(images) // len(found)), warnings


def with_holes(images: Tensor, masks: Tensor | None) -> Tensor | None:
    """Add the images' transparent parts to their masks. Return None if there are no such parts."""
    if not has_alpha(images) or not (holes := (images[..., -1] < 1).to("cpu", torch.float32)).any():
        return None
    if masks is None:
        return holes
    painted = [resized(without_floor(mask.numpy()), (images.shape[2], images.shape[1])) for mask in masks]
    return torch.maximum(holes, torch.from_numpy(np.stack(painted)))


def cropped(image: Tensor, selection: Selection | None) -> Tensor:
    if selection is None:
        return image
    left, top, right, bottom = selection.box
    return image[top:bottom, left:right]
