"""Computes each example's encoded instruction and latents once, and caches them on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from ....engine.common import atomic
from ....engine.common.errors import Step1XError, TooLongError
from ....engine.common.notices import Notice
from ....engine.common.options import EditOptions
from ....engine.dit.comfy_model import step1x_model
from ....engine.dit.conditioning import Conditioning, EncodedText, TextLayout, to_conditioning
from ....engine.encoder.quotes import depends_on_apostrophes
from ....engine.imaging.tensors import to_tensor
from ....engine.pipeline.encode import encode_edit
from ....engine.pipeline.latents import check_vae, encode_pictures
from ....engine.releases import Release
from .bases import Parts
from .examples import Example, fault_in, raise_faults
from .settings import TrainSettings


@dataclass(frozen=True)
class Cache:
    folder: Path
    release: Release

    def _text_file(self, example: Example, branch: str) -> Path:
        # A work folder may hold such an instruction as the publisher's rule reads it, letter by letter.
        rule = "-letters" * depends_on_apostrophes(example.instruction)
        return self.folder / f"{example.key}-{branch}{rule}.safetensors"

    def _latent_file(self, example: Example) -> Path:
        return self.folder / f"{example.pair_key}-latents.safetensors"

    def latents(self, example: Example) -> tuple[Tensor, Tensor]:
        """Returns the source's and the target's latents, as the VAE outputs them."""
        source, target = _read(self._latent_file(example))["latents"].float().split(1)
        return source, target

    def conditioning(self, example: Example, branch: str = "positive") -> Conditioning:
        saved = _read(self._text_file(example, branch))
        states = saved["states"].float()
        layout = TextLayout(self.release, states.shape[1], saved.get("positions"), saved["quoted"], saved["embeddings"])
        return to_conditioning(EncodedText(states, layout), self.latents(example)[0])

    def fill(
        self,
        examples: Sequence[Example],
        shown: Sequence[Example],
        parts: Parts,
        settings: TrainSettings,
        texts_folder: Path,
        progress: Callable[[], None],
    ) -> None:
        """Encodes whatever is not cached yet.

        All instructions are encoded before any images, so that a GPU with little VRAM swaps models only once.
        """
        (model, clip, vae), faults = parts, []
        check_vae(vae, step1x_model(model).release)
        for example in examples:
            branches = ("positive", "negative") if example in shown else ("positive",)
            if not all(self._text_file(example, branch).is_file() for branch in branches):
                options = EditOptions(size=settings.size, preamble=settings.preamble)
                source = to_tensor(example.pictures(settings.size)[0])[None]
                try:
                    edit = encode_edit(model, clip, source, example.instruction, options, texts_folder)
                except TooLongError as error:
                    faults.append(fault_in(example.row, error))
                    continue
                for branch in branches:
                    _write_text(self._text_file(example, branch), getattr(edit, branch))
            progress()
        raise_faults(faults)
        for example in examples:
            if not (file := self._latent_file(example)).is_file():
                pictures = torch.stack([to_tensor(picture) for picture in example.pictures(settings.size)])
                _write(file, {"latents": encode_pictures(vae, pictures).half()})
            progress()


def _write_text(file: Path, text: EncodedText) -> None:
    layout = text.layout
    tensors = {"states": text.states.half(), "quoted": layout.quoted, "embeddings": layout.quoted_embeddings}
    _write(file, tensors | ({} if layout.positions is None else {"positions": layout.positions}))


def _write(file: Path, tensors: dict[str, Tensor]) -> None:
    atomic.write_bytes(file, safetensors.torch.save({key: each.cpu().contiguous() for key, each in tensors.items()}))


def _read(file: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(file.read_bytes())
    except (safetensors.SafetensorError, OSError):
        file.unlink(missing_ok=True)
        raise Step1XError(Notice("training.damaged_cache", file=file)) from None
