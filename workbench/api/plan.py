"""How to edit, worked out once from the user's options for any number of images."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from PIL import Image

from ...engine.common.errors import Step1XError
from ...engine.common.options import MASK_OPTIONS, TURBO, EditOptions
from ...engine.imaging.arrays import Array
from ..client.graphs import Choosing, Request
from . import judges
from .models import ServerSetup
from .options import ChoosingOptions, edit_options
from .unused import no_effect


@dataclass(frozen=True)
class Plan:
    options: EditOptions
    choosing: Choosing
    setup: ServerSetup
    """What a private server needs in order to know the judge."""
    judge_model: str | None
    with_latent: bool

    @classmethod
    def of(cls, given: Mapping[str, Any], has_mask: bool, with_latent: bool = False) -> "Plan":
        """Refuses options that cannot go together, and names those that have no effect. The nodes name the rest."""
        options, judging = edit_options(given), ChoosingOptions.of(given)
        how, setup = judges.for_editing(judging)
        if with_latent and (how.rounds or options.speed == TURBO):
            raise Step1XError(
                "--save-latent cannot be used with turbo or --reflect, which have no single latent. Remove it."
            )
        if not (has_mask or options.fill_transparent):
            no_effect(options.given(), MASK_OPTIONS, "without a mask")
        if not how.uses_judge:
            no_effect(judging.given(), ["rubric"], "without --best-of, --think or --reflect")
        if how.tries == 1:
            no_effect(judging.given(), ["passes"], "without --best-of")
        return cls(options, how, setup, judging.judge_model, with_latent)

    def request(self, pixels: Array, instruction: str, mask: Image.Image | None, with_changed: bool = False) -> Request:
        return Request(pixels, instruction, self.options, mask, self.choosing, with_changed, self.with_latent)

    def recorded(self) -> dict[str, Any]:
        """The settings that a run folder, or the record beside a result, stores."""
        return recorded(self.options) | asdict(self.choosing) | {"judge_model": self.judge_model}


def recorded(options: EditOptions) -> dict[str, Any]:
    return {name: getattr(options, name) for name, each in options.options().items() if each.changes_result}
