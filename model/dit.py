"""The DiT: ComfyUI's Flux, with the connector in front and Step1X-Edit's positions."""

from typing import Any

import torch
from comfy.ldm.flux.model import Flux
from einops import rearrange
from torch import Tensor

from .connector import Connector, ConnectorSizes
from .releases import Release
from .strict import require_all_weights


class Step1XDiT(Flux):
    def __init__(
        self,
        release: Release,
        connector_sizes: ConnectorSizes,
        dtype: torch.dtype | None = None,
        device: Any = None,
        operations: Any = None,
        **flux_config: Any,
    ) -> None:
        super().__init__(dtype=dtype, device=device, operations=operations, **flux_config)
        self.release = release
        self.connector = Connector(connector_sizes, operations, dtype, device)
        if release.positions_text:
            self.text_token_mapping = operations.Linear(
                connector_sizes.encoder_width, connector_sizes.width, dtype=dtype, device=device
            )
        require_all_weights(self, "Step1X-Edit model")

    # The inherited `forward` calls this through ComfyUI's wrappers, which EasyCache and others rely on.
    def _forward(
        self,
        x: Tensor,
        timestep: Tensor,
        context: Tensor,
        y: Tensor | None = None,
        guidance: Tensor | None = None,
        ref_latents: list[Tensor] | None = None,
        control: Any = None,
        transformer_options: dict[str, Any] | None = None,
        **conds: Any,
    ) -> Tensor:
        options = dict(transformer_options or {})
        image, image_ids = self.process_img(x, transformer_options=options)
        targets = image.shape[1]
        if ref_latents:
            reference, reference_ids = self.process_img(ref_latents[0], transformer_options=options)
            image = torch.cat([image, reference], dim=1)
            offset = reference_ids.new_tensor(self.release.reference_offset)
            image_ids = torch.cat([image_ids, reference_ids + offset], dim=1)
            options["reference_image_num_tokens"] = [reference.shape[1]]

        valid = torch.arange(context.shape[1], device=x.device) < conds["text_length"][:, None]
        text, pooled = self.connector(context, valid, timestep)
        if "quoted" in conds:
            text = text + conds["quoted"][..., None] * self.text_token_mapping(conds["quoted_embeddings"])
        text_ids = image_ids.new_zeros(*text.shape[:2], 3)
        if "text_positions" in conds:
            text_ids += conds["text_positions"][0].to(text_ids)

        tokens = self.forward_orig(
            image, image_ids, text, text_ids, timestep, pooled, control=control, transformer_options=options
        )
        height, width = x.shape[-2:]
        patches = tokens[:, :targets]
        velocity = rearrange(patches, "b (h w) (c p q) -> b c (h p) (w q)", h=(height + 1) // 2, p=2, q=2)
        return velocity[..., :height, :width]
