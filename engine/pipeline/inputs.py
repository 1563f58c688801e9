"""IMAGE and MASK inputs as ComfyUI gives them: checked, and turned into the parts that the model edits."""

import torch
from PIL import Image
from torch import Tensor

from ..errors import Step1XError
from ..imaging.selection import Selection, select
from ..imaging.sizing import Size, check_size
from ..imaging.tensors import to_picture
from ..settings import MaskSettings

MAX_BATCH = 256
MAX_BATCH_MEGAPIXELS = 2048
_NO_MASK = (64, 64)  # what Load Image gives, all zero, for a picture without one


def check_images(images: Tensor, what: str = "source") -> Size:
    if images.ndim != 4 or not 1 <= images.shape[-1] <= 4 or len(images) == 0:
        raise Step1XError(
            f"The {what} has shape {tuple(images.shape)}, where pictures x height x width x channels is expected. "
            "Check the node that made it."
        )
    if len(images) > MAX_BATCH:
        raise Step1XError(f"The batch has {len(images)} pictures; the limit is {MAX_BATCH}. Split it.")
    size = images.shape[2], images.shape[1]
    check_size(size)
    if not images.sum(dtype=torch.float32).isfinite():
        raise Step1XError(f"The {what} picture holds NaN or infinite values. Check the node that made it.")
    return size


def check_results(count: int, size: Size) -> None:
    """Each result has its source's size, however small the model's picture is."""
    each = size[0] * size[1] / 1e6
    if count > MAX_BATCH or count * each > MAX_BATCH_MEGAPIXELS:
        raise Step1XError(
            f"{count} results of {each:.3g} megapixels are over the limit, which is {MAX_BATCH} pictures or "
            f"{MAX_BATCH_MEGAPIXELS:,} megapixels in all. Use fewer tries, or a smaller batch."
        )


def check_single(images: Tensor) -> None:
    check_images(images)
    if len(images) > 1:
        raise Step1XError(
            f"This takes a single source, and got a batch of {len(images)}. "
            "Give the pictures as a list, as Step1X Load Folder and Step1X Pair Instructions do."
        )


def pairs_of(sources: Tensor, results: Tensor, what: str = "source") -> list[tuple[Image.Image, Image.Image]]:
    """One source may have several results."""
    check_images(sources, what)
    check_images(results, "result")
    if len(sources) not in (1, len(results)):
        raise Step1XError(f"There are {len(results)} results for {len(sources)} {what}s. Give one {what}, or one each.")
    before = [to_picture(source) for source in sources]
    return [(before[index % len(before)], to_picture(result)) for index, result in enumerate(results)]


def check_masks(masks: Tensor | None, pictures: int) -> Tensor | None:
    """As masks x height x width, or None if there is in effect none."""
    if masks is None:
        return None
    if masks.ndim == 4 and masks.shape[-1] == 1:
        masks = masks[..., 0]
    if not (2 <= masks.ndim <= 4 and masks.numel() and masks.isfinite().all()):
        raise Step1XError(f"The mask has shape {tuple(masks.shape)}, or holds NaN. Check the node that made it.")
    masks = masks.reshape(-1, *masks.shape[-2:]).to("cpu", torch.float32).clamp(0, 1)
    if masks.shape[1:] == _NO_MASK and not masks.any():
        return None
    if len(masks) not in (1, pictures):
        raise Step1XError(f"There are {len(masks)} masks for {pictures} pictures. Give one for all, or one each.")
    return masks


def selections_for(
    images: Tensor, masks: Tensor | None, settings: MaskSettings
) -> tuple[list[Selection | None], list[str]]:
    """One for each picture, None where all of it is edited; and warnings."""
    masks = check_masks(masks, len(images))
    if masks is None:
        return [None] * len(images), []
    # A batch has one working size, so with a mask each, every crop takes the pictures' own shape.
    found = [select(mask.numpy(), (images.shape[2], images.shape[1]), settings, len(masks) > 1) for mask in masks]
    warnings = ["A mask is empty, so that picture is edited as a whole."] if any(s is None for s in found) else []
    return found * (len(images) // len(found)), warnings


def cropped(image: Tensor, selection: Selection | None) -> Tensor:
    if selection is None:
        return image
    left, top, right, bottom = selection.box
    return image[top:bottom, left:right]
