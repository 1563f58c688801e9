"""Blend a batch of edited images back into their sources. This applies `imaging/restoring/` to ComfyUI's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import comfy.model_management
from torch import Tensor

from ..common.errors import Step1XError
from ..common.notices import Notice, about
from ..common.options import RESTORE, EditOptions
from ..common.recent import Recent, contents_of
from ..imaging.arrays import size_of
from ..imaging.deferred import Deferred
from ..imaging.masks.selection import Selection
from ..imaging.patch import Patch, Patched
from ..imaging.restoring.restore import restore
from ..imaging.tensors import kept_pixels_of, key_for, pixels_of
from .inputs import check_results

_recent: Recent[list[tuple[Patch, float]]] = Recent(2**29, lambda made: sum(each.nbytes for each, _ in made), most=2)


@dataclass(frozen=True)
class Results:
    frames: Sequence[Patched]
    latent: Tensor | None = None
    """What was sampled. Turbo has none, whichever way it took, so that no workflow depends on that way."""
    carried: float = 0.0
    """As `Restored.carried`, for the last image."""
    selections: Sequence[Selection | None] = ()
    """What the model saw of each source, if that was a crop."""

    def faded(self, strength: float) -> "Results":
        return replace(self, frames=[each.faded(strength) for each in self.frames])

    @cached_property
    def images(self) -> Tensor:
        return Deferred(self.frames, (*self._shape, max(each.patch.pixels.shape[-1] for each in self.frames)))

    @cached_property
    def masks(self) -> Tensor:
        return Deferred([each.mask for each in self.frames], self._shape)

    @cached_property
    def layers(self) -> Tensor:
        """RGBA images that give the results when they are laid over the sources."""
        return Deferred([each.layer for each in self.frames], (*self._shape, 4))

    @property
    def _shape(self) -> tuple[int, int]:
        return size_of(self.frames[0].source)[::-1]


def which_image(index: int, count: int) -> Notice | None:
    return Notice("common.image", number=index + 1) if count > 1 else None


def restore_batch(
    sources: Tensor,
    edits: Tensor,
    options: EditOptions,
    instruction: str,
    selections: Sequence[Selection | None] = (),
    may_be_reframed: bool = False,
) -> Results:
    """Restore each edit into its source. A single source serves every edit, and its alpha channel is kept."""
    if len(sources) not in (1, len(edits)):
        raise Step1XError(Notice("edit.edits_for_sources", edits=len(edits), sources=len(sources)))
    check_results(len(edits), (sources.shape[2], sources.shape[1]))
    originals = kept_pixels_of(sources) * (len(edits) // len(sources))

    def at_full_strength() -> list[tuple[Patch, float]]:
        made, whole = [], replace(options, strength=1.0)
        for index, (source, edit) in enumerate(zip(originals, pixels_of(edits), strict=True)):
            comfy.model_management.throw_exception_if_processing_interrupted()
            selection = selections[index % len(sources)] if selections else None
            with about(which_image(index, len(edits))):
                restored = restore(source, edit, whole, instruction, selection, may_be_reframed)
            made.append((restored.patch, restored.carried))
        return made

    masks = (each and (each.box, contents_of(each.weight)) for each in selections)
    key = key_for(sources), key_for(edits), options.up_to(RESTORE), instruction, may_be_reframed, *masks
    made = _recent.get(restore, key, at_full_strength)
    frames = [
        Patched(source, patch, options.fill_transparent, instruction)
        for source, (patch, _) in zip(originals, made, strict=True)
    ]
    return Results(frames, carried=made[-1][1], selections=selections).faded(options.strength)
