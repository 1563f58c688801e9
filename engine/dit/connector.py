"""The connector: it turns the encoder's states into the DiT's text stream and pooled vector, at each noise level.

The attribute names here have to match the keys in the checkpoints.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import comfy.model_detection
import comfy.model_management
import torch
from comfy.ldm.flux.layers import timestep_embedding
from comfy.ldm.modules.attention import optimized_attention_for_device
from torch import Tensor, nn
from torch.nn.functional import silu

_HEAD = 128
_TIME_FEATURES = 256
Layer = Callable[..., Any]
"""Makes a layer from its widths, in the model's dtype and on its device."""


@dataclass(frozen=True)
class ConnectorSizes:
    encoder_width: int
    width: int
    pooled_width: int
    depth: int
    scales_mean: bool = False

    @classmethod
    def of(cls, weights: Mapping[str, Tensor], prefix: str) -> "ConnectorSizes":
        pooled_width, encoder_width = weights[f"{prefix}connector.global_proj_out.weight"].shape
        blocks = f"{prefix}connector.S.individual_token_refiner.blocks.{{}}."
        return cls(
            encoder_width=encoder_width,
            width=weights[f"{prefix}txt_in.weight"].shape[1],
            pooled_width=pooled_width,
            depth=max(1, comfy.model_detection.count_blocks(weights, blocks)),
            scales_mean=f"{prefix}connector.scale_factor" in weights,
        )


class RefinerBlock(nn.Module):
    def __init__(self, width: int, linear: Layer, norm: Layer) -> None:
        super().__init__()
        self.norm1 = norm(width)
        self.self_attn_qkv = linear(width, 3 * width)
        self.self_attn_proj = linear(width, width)
        self.norm2 = norm(width)
        self.mlp = nn.ModuleDict({"fc1": linear(width, 4 * width), "fc2": linear(4 * width, width)})
        self.adaLN_modulation = nn.Sequential(nn.SiLU(), linear(width, 2 * width))

    def forward(self, x: Tensor, condition: Tensor, mask: Tensor) -> Tensor:
        attention_gate, mlp_gate = self.adaLN_modulation(condition)[:, None].chunk(2, dim=-1)
        q, k, v = self.self_attn_qkv(self.norm1(x)).chunk(3, dim=-1)
        attend = optimized_attention_for_device(x.device, mask=True, small_input=True)
        x = x + attention_gate * self.self_attn_proj(attend(q, k, v, x.shape[-1] // _HEAD, mask=mask))
        return x + mlp_gate * self.mlp["fc2"](silu(self.mlp["fc1"](self.norm2(x))))


class Refiner(nn.Module):
    def __init__(self, sizes: ConnectorSizes, linear: Layer, norm: Layer) -> None:
        super().__init__()
        width = sizes.width
        self.input_embedder = linear(sizes.encoder_width, width)
        time_layers = linear(_TIME_FEATURES, width), nn.SiLU(), linear(width, width)
        self.t_embedder = nn.ModuleDict({"mlp": nn.Sequential(*time_layers)})
        self.c_embedder = nn.ModuleDict(
            {"linear_1": linear(sizes.encoder_width, width), "linear_2": linear(width, width)}
        )
        self.individual_token_refiner: Any = nn.Module()
        self.individual_token_refiner.blocks = nn.ModuleList(
            RefinerBlock(width, linear, norm) for _ in range(sizes.depth)
        )

    def forward(self, states: Tensor, valid: Tensor, mean: Tensor, sigma: Tensor) -> Tensor:
        condition = self.t_embedder["mlp"](timestep_embedding(sigma, _TIME_FEATURES).to(states.dtype))
        condition = condition + self.c_embedder["linear_2"](silu(self.c_embedder["linear_1"](mean)))
        # Prompt tokens attend to each other. Padding tokens attend only to the first token.
        allowed = valid[:, None, :, None] & valid[:, None, None, :]
        allowed[..., 0] = True
        mask = torch.zeros_like(allowed, dtype=states.dtype).masked_fill_(~allowed, torch.finfo(states.dtype).min / 4)
        x = self.input_embedder(states)
        for block in self.individual_token_refiner.blocks:
            x = block(x, condition, mask)
        return x


class Connector(nn.Module):
    def __init__(self, sizes: ConnectorSizes, linear: Layer, norm: Layer, device: Any) -> None:
        super().__init__()
        self.S = Refiner(sizes, linear, norm)
        self.global_proj_out = linear(sizes.encoder_width, sizes.pooled_width)
        # Always float32: it lies near -1, where fp8 would change 1 + scale_factor by a third.
        self.scale_factor = nn.Parameter(torch.zeros(1, device=device)) if sizes.scales_mean else None

    def forward(self, states: Tensor, valid: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor]:
        """`valid` marks the rows of `states` that are not padding."""
        weights = valid[..., None].float()
        mean = (states * weights).sum(1) / weights.sum(1)
        pooled = mean
        if self.scale_factor is not None:
            pooled = mean * (1 + comfy.model_management.cast_to(self.scale_factor, mean.dtype, mean.device))
        return self.S(states, valid, mean.to(states.dtype), sigma), self.global_proj_out(pooled.to(states.dtype))
