"""The DiT's usual forward pass. It gives the same result as Flux's own, with less work:

- The outputs of the connector and of the modulation layers are precomputed for the whole run (`precompute.py`).
- The prompt's 300 or so padding tokens are identical, so only one is computed.
- The last block skips the text's and the reference image's tokens.

With a speed preset, it can also compute only the edited region (`region.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import comfy.model_management
import torch
from torch import Tensor

from ..memory.activations import Split
from ..memory.transfers import upload
from . import plain_pass
from .attention import Attention
from .blocks import run_blocks
from .precompute import Moment, TextInputs, Timeline
from .region import REGION_KEY, Region, Store, cells_to_store, key_sources, tokens_of
from .step import STEP_KEY, StepInfo
from .token_layout import IMAGES_IN_AN_EDIT


class Branch:
    """The precomputed values and stored keys of one conditioning, positive or negative. They last for one run."""

    def __init__(self, length: int) -> None:
        self.timeline = Timeline(length)
        self.stores: list[Store] = []


@dataclass(frozen=True)
class Pass:
    """The inputs of one pass, cut down to the tokens that it computes. `Attention` explains the rest."""

    text: Tensor
    modulation: Tensor
    rows: Tensor
    """The computed tokens' places in the whole sequence."""
    key_sources: Tensor | None
    live: Tensor | None = None
    """The image tokens that are computed. None means all of them."""
    stores: Sequence[Store] = ()
    rows_to_store: Tensor | None = None


@torch.compiler.disable
def plan_pass(
    dit: Any,
    branches: Sequence[Branch],
    inputs: TextInputs,
    sigma: Tensor,
    pictures: int,
    options: dict[str, Any],
    control: Any = None,
) -> Pass | None:
    """Returns None if Flux's plain pass has to run. `pictures` is the number of target and reference tokens."""
    if comfy.model_management.in_training:
        return None
    if control is not None or plain_pass.is_patched(dit, options):
        plain_pass.report(plain_pass.PATCHED if control is None else plain_pass.CONTROLNET, options)
        return None
    step: StepInfo | None = options.get(STEP_KEY)
    if step is not None and step.times is not None:
        times, schedule, same_text = [step.times[step.index]], step.times, True
    else:  # a stock sampler or a wrapper is in use, so the time is read back from the GPU
        times, same_text = sigma.tolist(), False
        schedule = options["sample_sigmas"].tolist() if "sample_sigmas" in options else []
    each, remainder = divmod(len(sigma), len(branches))
    if remainder or len(set(times)) > 1:
        plain_pass.report(plain_pass.MIXED_BATCH, options)
        return None
    moments = [
        branch.timeline.at(dit, inputs.part(slice(i * each, (i + 1) * each)), times[0], schedule, same_text)
        for i, branch in enumerate(branches)
    ]
    return lay_out(moments, branches, inputs.states.shape[1], pictures, options.get(REGION_KEY), sigma.device)


def lay_out(
    moments: Sequence[Moment],
    branches: Sequence[Branch],
    text_rows: int,
    pictures: int,
    region: Region | None,
    device: torch.device,
) -> Pass:
    """Choose the tokens to compute, and move the precomputed values to the GPU."""
    count = max(moment.text.shape[1] for moment in moments)
    # A shorter prompt in the batch is filled up with copies of its own padding token.
    text = torch.cat([moment.text[:, torch.arange(count).clamp(max=moment.text.shape[1] - 1)] for moment in moments])
    modulation = torch.cat([moment.modulation for moment in moments])
    tokens = sources = torch.arange(pictures)
    live = rows_to_store = None
    stores: list[Store] = []
    # Nothing is stored if a wrapper forced the last full pass to be a plain one. Then everything is computed.
    if region is not None and (not region.partial or _have_stored_alike(branches)):
        if region.partial:
            tokens, sources = tokens_of(region.cells), key_sources(region.cells, branches[0].stores[0].cells)
            live = upload(tokens, device)
        else:
            cells = cells_to_store(region.cells)
            rows_to_store = upload(count + tokens_of(cells), device)
            for branch, moment in zip(branches, moments, strict=True):
                branch.stores = [Store(cells) for _ in range(len(moment.text))]
        stores = [store for branch in branches for store in branch.stores]
    # The images start after `text_rows` rows in the whole sequence, but after `count` among the computed rows.
    rows = torch.cat([torch.arange(count), text_rows + tokens])
    sources = torch.cat([torch.arange(text_rows).clamp(max=count - 1), count + sources])
    copies = None if live is None and count == text_rows else upload(sources, device)
    text, modulation, rows = (upload(each, device) for each in (text, modulation, rows))
    return Pass(text, modulation, rows, copies, live, stores, rows_to_store)


def _have_stored_alike(branches: Sequence[Branch]) -> bool:
    return all(
        branch.stores and torch.equal(branch.stores[0].cells, branches[0].stores[0].cells) for branch in branches
    )


def run_pass(
    dit: Any, plan: Pass, image: Tensor, ids: Tensor, targets: int, split: Split, options: dict[str, Any]
) -> Tensor:
    """Returns the target's tokens. If only a region is computed, the tokens outside it are zero."""
    if plan.live is not None:
        image = image[:, plan.live]
    computed = targets if plan.live is None else len(plan.live) // IMAGES_IN_AN_EDIT
    rotation = dit.pe_embedder(ids[:1]).transpose(1, 2)  # the items of a batch share their positions
    computed_rotation, outputs = rotation[:, plan.rows], []
    for start in range(0, len(image), split.items):
        items = slice(start, start + split.items)
        attend = Attention(
            computed_rotation,
            rotation,
            plan.key_sources,
            options,
            split.pieces,
            plan.stores[items],
            plan.rows_to_store,
        )
        outputs.append(run_blocks(dit, plan.text[items], image[items], plan.modulation[items], attend, computed))
    output = torch.cat(outputs)
    if plan.live is None:
        return output
    return output.new_zeros(len(output), targets, output.shape[-1]).index_copy_(1, plan.live[:computed], output)
