"""The DiT's usual forward pass. It returns what Flux's own would, and leaves out the work that cannot matter.

- The connector and the modulation layers come from the run's `Timeline`.
- Of some 300 padding rows, which stay equal to each other, one is computed.
- The last block's output is computed for the target alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import comfy.model_management
import torch
from comfy.ldm.flux.layers import DoubleStreamBlock, SingleStreamBlock
from torch import Tensor, nn

from .blocks import Attention, run_blocks
from .memory import Split
from .region import REGION_KEY, Region, Store, cells_to_store, key_sources, tokens_of
from .timeline import Moment, TextInputs, Timeline


class Branch:
    """What is kept about one conditioning while one run lasts."""

    def __init__(self, length: int) -> None:
        self.timeline = Timeline(length)
        self.stores: list[Store] = []


@dataclass(frozen=True)
class Pass:
    """A pass's inputs, cut down to the rows that are computed."""

    text: Tensor
    modulation: Tensor
    rows: Tensor
    """The computed rows' positions in the whole sequence."""
    key_sources: Tensor | None
    live: Tensor | None = None
    """The computed picture tokens, if not all."""
    stores: Sequence[Store] = ()
    rows_to_store: Tensor | None = None


def is_patched(dit: Any, options: dict[str, Any]) -> bool:
    """Whether another pack has changed the blocks or their attention, in a way that only Flux's forward applies."""
    if any(options.get("patches", {}).values()) or any(options.get("patches_replace", {}).values()):
        return True
    if "optimized_attention_override" in options or "forward_orig" in vars(dit):
        return True
    blocks: list[nn.Module] = [*dit.double_blocks, *dit.single_blocks]
    foreign = any(type(block) not in (DoubleStreamBlock, SingleStreamBlock) for block in blocks)
    return foreign or any(
        "forward" in vars(block) or block._forward_hooks or block._forward_pre_hooks
        for block in (*blocks, dit.final_layer)
    )


@torch.compiler.disable
def plan_pass(
    dit: Any, branches: Sequence[Branch], inputs: TextInputs, sigma: Tensor, pictures: int, options: dict[str, Any]
) -> Pass | None:
    """None if this pass has to be a plain one. `pictures` counts target and reference tokens."""
    times = sigma.tolist()
    if is_patched(dit, options) or comfy.model_management.in_training or len(set(times)) > 1:
        return None
    each, remainder = divmod(len(times), len(branches))
    if remainder:  # a wrapper has changed the batch
        return None
    schedule = options["sample_sigmas"].tolist() if "sample_sigmas" in options else []
    moments = [
        branch.timeline.at(dit, inputs.part(slice(i * each, (i + 1) * each)), times[0], schedule)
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
    count = max(moment.text.shape[1] for moment in moments)
    # A shorter text is filled up with its own padding row.
    text = torch.cat([moment.text[:, torch.arange(count).clamp(max=moment.text.shape[1] - 1)] for moment in moments])
    modulation = torch.cat([moment.modulation for moment in moments])
    tokens = sources = torch.arange(pictures)
    live = rows_to_store = None
    stores: list[Store] = []
    # A conditioning that starts part way through a run has nothing stored yet.
    if region is not None and (not region.partial or _have_stored_alike(branches)):
        region.honoured = True
        if region.partial:
            tokens, sources = tokens_of(region.cells), key_sources(region.cells, branches[0].stores[0].cells)
            live = tokens.to(device)
        else:
            cells = cells_to_store(region.cells)
            rows_to_store = (count + tokens_of(cells)).to(device)
            for branch, moment in zip(branches, moments, strict=True):
                branch.stores = [Store(cells) for _ in range(len(moment.text))]
        stores = [store for branch in branches for store in branch.stores]
    rows = torch.cat([torch.arange(count), text_rows + tokens])
    sources = torch.cat([torch.arange(text_rows).clamp(max=count - 1), count + sources])
    copies = None if live is None and count == text_rows else sources.to(device)
    return Pass(text.to(device), modulation.to(device), rows.to(device), copies, live, stores, rows_to_store)


def _have_stored_alike(branches: Sequence[Branch]) -> bool:
    return all(
        branch.stores and torch.equal(branch.stores[0].cells, branches[0].stores[0].cells) for branch in branches
    )


def run_pass(
    dit: Any, plan: Pass, image: Tensor, ids: Tensor, targets: int, split: Split, options: dict[str, Any]
) -> Tensor:
    """The target's tokens. In a partial pass, those that are not live come back as zero."""
    if plan.live is not None:
        image = image[:, plan.live]
    computed = targets if plan.live is None else len(plan.live) // 2
    outputs = []
    for start in range(0, len(image), split.items):
        items = slice(start, start + split.items)
        rotation = dit.pe_embedder(ids[items])
        attend = Attention(
            rotation[:, :, plan.rows],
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
