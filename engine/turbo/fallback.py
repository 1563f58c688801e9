"""Turbo's slower way, for a draft that cannot be trusted: the edit is made again at full size."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import latent_preview
from torch import Tensor

from ..dit.conditioning import Conditioning
from ..imaging.arrays import size_of
from ..pipeline.whole_edit import WholeEdit
from ..sampling.presets import Step
from ..sampling.sample import sample_steps
from ..sampling.schedule import sigmas_for
from .drafting import Draft
from .reading import SMALL_TEXT
from .schedule import fallback_steps
from .work import Work


class _ShortEdit(WholeEdit):
    def sample(
        self,
        positive: Conditioning,
        negative: Conditioning,
        latent: dict[str, Any],
        seed: int,
        warn: Callable[[str], None],
    ) -> Tensor:
        plan = fallback_steps(self.steps)
        sigmas = sigmas_for(latent["samples"], len(plan), self.denoise)
        progress = latent_preview.prepare_callback(self.model, len(plan))
        return sample_steps(self.model, positive, negative, latent, seed, plan, sigmas, self.cfg, progress, warn)


def fallback_for(draft: Draft) -> tuple[WholeEdit, str, float]:
    """Returns the editor, the words for it, and its work. Lettering gets all of exact's steps."""
    editor, work, size = draft.editor, Work(draft.edit.release), size_of(draft.source)
    if draft.reading.doubt == SMALL_TEXT:
        exact = replace(WholeEdit(**vars(editor)), speed="exact")
        return exact, "at speed exact", work.of_edit(size, [Step("full")] * editor.steps, editor.cfg)
    return _ShortEdit(**vars(editor)), "at full size", work.of_edit(size, fallback_steps(editor.steps), editor.cfg)
