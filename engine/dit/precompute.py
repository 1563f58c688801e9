"""Everything in the DiT that depends only on the text and the time, worked out for a whole schedule at once.

That is the connector and the modulation layers: 3.8 of the 12.4 billion parameters, which then stay off the card.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import torch
from comfy.ldm.flux.layers import timestep_embedding
from torch import Tensor, nn
from torch.nn.functional import silu

MAX_BYTES = 2**29
"""For one conditioning, in the computer's memory. A longer schedule is worked out in parts."""
_CONNECTOR_ROWS = 4096  # at a time, which takes less memory than a step of the DiT
_ONCE_PER_RUN = ("connector.", "text_token_mapping", "txt_in", "time_in.", "vector_in.", "final_layer.adaLN")
_MODULATIONS = ("_mod.lin", "modulation.lin")


def runs_once(module_name: str) -> bool:
    """Whether a layer of the DiT is used here and not at every step."""
    return module_name.startswith(_ONCE_PER_RUN) or any(mark in module_name for mark in _MODULATIONS)


@dataclass(frozen=True)
class TextInputs:
    """The DiT's text inputs for a batch."""

    states: Tensor
    valid: Tensor
    quoted: Tensor | None
    quoted_embeddings: Tensor | None

    def part(self, items: slice | Tensor, rows: slice = slice(None)) -> "TextInputs":
        tensors = (getattr(self, field.name) for field in fields(self))
        return TextInputs(*(tensor if tensor is None else tensor[items][:, rows] for tensor in tensors))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Moment:
    """One conditioning at one time."""

    text: Tensor
    """Batch x rows x width. All padding rows are equal, so only the first is here."""
    modulation: Tensor
    """Batch x vectors x width: every shift, scale and gate, in the order of `modulation_layers`."""


def modulation_layers(dit: Any) -> list[nn.Module]:
    double = [layer.lin for block in dit.double_blocks for layer in (block.img_mod, block.txt_mod)]
    return [*double, *(block.modulation.lin for block in dit.single_blocks), dit.final_layer.adaLN_modulation[1]]


def work_out(dit: Any, inputs: TextInputs, sigmas: Sequence[float]) -> list[Moment]:
    """One moment for each sigma, in the computer's memory. Each modulation layer runs once for them all."""
    (batch, rows, _), device = inputs.states.shape, inputs.states.device
    times = torch.tensor(sigmas, dtype=torch.float32).repeat_interleave(batch).to(device)
    items = torch.arange(batch).repeat(len(sigmas)).to(device)
    texts, pooled = [], []
    for start in range(0, len(times), step := max(1, _CONNECTOR_ROWS // rows)):
        text, vector = dit.connect(inputs.part(items[start : start + step]), times[start : start + step])
        texts.append(dit.txt_in(text).to("cpu"))
        pooled.append(vector)
    condition = dit.time_in(timestep_embedding(times, 256).to(inputs.states.dtype)) + dit.vector_in(torch.cat(pooled))
    condition = silu(condition)
    modulation = torch.cat([layer(condition).to("cpu") for layer in modulation_layers(dit)], dim=1)
    modulation = modulation.unflatten(1, (-1, dit.hidden_size))
    return [Moment(*pair) for pair in zip(torch.cat(texts).split(batch), modulation.split(batch), strict=True)]


class Timeline:
    """The moments of one conditioning during one run. It is made for that run and goes with it."""

    def __init__(self, length: int) -> None:
        self.length = length
        self._states: Tensor | None = None
        self._moments: dict[float, Moment] = {}
        self._looks_ahead = True

    def at(self, dit: Any, inputs: TextInputs, sigma: float, schedule: Sequence[float]) -> Moment:
        inputs = inputs.part(slice(None), slice(self.length + 1))
        if self._states is None or not torch.equal(self._states, inputs.states):
            self._looks_ahead = self._states is None  # else some wrapper changes the text from step to step
            self._states, self._moments = inputs.states.clone(), {}
        if sigma in self._moments:
            return self._moments[sigma]
        if not (self._looks_ahead and sigma in schedule):  # such as a second-order sampler's midpoint
            return work_out(dit, inputs, [sigma])[0]
        batch, rows, _ = inputs.states.shape
        vectors = rows + 12 * len(dit.double_blocks) + 3 * len(dit.single_blocks)
        room = max(1, MAX_BYTES // (batch * vectors * dit.hidden_size * inputs.states.element_size()))
        coming = [sigma, *(later for later in schedule[schedule.index(sigma) + 1 :] if later > 0)][:room]
        self._moments = dict(zip(coming, work_out(dit, inputs, coming), strict=True))
        return self._moments[sigma]
