"""What a server is sent of a photo, and how its reply becomes a result."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from ...engine.imaging.arrays import array_of, bounds_of, by_strips
from ...engine.imaging.files import from_png
from ...engine.imaging.masks.selection import crop_around
from ...engine.imaging.patch import Drawn, Patch
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.photos.reading import read_photo
from ...engine.imaging.sizing import Box
from ..client.exchange import Reply
from ..client.graphs import DRAWN_KEY, Request
from .plan import Plan
from .results import Change, EditResult


@dataclass(frozen=True)
class Sent:
    photo: Photo
    box: Box
    """The part of the photo that the request has."""
    mask: Image.Image | None
    request: Request

    @classmethod
    def of(cls, plan: Plan, photo: Photo, instruction: str, mask: Image.Image | None, with_changed: bool) -> "Sent":
        """With a mask the model sees only a crop, so no more is sent unless something else needs the whole photo."""
        box, part = (0, 0, *photo.size), mask
        needs_all = plan.choosing.uses_judge or plan.options.redraw or photo.is_transparent
        if mask and mask.size == photo.size and not needs_all:
            box = crop_around(bounds_of(np.asarray(mask)), photo.size, plan.options)
            part = mask.crop(box)
        return cls(photo, box, mask, plan.request(photo.cropped(box).view(), instruction, part, with_changed))

    def result(self, reply: Reply, inputs: tuple[Path | None, ...] = ()) -> EditResult:
        edited, changed = read_photo(Path("the server's result"), reply.files["result"]).pixels, None
        if "changed" in reply.files:
            # Preview Image rounds the faintest part of the mask down to 0, although pixels of 16 bits can change there.
            changed = by_strips(
                lambda old, new, level: np.maximum(level, (old != new).any(axis=-1)) / np.float32(255),
                self.request.pixels,
                edited,
                array_of(from_png(reply.files["changed"]))[..., 0],
            )
        cards = tuple(entry for card in reply.outputs.gathered("step1x_cards") for entry in card["entries"])
        patch = replace(Patch.whole(edited, changed), drawn=_drawn_in(reply)).moved_into(self.box)
        change = Change(patch, self.request.instruction, self.request.options, self.mask, changed is not None)
        return EditResult(self.photo, change, cards=cards, latent=reply.files.get("latent"), inputs=inputs)


def _drawn_in(reply: Reply) -> Drawn | None:
    if not (drawn := reply.outputs.gathered(DRAWN_KEY)):
        return None
    pixels = read_photo(Path("the server's picture"), reply.files["drawn"]).pixels
    return Drawn(tuple(drawn[0]["box"]), lambda: pixels[..., :3], pixels[..., 3] < 255)
