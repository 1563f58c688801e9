"""Token sampling for local judges."""

from typing import Any

import torch
from torch import Tensor

from .judge import Check, Sampling, never_cancel


class TokenChooser:
    """Has its own random generator, so a judge neither depends on nor changes the image sampler's random state."""

    def __init__(self, sampling: Sampling, check: Check = never_cancel) -> None:
        from transformers import LogitsProcessorList, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

        self._check = check
        self._generator = torch.Generator().manual_seed(sampling.seed) if sampling.temperature else None
        self._warpers: Any = LogitsProcessorList()
        if sampling.temperature:
            self._warpers.append(TemperatureLogitsWarper(float(sampling.temperature)))
            self._warpers.append(TopKLogitsWarper(sampling.top_k or 50))  # transformers' own default
            self._warpers.append(TopPLogitsWarper(sampling.top_p or 1.0))

    def __call__(self, logits: Tensor) -> int:
        self._check()
        if self._generator is None:
            return int(logits.argmax())
        scores = self._warpers(None, logits.float().cpu()[None])
        return int(torch.multinomial(scores.softmax(-1), 1, generator=self._generator))


def likeliest(logits: Tensor, count: int = 20) -> list[tuple[int, float]]:
    top = logits.float().softmax(-1).topk(count)
    return list(zip(top.indices.tolist(), top.values.tolist(), strict=True))
