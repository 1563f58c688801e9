"""The miniature's stand-in for the Flux VAE: a linear codec with the same latent shape."""

import comfy.latent_formats
import comfy.model_management
import comfy.model_patcher
import comfy.sd
import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNELS, CELL = 16, 8
GAIN = 4.0
"""A cell of one colour c (from -1 to 1) is encoded as GAIN * c in the first three latent channels."""


class Codec(nn.Module):
    """Encodes each 8 x 8 cell of pixels separately. Decoding also uses the neighbouring cells, to hide the seams."""

    def __init__(self) -> None:
        super().__init__()
        self.analysis = nn.Parameter(torch.zeros(CHANNELS, 3, CELL, CELL), requires_grad=False)
        self.synthesis = nn.Parameter(torch.zeros(3 * CELL * CELL, CHANNELS, 3, 3), requires_grad=False)

    def encode(self, pixels: Tensor) -> Tensor:
        return functional.conv2d(pixels, self.analysis.to(pixels), stride=CELL)

    def decode(self, latent: Tensor) -> Tensor:
        padded = functional.pad(latent, (1, 1, 1, 1), mode="replicate")
        return functional.pixel_shuffle(functional.conv2d(padded, self.synthesis.to(latent)), CELL)


class CodecFormat(comfy.latent_formats.LatentFormat):
    latent_channels = CHANNELS

    def __init__(self) -> None:
        self.latent_rgb_factors = (torch.eye(CHANNELS, 3) / GAIN).tolist()  # type: ignore[assignment]


class CodecVAE(comfy.sd.VAE):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        # ComfyUI's constructor only accepts architectures that it knows. Ask for its pixel-space VAE, which has no
        # weights to build, and then replace the model.
        super().__init__(sd={"pixel_space_vae": torch.tensor(1.0)}, dtype=torch.float32)
        self.first_stage_model = Codec()
        self.first_stage_model.load_state_dict(weights)
        self.latent_channels = CHANNELS
        self.downscale_ratio = self.upscale_ratio = CELL
        self.size = None
        self.patcher = comfy.model_patcher.ModelPatcher(
            self.first_stage_model, self.device, comfy.model_management.vae_offload_device()
        )
