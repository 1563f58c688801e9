"""A node for the benchmark's ComfyUI. Its model takes no time, and its VAE decodes everything as a given picture."""

import copy
from typing import Any


class InstantModel:
    RETURN_TYPES = "MODEL", "VAE"
    FUNCTION = "run"

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        return {"required": {"model": ("MODEL",), "vae": ("VAE",), "picture": ("IMAGE",)}}

    def run(self, model: Any, vae: Any, picture: Any) -> tuple[Any, Any]:
        model, vae = model.clone(), copy.copy(vae)
        model.set_model_unet_function_wrapper(lambda _, given: given["input"] / 2)
        # The picture varies a little with the latent, so that a new seed is restored anew.
        vae.decode = lambda latent: (picture + latent.mean() * 1e-3).clamp(0, 1)
        return model, vae


NODE_CLASS_MAPPINGS = {"InstantModel": InstantModel}
