"""What int8 and fp8 cost in accuracy: on one layer of the real width, and on the miniature's trained weights."""

from pathlib import Path

import comfy.ops
import safetensors.torch
import skimage.data
import torch
from torch import Tensor

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.pipeline.encode import encode_edit
from step1x_edit.engine.releases import BUILT_IN
from step1x_edit.engine.sampling.sample import sample
from step1x_edit.model_loaders import miniature
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.quantization import fp8
from step1x_edit.model_loaders.quantization.formats import FORMATS
from step1x_edit.model_loaders.quantization.machine import Machine
from step1x_edit.model_loaders.quantization.products import plan_products
from step1x_edit.model_loaders.vae import load_vae

_FILES = BUILT_IN["mini"]
_WIDTH, _LAYER = 3072, "double_blocks.0.img_attn.proj"
_RTX_40 = Machine(24 * 2**30, 64 * 2**30, holds_fp8=True, kernels=("int8", "fp8"))


def layer_errors(precision: str) -> dict[str, float]:
    """Relative L2 errors of one layer's output against float32, as that precision runs it on an RTX 40.

    The layer is ComfyUI's own, and comfy-kitchen does its arithmetic with torch.
    """
    generator = torch.Generator().manual_seed(0)
    weight = torch.randn(_WIDTH, _WIDTH, generator=generator) / _WIDTH**0.5
    stored = FORMATS[precision].convert(f"{_LAYER}.weight", weight)
    stored = plan_products(precision, stored, _RTX_40).mark(stored)
    layer = comfy.ops.mixed_precision_ops({}, torch.float32).Linear(_WIDTH, _WIDTH, bias=False)
    layer.load_state_dict({key.removeprefix(f"{_LAYER}."): tensor for key, tensor in stored.items()}, strict=False)
    even = torch.randn(64, _WIDTH, generator=generator)
    several, one = even.clone(), even.clone()
    several[:, torch.randperm(_WIDTH, generator=generator)[:8]] *= 50
    one[:, 1000] = 3000
    inputs = {"no outliers": even, "8 channels 50 times as large": several, "one channel at 3000": one}
    return {name: _error(layer(x), x @ weight.T) for name, x in inputs.items()}


def measure() -> dict[str, float]:
    """Relative L2 errors against float32: of the final latent, and of one layer of small weights."""
    clip, vae = miniature.load_mini_encoder(), load_vae(_FILES.codec_file)
    image = torch.from_numpy(skimage.data.astronaut()).float()[None] / 255

    def latent(precision: str, cast: torch.dtype = torch.float32) -> Tensor:
        weights = {key: t.to(cast).float() for key, t in safetensors.torch.load_file(_FILES.model_file).items()}
        model = build_model(weights, "mini", precision)
        positive, negative, start = connect(
            model, encode_edit(model, clip, image, "make it sepia", EditOptions(size=256), Path()), vae
        )
        return sample(model, positive, negative, {"samples": start}, EditOptions(seed=0, steps=8, cfg=1.0))["samples"]

    exact = latent("fp32")
    layer = 0.005 * torch.randn(1024, 1024, generator=torch.Generator().manual_seed(0))
    weight, scale, _ = fp8.convert("single_blocks.0.linear1.weight", layer, quantise=True).values()
    return {
        "latent_int8": _error(latent("int8"), exact),
        "latent_scaled": _error(latent("fp8"), exact),
        "latent_plain_cast": _error(latent("fp32", torch.float8_e4m3fn), exact),
        "layer_scaled": _error(weight.float() * scale, layer),
        "layer_plain_cast": _error(layer.to(torch.float8_e4m3fn).float(), layer),
    }


def _error(actual: Tensor, wanted: Tensor) -> float:
    return float((actual - wanted).norm() / wanted.norm())
