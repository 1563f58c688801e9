"""Our pass against diffusers' Flux transformer, on which the publisher's fork is built.

On a CPU, matrix products and attention take nearly all of the time, so the two differ by less than the noise between
rounds. Fused kernels, int8 and not waiting for the GPU can show only on a GPU.
"""

from typing import Any

import torch

from . import synthetic
from .exact import ShortDiT
from .timing import Parts, compare, seconds_between, weighted


def peer_speedup(size: int, rounds: int) -> dict[str, Any]:
    """Both have the real widths and the same type. The peer gets the publisher's 640 text tokens, and no connector."""
    from diffusers import FluxTransformer2DModel

    ours = ShortDiT(size)
    with torch.device("meta"):
        peer: Any = FluxTransformer2DModel(num_layers=1, num_single_layers=2)
    shapes = {key: tuple(tensor.shape) for key, tensor in peer.state_dict().items()}
    peer.load_state_dict({key: t.to(**ours.place) for key, t in synthetic.weights(shapes).items()}, assign=True)
    side = size // 16
    grid = torch.cartesian_prod(torch.arange(2), torch.arange(side), torch.arange(side))  # target and reference
    inputs = {
        "hidden_states": torch.randn(1, len(grid), peer.config.in_channels),
        "encoder_hidden_states": torch.randn(1, synthetic.TEXT_ROWS, peer.config.joint_attention_dim),
        "pooled_projections": torch.randn(1, peer.config.pooled_projection_dim),
        "timestep": torch.tensor([0.5]),
        "img_ids": grid,
        "txt_ids": torch.zeros(synthetic.TEXT_ROWS, 3),
    }
    inputs = {name: tensor.to(**ours.place) for name, tensor in inputs.items()}
    markers = [*peer.transformer_blocks, *peer.single_transformer_blocks]

    def theirs() -> Parts:
        # Before the blocks; the double block; a single block; the last one, with what follows it.
        counts = [1, synthetic.DOUBLE_BLOCKS, synthetic.SINGLE_BLOCKS - 1, 1]
        return weighted(seconds_between(markers, lambda: peer(**inputs)), counts)

    return compare(theirs, ours.our_pass, rounds) | {"dtype": str(ours.place["dtype"])}
