"""Precompute, for every step of a run at once, the parts of the DiT that depend only on the text and the time.

Those are the connector and the modulation layers. They are 3.8 of the 12.4 billion parameters, and after this they
are not needed on the GPU.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import torch
from comfy.ldm.flux.layers import timestep_embedding
from torch import Tensor
from torch.nn.functional import silu

from .modulation import modulation_layers, vector_count

MAX_BYTES = 2**29
"""The most RAM for one conditioning's precomputed values. A schedule that needs more is precomputed in parts."""
_CONNECTOR_ROWS = 4096  # tokens at a time, so that the connector needs less VRAM than a step of the DiT


@dataclass(frozen=True)
class TextInputs:
    states: Tensor
    valid: Tensor
    quoted: Tensor | None
    quoted_embeddings: Tensor | None

    def part(self, items: slice | Tensor, rows: slice = slice(None)) -> "TextInputs":
        tensors = (getattr(self, field.name) for field in fields(self))
        return TextInputs(*(tensor if tensor is None else tensor[items][:, rows] for tensor in tensors))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Moment:
    """The precomputed values for one conditioning at one noise level."""

    text: Tensor
    """Batch x tokens x width. The padding tokens are identical, so only the first one is here."""
    modulation: Tensor
    """Batch x vectors x width: every shift, scale and gate. `Modulations.of` takes it apart."""


def work_out(dit: Any, inputs: TextInputs, sigmas: Sequence[float]) -> list[Moment]:
    """Precompute a `Moment` for each sigma, in RAM. Each modulation layer runs only once for all of them."""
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
    """One conditioning's precomputed values. They are stored on the conditioning, so are freed when the run ends."""

    def __init__(self, length: int) -> None:
        self.length = length
        self._states: Tensor | None = None
        self._moments: dict[float, Moment] = {}
        self._looks_ahead = True

    def at(
        self, dit: Any, inputs: TextInputs, sigma: float, schedule: Sequence[float], same_text: bool = False
    ) -> Moment:
        """`same_text` promises that the text is as it was in the last call, which saves waiting for a comparison."""
        inputs = inputs.part(slice(None), slice(self.length + 1))
        if self._states is None or not (same_text or torch.equal(self._states, inputs.states)):
            self._looks_ahead = self._states is None  # if a wrapper changes the text, precomputing would be wasted
            self._states, self._moments = inputs.states.clone(), {}
        if sigma in self._moments:
            return self._moments[sigma]
        if not (self._looks_ahead and sigma in schedule):  # such as a second-order sampler's midpoint
            return work_out(dit, inputs, [sigma])[0]
        batch, rows, _ = inputs.states.shape
        vectors = rows + vector_count(dit)
        room = max(1, MAX_BYTES // (batch * vectors * dit.hidden_size * inputs.states.element_size()))
        coming = [sigma, *(later for later in schedule[schedule.index(sigma) + 1 :] if later > 0)][:room]
        self._moments = dict(zip(coming, work_out(dit, inputs, coming), strict=True))
        return self._moments[sigma]
