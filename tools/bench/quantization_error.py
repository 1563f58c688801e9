"""Scaled fp8 against a plain cast of every tensor, on the miniature: the only trained weights that are at hand."""

from pathlib import Path

import safetensors.torch
import skimage.data
import torch
from torch import Tensor

from step1x_edit.model.edit import EditRequest, encode_edit
from step1x_edit.model.sampling import sample
from step1x_edit.model.stages import connect
from step1x_edit.model_loaders import fp8, miniature
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.vae import load_vae


def measure() -> dict[str, float]:
    """Relative L2 errors against float32: of the final latent, and of one layer of small weights."""
    clip, vae = miniature.load_mini_encoder(), load_vae(miniature.CODEC_FILE)
    image = torch.from_numpy(skimage.data.astronaut()).float()[None] / 255

    def latent(precision: str, cast: torch.dtype = torch.float32) -> Tensor:
        weights = {key: t.to(cast).float() for key, t in safetensors.torch.load_file(miniature.MODEL_FILE).items()}
        model = build_model(weights, "mini", precision)
        positive, negative, start = connect(
            model, encode_edit(model, clip, image, EditRequest("make it sepia", size=256), Path()), vae
        )
        return sample(model, positive, negative, {"samples": start}, 0, 8, 1.0)["samples"]

    exact = latent("fp32")
    layer = 0.005 * torch.randn(1024, 1024, generator=torch.Generator().manual_seed(0))
    weight, scale, _ = fp8.convert("single_blocks.0.linear1.weight", layer, quantise=True).values()
    return {
        "latent_scaled": _error(latent("fp8"), exact),
        "latent_plain_cast": _error(latent("fp32", torch.float8_e4m3fn), exact),
        "layer_scaled": _error(weight.float() * scale, layer),
        "layer_plain_cast": _error(layer.to(torch.float8_e4m3fn).float(), layer),
    }


def _error(actual: Tensor, wanted: Tensor) -> float:
    return float((actual - wanted).norm() / wanted.norm())
