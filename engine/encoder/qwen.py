"""ComfyUI's Qwen2.5-VL, with its sizes read from the checkpoint. ComfyUI's own class is fixed at the 7B sizes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import comfy.model_detection
import comfy.sd1_clip
import torch
from comfy.text_encoders import llama, qwen_vl
from torch import Tensor, nn

from ..common.notices import Notice
from ..dit.missing_weights import require_all_weights
from ..memory.mapped_weights import in_own_dtypes, is_ours_to_map
from .prompt import END_OF_TEXT

_TEXT_HEAD, _VISION_HEAD = 128, 80


@dataclass(frozen=True)
class QwenSizes:
    width: int
    mlp: int
    layers: int
    key_width: int
    vision_width: int
    vision_mlp: int
    vision_layers: int
    vocabulary: int = 152064

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> "QwenSizes":
        return cls(
            width=len(weights["model.norm.weight"]),
            mlp=len(weights["model.layers.0.mlp.up_proj.weight"]),
            layers=comfy.model_detection.count_blocks(weights, "model.layers.{}."),
            key_width=len(weights["model.layers.0.self_attn.k_proj.bias"]),
            vision_width=len(weights["visual.merger.ln_q.weight"]),
            vision_mlp=len(weights["visual.blocks.0.mlp.up_proj.weight"]),
            vision_layers=comfy.model_detection.count_blocks(weights, "visual.blocks.{}."),
            vocabulary=len(weights["model.embed_tokens.weight"]),
        )


class SizedQwen(llama.Qwen25_7BVLI):
    def __init__(self, config: dict[str, Any], dtype: torch.dtype | None, device: Any, operations: Any) -> None:
        nn.Module.__init__(self)  # the parent's constructor would build the 7B vision tower
        sizes: QwenSizes = config["sizes"]
        text = llama.Qwen25_7BVLI_Config(
            vocab_size=sizes.vocabulary,
            hidden_size=sizes.width,
            intermediate_size=sizes.mlp,
            num_hidden_layers=sizes.layers,
            num_attention_heads=sizes.width // _TEXT_HEAD,
            num_key_value_heads=sizes.key_width // _TEXT_HEAD,
        )
        self.dtype = dtype
        self.num_layers = sizes.layers
        self.model = llama.Llama2_(text, device=device, dtype=dtype, ops=operations)
        self.visual = qwen_vl.Qwen2VLVisionTransformer(
            hidden_size=sizes.vision_width,
            output_hidden_size=sizes.width,
            intermediate_size=sizes.vision_mlp,
            num_heads=sizes.vision_width // _VISION_HEAD,
            num_layers=sizes.vision_layers,
            device=device,
            dtype=dtype,
            ops=operations,
        )
        require_all_weights(self, Notice("models.encoder"))


class SizedQwenClip(comfy.sd1_clip.SDClipModel):
    """Replaces the text model inside Qwen-Image's CLIP class, so that our CLIP also works with stock nodes."""

    def __init__(self, device: Any, dtype: torch.dtype | None, model_options: dict[str, Any]) -> None:
        super().__init__(
            device=device,
            dtype=dtype,
            model_options=model_options,
            model_class=SizedQwen,
            textmodel_json_config={"sizes": model_options["step1x_sizes"]},
            special_tokens={"pad": END_OF_TEXT},
            layer_norm_hidden_state=False,
            enable_attention_masks=True,
            return_attention_masks=True,
        )

    def load_sd(self, sd: dict[str, Tensor]) -> Any:
        if not is_ours_to_map():
            return super().load_sd(sd)
        return self.transformer.load_state_dict(in_own_dtypes(self.transformer, sd), strict=False, assign=True)
