"""Step1X-Edit as one of ComfyUI's own model types."""

from typing import Any

import comfy.model_base
import comfy.model_management
import comfy.model_patcher
import comfy.supported_models
import torch
from torch import Tensor

from ..common.errors import WrongModelError
from ..common.notices import Notice
from ..memory.activations import activation_bytes, is_turing, split_to_fit
from ..memory.mapped_weights import in_own_dtypes, is_ours_to_map
from ..miniature.codec import CodecFormat
from ..releases import CONNECTOR_KEY, MINIATURE_KEY, SCENES_KEY, Release, detect_release
from . import plain_pass
from .conditioning import extra_tokens, model_conds, move_conds
from .connector import ConnectorSizes
from .nan import check_finite
from .step import STEP_KEY
from .token_layout import token_count
from .transformer import Step1XDiT

_FLUX_HEAD_WIDTH = 128  # which ComfyUI assumes


class Step1XModel(comfy.model_base.Flux):
    def __init__(self, config: "Step1XConfig", device: Any = None) -> None:
        super().__init__(config, device=device, unet_model=Step1XDiT)
        self.release: Release = config.unet_config["release"]
        self.encoder_width: int = config.unet_config["connector_sizes"].encoder_width
        self.width: int = config.unet_config["hidden_size"]

    def load_model_weights(self, sd: dict[str, Tensor], unet_prefix: str = "", assign: bool = False) -> "Step1XModel":
        if not is_ours_to_map() or unet_prefix or self.model_config.custom_operations is not None:
            return super().load_model_weights(sd, unet_prefix, assign)
        weights = self.model_config.process_unet_state_dict(sd)
        sd.clear()
        return super().load_model_weights(in_own_dtypes(self.diffusion_model, weights), assign=True)

    def extra_conds_shapes(self, **inputs: Any) -> dict[str, list[int]]:
        return {"branches": [extra_tokens(inputs["cross_attn"], inputs.get("reference_latents"))]}

    def memory_required(self, input_shape: Any, cond_shapes: Any = None) -> int:
        branches = (cond_shapes or {}).get("branches", ())
        tokens = token_count(input_shape) + max((shape[0] for shape in branches), default=0)
        itemsize, on_turing = self.get_dtype_inference().itemsize, is_turing(comfy.model_management.get_torch_device())
        return activation_bytes(input_shape[0], tokens, self.width, itemsize, on_turing=on_turing)

    def extra_conds(self, **inputs: Any) -> dict[str, Any]:
        ours = model_conds(self.release, inputs)
        conds = super().extra_conds(**inputs) | ours
        move_conds(conds, inputs["device"], self.get_dtype_inference())
        return conds

    def apply_model(self, x: Tensor, t: Tensor, *args: Any, **conds: Any) -> Tensor:
        patcher, options = self.current_patcher, conds.get("transformer_options", {})
        if patcher is None:
            conds.pop("branches", None)
        elif patcher.current_hooks is not None:  # hooks change the weights, so nothing can be precomputed
            conds.pop("branches", None)
            plain_pass.report(plain_pass.HOOKS, options)
        elif "branches" in conds:
            tokens = token_count(x.shape) + extra_tokens(conds["c_crossattn"], conds.get("ref_latents"))
            itemsize, free = self.get_dtype_inference().itemsize, patcher.get_free_memory(x.device)
            conds["split"] = split_to_fit(free, len(x), tokens, self.width, itemsize, is_turing(x.device))
        denoised = super().apply_model(x, t, *args, **conds)
        # Our samplers check their last step themselves. Any other sampler is stopped at its first bad step.
        if STEP_KEY not in options or options[STEP_KEY].index == 0:
            check_finite(denoised, self.get_dtype_inference())
        return denoised


class Step1XConfig(comfy.supported_models.Flux):
    unet_config: dict[str, Any] = {"image_model": "flux", "guidance_embed": False}  # noqa: RUF012
    latent_format: Any

    @classmethod
    def matches(cls, unet_config: dict[str, Any], state_dict: Any = None, *args: Any, **kwargs: Any) -> bool:
        has_connector = any(key.endswith(CONNECTOR_KEY) for key in state_dict or ())
        return has_connector and super().matches(unet_config, state_dict, *args, **kwargs)

    def get_model(self, state_dict: dict[str, Tensor], prefix: str = "", device: Any = None) -> Step1XModel:
        release = detect_release(state_dict, prefix)
        self.unet_config.update(release=release, connector_sizes=ConnectorSizes.of(state_dict, prefix))
        if release and release.built_in:
            self.latent_format = CodecFormat()
        if release and release.head_width != _FLUX_HEAD_WIDTH:
            narrower = _FLUX_HEAD_WIDTH // release.head_width
            self.unet_config["num_heads"] *= narrower
            self.unet_config["axes_dim"] = [axis // narrower for axis in self.unet_config["axes_dim"]]
        if release and release.predicts_change:
            self.unet_config["out_channels"] = release.output_channels
        return Step1XModel(self, device=device)

    def process_unet_state_dict(self, state_dict: dict[str, Tensor]) -> dict[str, Tensor]:
        for marker in (MINIATURE_KEY, SCENES_KEY):
            state_dict.pop(marker, None)
        return super().process_unet_state_dict(state_dict)


def register() -> None:
    """Let stock loaders build our model. Its entry goes first, because Flux's entry also matches Step1X-Edit files."""
    if Step1XConfig not in comfy.supported_models.models:
        comfy.supported_models.models.insert(0, Step1XConfig)


def step1x_model(patcher: comfy.model_patcher.ModelPatcher) -> Step1XModel:
    if not isinstance(patcher.model, Step1XModel):
        raise WrongModelError(Notice("edit.wrong_model", found=type(patcher.model.model_config).__name__))
    return patcher.model


def compute_dtype(patcher: comfy.model_patcher.ModelPatcher) -> torch.dtype:
    """The dtype that the model computes in. Unlike the model, the patcher knows it before the model is loaded."""
    cast: Any = patcher.get_model_object("manual_cast_dtype")
    return cast or patcher.model.get_dtype()
