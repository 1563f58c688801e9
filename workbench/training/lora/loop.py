"""The training loop. It saves its progress in a work folder, from which it can resume."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.utils
from PIL import Image
from torch import Tensor

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.dit.comfy_model import step1x_model
from ....engine.encoder.read_prompts import qwen_of
from ....engine.imaging.files import encoded
from ....engine.imaging.tensors import to_picture
from ....engine.pipeline.latents import decode_pictures
from ....engine.sampling.sample import sample
from ...runs.folder import Run, writing_in
from ...tables.writing import csv_bytes
from .cache import Cache
from .examples import Example, batches
from .learner import Learner
from .pictures import loss_plot, sample_sheet
from .settings import STATE, TrainSettings

_MAY_CHANGE = ("steps", "save_every", "sample_every")
_SAMPLES = 3
Parts = tuple[comfy.model_patcher.ModelPatcher, comfy.sd.CLIP, comfy.sd.VAE]


@dataclass(frozen=True)
class Trained:
    lora: dict[str, Tensor]
    losses: list[float]
    plot: Image.Image
    samples: Image.Image
    warnings: list[str]
    resumed_at: int


def train(
    parts: Parts, examples: Sequence[Example], settings: TrainSettings, folder: Path, output: Path, texts_folder: Path
) -> Trained:
    model, _, vae = parts
    with writing_in(folder):
        cache = Cache(folder / "cache" / _hold_settings(folder, parts, examples, settings), step1x_model(model).release)
        shown = list(
            {example.pair_key: example for example in examples[:: max(1, len(examples) // _SAMPLES)]}.values()
        )[:_SAMPLES]
        bar = comfy.utils.ProgressBar(2 * len(examples))

        def progress() -> None:
            comfy.model_management.throw_exception_if_processing_interrupted()
            bar.update(1)

        warnings = cache.fill(examples, shown, parts, settings, texts_folder, progress)
        learner = Learner(model, settings)
        if (folder / STATE).is_file():
            learner.load_state(folder / STATE)
        if (resumed_at := len(learner.losses)) > settings.steps:
            raise Step1XError(f"This training has already done {resumed_at} steps. Raise steps, or use another name.")
        session = _Session(learner, cache, vae, shown, folder)
        try:
            session.run(examples)
            learner.save_lora(output)
            samples = session.samples()
        finally:
            learner.let_go()
        return Trained(learner.lora(), learner.losses, loss_plot(learner.losses), samples, warnings, resumed_at)


def _hold_settings(folder: Path, parts: Parts, examples: Sequence[Example], settings: TrainSettings) -> str:
    """Records the settings, and refuses to resume with different ones.

    Returns a hash of everything that the cached encodings depend on.
    """
    model, clip, vae = parts
    dit = model.model.diffusion_model
    telling = {"model": dit.final_layer.linear.bias, "encoder": qwen_of(clip).model.norm.weight}
    telling["vae"] = min(vae.first_stage_model.state_dict().items())[1]
    # Each model is identified by one small tensor, which does not depend on its file name or precision.
    identities = {
        name: short_hash(t.detach().cpu().bfloat16().float().numpy().tobytes()) for name, t in telling.items()
    }
    fixed = {name: value for name, value in asdict(settings).items() if name not in _MAY_CHANGE}
    fixed |= identities | {"dataset": f"{len(examples)} examples, {short_hash(*(each.key for each in examples))}"}
    patches = [f"{key} {patch[0]}" for key, own in sorted(model.patches.items()) for patch in own]
    fixed["LoRAs on the model"] = f"{len(patches)} patches, {short_hash(*patches)}" if patches else "none"
    Run(folder).hold_to(fixed, "train under another name", has_results=(folder / STATE).is_file())
    return short_hash(*identities.values(), str(settings.size), settings.preamble)


@contextmanager
def _unless_in_use() -> Iterator[None]:
    """Only warns if a file is in use, so that a user who has opened the loss plot does not stop the training."""
    try:
        yield
    except atomic.InUseError as error:
        logging.warning("Step1X-Edit: one file was not updated, but training continues. %s", error)


@dataclass(frozen=True)
class _Session:
    learner: Learner
    cache: Cache
    vae: comfy.sd.VAE
    shown: Sequence[Example]
    folder: Path

    def run(self, examples: Sequence[Example]) -> None:
        learner, settings = self.learner, self.learner.settings
        saved_at, bar = len(learner.losses), comfy.utils.ProgressBar(settings.steps)
        learner.make_room()
        try:
            for batch in islice(batches(examples, settings.batch_size, settings.seed), saved_at, settings.steps):
                learner.step([self.cache.latents(each)[1] for each in batch], [*map(self.cache.conditioning, batch)])
                done = len(learner.losses)
                if done % settings.save_every == 0 or done == settings.steps:
                    saved_at = self._save()
                if settings.sample_every and done % settings.sample_every == 0 and done < settings.steps:
                    self.samples()
                    learner.make_room()
                bar.update_absolute(done)
        except comfy.model_management.InterruptProcessingException:
            if len(learner.losses) > saved_at:  # safe, because Cancel never interrupts an optimiser update
                self._save()
            raise

    def _save(self) -> int:
        losses = self.learner.losses
        self.learner.save_state(self.folder / STATE)
        with _unless_in_use():
            self.learner.save_lora(self.folder / "latest.safetensors")
        with _unless_in_use():
            atomic.write_bytes(self.folder / "loss.png", encoded(loss_plot(losses), "loss.png"))
        with _unless_in_use():
            atomic.write_bytes(self.folder / "loss.csv", csv_bytes(["step", "loss"], enumerate(losses, 1)))
        logging.info("Step1X-Edit: saved step %d", len(losses))
        return len(losses)

    def samples(self) -> Image.Image:
        """Edits a few of the training triplets with the release's default settings, and saves them as one sheet."""
        release, rows, done = self.cache.release, [], len(self.learner.losses)
        latents = []
        for example in self.shown:
            positive, negative = (self.cache.conditioning(example, branch) for branch in ("positive", "negative"))
            start = {"samples": self.cache.latents(example)[0]}
            latents.append(
                sample(self.learner.model, positive, negative, start, 0, release.steps, release.cfg)["samples"]
            )
        for example, latent in zip(self.shown, latents, strict=True):
            rows.append(
                [*example.pictures(self.learner.settings.size), to_picture(decode_pictures(self.vae, latent)[0])]
            )
        sheet, name = sample_sheet(rows, ["Source", "Target", f"After {done} steps"]), f"{done:07}.jpg"
        atomic.write_bytes(self.folder / "samples" / name, encoded(sheet, name))
        return sheet
