"""Every metric that needs no judge, for one edit."""

from dataclasses import asdict

from PIL import Image

from . import pixels
from .embeddings import Clip, Dino
from .preservation import preservation

METRICS = {
    "l1": "Mean absolute difference from the reference, 0 to 1. Lower is closer.",
    "l2": "Mean squared difference from the reference. Lower is closer.",
    "psnr": "Peak signal-to-noise ratio against the reference, in decibels. Infinite for identical images.",
    "ssim": "Structural similarity to the reference, as I2EBench computes it. 1 means identical.",
    "drift": "How far the content moved from the source, on average, in pixels.",
    "cast": "How far the colours moved outside the changed region, in levels out of 255.",
    "changed": "The fraction of the source image that was changed, not counting drift and colour cast.",
    "region_accuracy": "SSIM to the source outside the mask. Needs a mask.",
    "clip_i": "CLIP cosine similarity between the result and the reference. Needs a CLIP model.",
    "dino": "DINO cosine similarity between the result and the reference. Needs a DINO model.",
    "clip_t": "CLIP cosine similarity between the result and the caption. Needs a CLIP model and a caption.",
    "style": "I2EBench's style score, which is 100 times clip_t. Needs a CLIP model and a caption.",
}


def measure(
    source: Image.Image,
    edit: Image.Image,
    target: Image.Image | None = None,
    mask: Image.Image | None = None,
    caption: str = "",
    clip: Clip | None = None,
    dino: Dino | None = None,
) -> dict[str, float]:
    """The reference is `target`, or else the source. A metric whose inputs are not given is left out."""
    reference = target or source
    found = {name: getattr(pixels, name)(edit, reference) for name in ("l1", "l2", "psnr", "ssim")}
    found |= asdict(preservation(edit, source))
    if mask:
        found["region_accuracy"] = pixels.region_accuracy(edit, source, mask)
    if clip:
        found["clip_i"] = clip.clip_i(edit, reference)
    if dino:
        found["dino"] = dino.similarity(edit, reference)
    if clip and caption.strip():
        found["clip_t"] = clip.clip_t(edit, caption)
        found["style"] = 100 * found["clip_t"]
    return found
