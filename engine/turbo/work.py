"""Counts work as the floating-point operations of the real Step1X-Edit, to say how much turbo has saved.

For a test model, each picture is counted as the real model would see it: the release's own size stands for 1024.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ..imaging.sizing import TOKEN_SIDE, Size
from ..releases import V1_1, Release
from ..sampling.presets import Step

_BLOCKS, _WIDTH = 57, 3072
_PROMPT_ROWS = 346  # a short instruction, the image's vision tokens, and one token for all the padding
# tests/engine/test_turbo_work.py compares these three with PyTorch's count on the real shapes.
ENCODER_CALL = 1.0e13
VAE_ENCODE_PER_TOKEN, VAE_DECODE_PER_TOKEN = 1.19e9, 2.56e9


def pass_flops(tokens: float, computed: float = 1.0) -> float:
    """One pass over a target and a reference of `tokens` tokens each, that computes this share of them."""
    rows, keys = _PROMPT_ROWS + 2 * tokens * computed, V1_1.text_rows + 2 * tokens
    return _BLOCKS * rows * (24 * _WIDTH**2 + 4 * keys * _WIDTH)


@dataclass(frozen=True)
class Work:
    release: Release

    def tokens(self, size: Size) -> float:
        return size[0] * size[1] * (V1_1.size / self.release.size / TOKEN_SIDE) ** 2

    def of_edit(self, size: Size, steps: Iterable[Step], cfg: float, encodes: int = 1, decodes: int = 1) -> float:
        """One call of the encoder, `encodes` of the VAE's encoder, these steps, and `decodes` of its decoder."""
        passes = sum(1 + (step.guided and cfg != 1) for step in steps if step.work != "reuse")
        tokens = self.tokens(size)
        coding = tokens * (encodes * VAE_ENCODE_PER_TOKEN + decodes * VAE_DECODE_PER_TOKEN)
        return ENCODER_CALL + passes * pass_flops(tokens) + coding
