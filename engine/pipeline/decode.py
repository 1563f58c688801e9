"""Decode a sampled latent, and put the edit back into its source image."""

import comfy.model_patcher
import comfy.sd
from torch import Tensor

from ..common.notices import Notice, warn
from ..common.recent import Recent, contents_of
from ..dit.conditioning import check_counts
from ..imaging.patch import Patch, Patched
from ..imaging.restoring.restore import check_same_shape
from ..imaging.tensors import pixels_of
from ..miniature.codec import CELL
from ..sampling.latent import check_latent
from .encode import EncodedEdit
from .inputs import check_results
from .latents import check_vae, decode_pictures
from .results import Results, restore_batch

_recent: Recent[Tensor] = Recent(2**27, lambda images: images.nbytes, most=2)


def decode(latent: Tensor, vae: comfy.sd.VAE, edit: EncodedEdit) -> Results:
    """Return images at the source's size. With `restore` off and no mask, they match the official code's output."""
    check_vae(vae, edit.release)
    check_latent(latent)
    check_counts(len(latent), len(edit.positive.states))
    size = latent.shape[3] * CELL, latent.shape[2] * CELL
    if edit.source is not None:
        check_same_shape(edit.size, size)
        size = edit.source.shape[2], edit.source.shape[1]
    check_results(len(latent), size)
    images = _recent.get(vae, contents_of(latent), lambda: decode_pictures(vae, latent))
    if edit.source is None:
        if edit.options.strength != 1:
            warn(Notice("edit.nothing_to_fade_to"))
        return Results([Patched(each, Patch.whole(each)) for each in pixels_of(images)])
    return restore_batch(edit.source, images, edit.options, edit.instruction, edit.selections)
