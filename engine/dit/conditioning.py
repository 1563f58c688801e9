"""How an encoded text travels through ComfyUI's CONDITIONING to the DiT."""

from dataclasses import dataclass
from typing import Any

import comfy.conds
import torch
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..releases import Release
from .fast_pass import Branch
from .token_layout import token_count

LAYOUT_KEY = "step1x_text"

Conditioning = list[list[Any]]


@dataclass(frozen=True)
class TextLayout:
    """What the DiT needs to know about a prompt, besides the encoder's output. The images of a batch share one."""

    release: Release
    length: int
    positions: Tensor | None
    quoted: Tensor
    quoted_embeddings: Tensor
    is_typed: bool = False
    """Whether the user wrote the text, which a negative prompt often is not."""


@dataclass(frozen=True)
class EncodedText:
    states: Tensor
    """Images x tokens x width, without padding."""
    layout: TextLayout


def to_conditioning(text: EncodedText, reference: Tensor | None) -> Conditioning:
    release, states = text.layout.release, text.states
    if release.pads_text:
        states = torch.nn.functional.pad(states, (0, 0, 0, release.text_rows - states.shape[1]))
    extras: dict[str, Any] = {LAYOUT_KEY: text.layout}
    if reference is not None:
        extras["reference_latents"] = [reference]
    return [[states, extras]]


def is_typed(conditioning: Conditioning) -> bool:
    return any(extras[LAYOUT_KEY].is_typed for _, extras in conditioning if LAYOUT_KEY in extras)


def reference_of(conditioning: Conditioning) -> Tensor | None:
    references = conditioning[0][1].get("reference_latents")
    return references[0] if references else None


def item_of(conditioning: Conditioning, index: int, latents: int) -> Conditioning:
    """The conditioning for one item of a batch that has `latents` items."""

    def own(batch: Tensor) -> Tensor:
        check_counts(latents, len(batch))
        return batch if len(batch) == 1 else batch[index : index + 1]

    return [
        [own(states), extras | {key: [*map(own, extras[key])] for key in extras.keys() & {"reference_latents"}}]
        for states, extras in conditioning
    ]


def extra_tokens(states: Tensor, references: list[Tensor] | None) -> int:
    """How many text and reference tokens a conditioning adds to the target's."""
    return states.shape[1] + sum(token_count(each.shape) for each in references or ())


class Branches(comfy.conds.CONDRegular):
    """Tells the DiT which conditionings ComfyUI has put into one batch."""

    def __init__(self, branches: tuple[Branch, ...], tokens: int) -> None:
        super().__init__(branches)
        self.tokens = tokens

    def process_cond(self, batch_size: int, **kwargs: Any) -> "Branches":
        return self

    def can_concat(self, other: "Branches") -> bool:
        return True

    def concat(self, others: list["Branches"]) -> tuple[Branch, ...]:
        return tuple(branch for cond in (self, *others) for branch in cond.cond)

    def size(self) -> list[int]:
        return [self.tokens]


class TextPositions(comfy.conds.CONDConstant):
    """Kept on the GPU, but compared without it. In a tuple, because ComfyUI would round a bare tensor to 16 bits."""

    def __init__(self, positions: Tensor, device: torch.device) -> None:
        super().__init__((positions.to(device),))
        self.content = positions.numpy().tobytes()

    def process_cond(self, batch_size: int, **kwargs: Any) -> "TextPositions":
        return self

    def can_concat(self, other: "TextPositions") -> bool:
        return self.content == other.content


def move_conds(conds: dict[str, Any], device: torch.device, dtype: torch.dtype) -> None:
    """Move the conditioning to the GPU once. Otherwise ComfyUI copies it in every pass, and waits each time."""

    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return [moved(each) for each in value]
        return value.to(device, dtype) if isinstance(value, Tensor) and value.is_floating_point() else value

    for cond in conds.values():
        cond.cond = moved(cond.cond)


def check_release(made_for: Release, loaded: Release) -> None:
    if made_for != loaded:
        raise Step1XError(Notice("edit.encoded_for_another", made_for=made_for.name, loaded=loaded.name))


def check_counts(latents: int, sources: int) -> None:
    if sources not in (1, latents):
        raise Step1XError(Notice("edit.latents_for_sources", latents=latents, sources=sources))


def model_conds(release: Release, inputs: dict[str, Any]) -> dict[str, Any]:
    """The DiT's keyword arguments for one conditioning, as ComfyUI's batching wants them."""
    layout: TextLayout | None = inputs.get(LAYOUT_KEY)
    states = inputs["cross_attn"]
    if layout is None or states.shape[1] != (release.text_rows if release.pads_text else layout.length):
        raise Step1XError(Notice("edit.foreign_conditioning"))
    check_release(layout.release, release)
    references = inputs.get("reference_latents") or []
    if len(references) > 1:
        raise Step1XError(Notice("edit.several_references", count=len(references)))
    for batch in (states, *references):
        check_counts(len(inputs["noise"]), len(batch))

    conds = {
        "text_length": comfy.conds.CONDRegular(torch.tensor([layout.length], device=inputs["device"])),
        "branches": Branches((Branch(layout.length),), extra_tokens(states, references)),
    }
    if layout.positions is not None:
        conds["text_positions"] = TextPositions(layout.positions, inputs["device"])
        if layout.quoted.any():
            embeddings = torch.zeros(states.shape[1:])
            embeddings[layout.quoted] = layout.quoted_embeddings
            conds["quoted"] = comfy.conds.CONDRegular(layout.quoted[None].float())
            conds["quoted_embeddings"] = comfy.conds.CONDRegular(embeddings[None])
    return conds
