"""Shows what the LoRA does so far: sample edits, and the loss on examples that it is not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import comfy.sd
from PIL import Image

from ....engine.common import atomic
from ....engine.common.options import DEFAULTS
from ....engine.imaging.files import encoded
from ....engine.imaging.photos.reading import read_photo
from ....engine.imaging.tensors import to_picture
from ....engine.pipeline.latents import decode_pictures
from ....engine.sampling.sample import sample
from ...runs.names import seed_for
from .cache import Cache
from .examples import Example
from .learner import Learner
from .objective import fixed_loss
from .pictures import sample_sheet


def different_pairs(examples: Sequence[Example], count: int) -> list[Example]:
    return list({example.pair_key: example for example in examples}.values())[:count]


@dataclass(frozen=True)
class Previews:
    learner: Learner
    cache: Cache
    vae: comfy.sd.VAE
    folder: Path

    def loss_on(self, examples: Sequence[Example]) -> float:
        self.learner.make_room()
        model, cache = self.learner.model, self.cache
        losses = [fixed_loss(model, cache.latents(e)[1], cache.conditioning(e), seed_for(e.key, 0)) for e in examples]
        return sum(losses) / len(losses)

    def keep_base_edits(self, examples: Sequence[Example]) -> None:
        """Call this before the learner has any training, while it still edits as the base model does."""
        missing = [example for example in examples if not self._base_file(example).is_file()]
        for example, edit in zip(missing, self._edits(missing), strict=True):
            _write(self._base_file(example), edit)

    def training_sheet(self, examples: Sequence[Example]) -> Image.Image:
        rows = [[*self._pair(each), edit] for each, edit in zip(examples, self._edits(examples), strict=True)]
        return self._sheet("samples", rows, ["Source", "Target", f"After {self.learner.lora_step} steps"])

    def held_out_sheet(self, examples: Sequence[Example]) -> Image.Image:
        rows = []
        for example, edit in zip(examples, self._edits(examples), strict=True):
            source, target = self._pair(example)
            rows.append([source, read_photo(self._base_file(example)).seen(), edit, target])
        titles = ["Source (held out)", "Base model", f"LoRA after {self.learner.lora_step} steps", "Target"]
        return self._sheet("held_out", rows, titles)

    def _base_file(self, example: Example) -> Path:
        return self.folder / "held_out" / "base" / f"{example.key}.png"

    def _pair(self, example: Example) -> list[Image.Image]:
        return example.pictures(self.learner.settings.size)

    def _edits(self, examples: Sequence[Example]) -> list[Image.Image]:
        """Uses the release's default settings, and the same seed each time."""
        options, latents = DEFAULTS.for_release(self.cache.release), []
        for example in examples:
            positive, negative = (self.cache.conditioning(example, branch) for branch in ("positive", "negative"))
            start = {"samples": self.cache.latents(example)[0]}
            latents.append(sample(self.learner.model, positive, negative, start, options))
        return [to_picture(decode_pictures(self.vae, latent["samples"])[0]) for latent in latents]

    def _sheet(self, kind: str, rows: list[list[Image.Image]], titles: list[str]) -> Image.Image:
        _write(self.folder / kind / f"{self.learner.lora_step:07}.jpg", sheet := sample_sheet(rows, titles))
        return sheet


def _write(file: Path, picture: Image.Image) -> None:
    atomic.write_bytes(file, encoded(picture, file.name))
