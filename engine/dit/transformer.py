"""The DiT: ComfyUI's Flux, with the connector in front and Step1X-Edit's positions."""

from functools import partial
from typing import Any

import comfy.model_management
import torch
from comfy.ldm.flux.model import Flux
from einops import rearrange
from torch import Tensor

from ..common.notices import Notice
from ..releases import Release
from . import plain_pass, proof
from .connector import Connector, ConnectorSizes
from .fast_pass import Branch, plan_pass, run_pass
from .missing_weights import require_all_weights
from .precompute import TextInputs

_CHECKED_SIGMA = 0.75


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
        linear = partial(operations.Linear, dtype=dtype, device=device)
        norm = partial(operations.LayerNorm, eps=1e-6, dtype=dtype, device=device)
        self.connector = Connector(connector_sizes, linear, norm, device)
        if release.positions_text:
            self.text_token_mapping = linear(connector_sizes.encoder_width, connector_sizes.width)
        require_all_weights(self, Notice("edit.the_model"))

    def connect(self, inputs: TextInputs, sigma: Tensor) -> tuple[Tensor, Tensor]:
        """Run the connector. Returns the text stream and the pooled vector that Flux's layers take."""
        text, pooled = self.connector(inputs.states, inputs.valid, sigma)
        if inputs.quoted is not None:
            text = text + inputs.quoted[..., None] * self.text_token_mapping(inputs.quoted_embeddings)
        return text, pooled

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
        if self.release.predicts_change:
            sigma = timestep.view(-1, 1, 1, 1).to(x)
            source = ref_latents[0] if ref_latents and ref_latents[0].shape == x.shape else torch.zeros_like(x)
            x = x - (1 - sigma) * source
        branches = conds.get("branches")
        if branches and not plain_pass.is_patched(self, options) and (objection := self._objection(x, context, conds)):
            plain_pass.report(plain_pass.FAILED_PROOF, options, objection)
            branches = None
        reference = ref_latents[0] if ref_latents else None
        patches = self._patches(x, timestep, context, reference, control, options, conds | {"branches": branches})
        height, width = x.shape[-2:]
        output = rearrange(patches, "b (h w) (c p q) -> b c (h p) (w q)", h=(height + 1) // 2, p=2, q=2)
        output = output[..., :height, :width]
        if self.release.predicts_change:
            content, kept, logit = output.split(x.shape[1], dim=1)
            return (x - logit.sigmoid() * (content + kept * source - source)) / sigma - source
        return output

    def _patches(
        self,
        x: Tensor,
        timestep: Tensor,
        context: Tensor,
        reference: Tensor | None,
        control: Any,
        options: dict[str, Any],
        conds: dict[str, Any],
    ) -> Tensor:
        """Returns the output for the target's tokens. Without branches in `conds`, it takes Flux's plain pass."""
        image, image_ids = self.process_img(x, transformer_options=options)
        targets = image.shape[1]
        if reference is not None:
            index, row, column = self.release.reference_offset
            tokens, reference_ids = self.process_img(
                reference, index, row * self.patch_size, column * self.patch_size, transformer_options=options
            )
            image, image_ids = torch.cat([image, tokens], dim=1), torch.cat([image_ids, reference_ids], dim=1)
            options["reference_image_num_tokens"] = [tokens.shape[1]]

        valid = torch.arange(context.shape[1], device=x.device) < conds["text_length"][:, None]
        inputs = TextInputs(context, valid, conds.get("quoted"), conds.get("quoted_embeddings"))
        text_ids = image_ids.new_zeros(*context.shape[:2], 3)
        if "text_positions" in conds:
            text_ids += conds["text_positions"][0].to(text_ids)

        branches = conds["branches"]
        if branches and (plan := plan_pass(self, branches, inputs, timestep, image.shape[1], options, control)):
            ids = torch.cat([text_ids, image_ids], dim=1)
            return run_pass(self, plan, image, ids, targets, conds["split"], options)
        text, pooled = self.connect(inputs, timestep)
        return self.forward_orig(
            image, image_ids, text, text_ids, timestep, pooled, control=control, transformer_options=options
        )[:, :targets]

    @torch.compiler.disable
    def _objection(self, x: Tensor, context: Tensor, conds: dict[str, Any]) -> Notice | None:
        """The check runs on the batch's first text, with none of the run's options or stored values."""

        def run(latent: Tensor, reference: Tensor, is_fast: bool) -> Tensor:
            own = {name: each[:1] if isinstance(each, Tensor) else each for name, each in conds.items()}
            own["branches"] = [Branch(conds["branches"][0].timeline.length)] if is_fast else None
            sigma = torch.tensor([_CHECKED_SIGMA], device=x.device)
            return self._patches(latent, sigma, context[:1], reference, None, {}, own)

        return None if comfy.model_management.in_training else proof.objection(self, x, run)
