"""The modulation vectors: the shifts, scales and gates through which the time and the text steer each block.

They are precomputed into one tensor, batch x vectors x width. Only this module knows their order in it.
"""

from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn


@dataclass(frozen=True)
class Modulation:
    """For one norm and the layers after it. Each vector is batch x 1 x width."""

    shift: Tensor
    scale: Tensor
    gate: Tensor
    """Multiplies those layers' output before it is added to the stream."""


@dataclass(frozen=True)
class StreamModulation:
    """For the image stream or the text stream of one double block."""

    attention: Modulation
    mlp: Modulation


@dataclass(frozen=True)
class Modulations:
    image: list[StreamModulation]
    """One for each double block, as is `text`."""
    text: list[StreamModulation]
    single: list[Modulation]
    final_shift: Tensor
    final_scale: Tensor

    @classmethod
    def of(cls, dit: Any, vectors: Tensor) -> "Modulations":
        """`vectors` holds the outputs of `modulation_layers`, joined in that order."""
        *in_blocks, final_shift, final_scale = vectors.split(1, dim=1)
        each = [Modulation(*in_blocks[start : start + 3]) for start in range(0, len(in_blocks), 3)]
        in_doubles = 4 * len(dit.double_blocks)
        streams = [StreamModulation(each[start], each[start + 1]) for start in range(0, in_doubles, 2)]
        return cls(streams[0::2], streams[1::2], each[in_doubles:], final_shift, final_scale)


def modulation_layers(dit: Any) -> list[nn.Module]:
    double = [layer.lin for block in dit.double_blocks for layer in (block.img_mod, block.txt_mod)]
    return [*double, *(block.modulation.lin for block in dit.single_blocks), dit.final_layer.adaLN_modulation[1]]


def vector_count(dit: Any) -> int:
    layers: list[Any] = modulation_layers(dit)
    return int(sum(layer.out_features for layer in layers) // dit.hidden_size)
