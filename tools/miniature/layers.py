"""The layers that both test models are made of, before training."""

import comfy.ops
from torch import nn

from step1x_edit.engine.dit.connector import ConnectorSizes
from step1x_edit.engine.dit.transformer import Step1XDiT
from step1x_edit.engine.releases import Release
from step1x_edit.model_loaders.miniature import ENCODER_SIZES


def untrained_model(
    release: Release, width: int, axes: list[int], single_blocks: int, zeroed: tuple[str, ...] = ()
) -> Step1XDiT:
    """`axes` are the rotary widths of one head. `zeroed` names further parts whose matrices start at zero."""
    model = Step1XDiT(
        release,
        ConnectorSizes(ENCODER_SIZES.width, width, pooled_width=width, depth=1),
        operations=comfy.ops.disable_weight_init,
        in_channels=16,
        out_channels=release.output_channels,
        patch_size=2,
        vec_in_dim=width,
        context_in_dim=width,
        hidden_size=width,
        num_heads=width // sum(axes),
        mlp_ratio=4.0,
        depth=1,
        depth_single_blocks=single_blocks,
        axes_dim=axes,
        theta=10000,
        qkv_bias=True,
        guidance_embed=False,
        txt_ids_dims=[],
    )
    for name, parameter in model.named_parameters():
        if parameter.ndim == 1:
            nn.init.constant_(parameter, float(name.endswith("weight")))
        elif "mod" in name or name.startswith(("final_layer", *zeroed)):
            nn.init.zeros_(parameter)
        else:
            nn.init.xavier_uniform_(parameter)
    return model
