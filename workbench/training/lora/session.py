"""Takes the training steps, and saves the progress in the work folder."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import comfy.model_management
import comfy.utils
from PIL import Image

from ....engine.common import atomic
from ....engine.common.notices import Notice, Words, note, sentences, warn
from ....engine.imaging.files import encoded
from ...runs.folder import Run
from ...tables.writing import csv_bytes
from . import held_out
from .checkpoints import Checkpoints
from .examples import Example, batches
from .learner import Learner
from .pictures import loss_plot
from .previews import Previews, different_pairs
from .settings import STATE

_TRAINING_SAMPLES, _HELD_OUT_SAMPLES = 3, 2
_HISTORY = "held_out_losses"


@dataclass(frozen=True)
class Split:
    training: Sequence[Example]
    held: Sequence[Example]

    @property
    def measured(self) -> Sequence[Example]:
        return self.held[: held_out.MOST_MEASURED]

    @property
    def training_shown(self) -> list[Example]:
        return different_pairs(self.training[:: max(1, len(self.training) // _TRAINING_SAMPLES)], _TRAINING_SAMPLES)

    @property
    def held_shown(self) -> list[Example]:
        return different_pairs(self.measured, _HELD_OUT_SAMPLES)


@contextmanager
def _unless_in_use() -> Iterator[None]:
    """Only warns if a file is in use, so that a user who has opened the loss plot does not stop the training."""
    try:
        yield
    except atomic.InUseError as error:
        warn(sentences(Notice("training.file_not_updated"), error))


@dataclass
class Session:
    learner: Learner
    previews: Previews
    split: Split
    work: Run
    describe: Callable[[str], dict[str, str]]
    """Gives the metadata for a LoRA file of this name."""
    show: Callable[[Words], None]
    history: dict[int, float] = field(default_factory=dict)

    @property
    def done(self) -> int:
        return len(self.learner.losses)

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(
            self.work.folder / "checkpoints", self.learner.settings.checkpoints_gb, self.learner.lora_bytes
        )

    @property
    def best(self) -> int:
        """The step with the lowest held-out loss, of those whose weights are still there. Without any, the last."""
        there = self.checkpoints.steps() | {self.done}
        return min((step for step in self.history if step in there), key=self.history.__getitem__, default=self.done)

    def tell_outcome(self) -> None:
        if not self.history:
            note(Notice("training.saved_last", step=self.done))
            return
        note(Notice("training.saved_best", step=self.best))
        note(held_out.gain_note(self.history, len(self.split.measured), self.best))
        warn(*self._doubts())

    def _doubts(self) -> Iterator[Notice]:
        """What the held-out losses show so far. A later save may show otherwise."""
        if warning := held_out.warning_about(self.history):
            yield warning
        lowest = held_out.best_step({step: loss for step, loss in self.history.items() if step})
        if self.history[lowest] < self.history[self.best]:
            yield Notice("training.best_is_gone", step=lowest)

    def resume(self) -> None:
        """Measures the base model if that has not been done, and then loads the saved progress, if there is any."""
        state = self.work.folder / STATE
        saved = {int(step): loss for step, loss in self.work.manifest.get(_HISTORY, {}).items() if state.is_file()}
        if not state.is_file():  # an attempt that stopped before its first save may have had other settings
            shutil.rmtree(self.work.folder / "held_out" / "base", ignore_errors=True)
        if self.split.held:
            self.previews.keep_base_edits(self.split.held_shown)
            self.history = saved or {0: self.previews.loss_on(self.split.measured)}
            self.work.note(**{_HISTORY: self.history})
        if state.is_file():
            self.learner.load_state(state)

    def run(self) -> None:
        learner, settings, cache = self.learner, self.learner.settings, self.previews.cache
        saved_at, bar = self.done, comfy.utils.ProgressBar(settings.steps)
        if saved_at and (saved_at == settings.steps or saved_at % settings.save_every == 0):  # it may not have finished
            self._review()
        learner.make_room()
        try:
            for batch in islice(
                batches(self.split.training, settings.batch_size, settings.seed), saved_at, settings.steps
            ):
                learner.step([cache.latents(each)[1] for each in batch], [*map(cache.conditioning, batch)])
                is_last = self.done == settings.steps
                if self.done % settings.save_every == 0 or is_last:
                    saved_at = self._save()
                    self._review()
                    if self.split.held and settings.sample_every and not is_last:
                        self.previews.held_out_sheet(self.split.held_shown)
                        learner.make_room()
                if settings.sample_every and self.done % settings.sample_every == 0 and not is_last:
                    self.previews.training_sheet(self.split.training_shown)
                    learner.make_room()
                bar.update_absolute(self.done)
        except comfy.model_management.InterruptProcessingException:
            if self.done > saved_at:  # safe, because Cancel never interrupts an optimiser update
                self._save()
                self._write_losses()
            raise

    def choose_best(self) -> None:
        """Leaves the learner with the weights of the best step."""
        if self.best != self.done:
            self.learner.go_back_to(self.best, self.checkpoints.file(self.best))

    def samples(self) -> Image.Image:
        """Saves the sheets for the finished LoRA. Returns the one of held-out examples, if there are any."""
        sheet = self.previews.training_sheet(self.split.training_shown)
        return self.previews.held_out_sheet(self.split.held_shown) if self.split.held else sheet

    def save_lora(self, file: Path) -> None:
        losses = {"step1x_held_out_loss": self.learner.lora_step, "step1x_held_out_loss_of_base": 0}
        known = {key: f"{self.history[step]:.6g}" for key, step in losses.items() if step in self.history}
        self.learner.save_lora(file, self.describe(file.name) | known)

    def _save(self) -> int:
        self.learner.save_state(self.work.folder / STATE)
        with _unless_in_use():
            self.save_lora(self.work.folder / "latest.safetensors")
        logging.info("Step1X-Edit: saved step %d", self.done)
        return self.done

    def _review(self) -> None:
        if self.split.held:
            self.history[self.done] = self.previews.loss_on(self.split.measured)
            self.work.note(**{_HISTORY: self.history})
        with _unless_in_use():
            self.checkpoints.add(self.done, self.best if self.history else None, self.save_lora)
        self._write_losses()
        if self.history:
            gain = held_out.gain_note(self.history, len(self.split.measured), self.done)
            self.show(sentences(gain, Notice("training.best_so_far", step=self.best), *self._doubts()))

    def _write_losses(self) -> None:
        losses = self.learner.losses
        files = {
            "loss.png": encoded(loss_plot(losses, self.history), "loss.png"),
            "loss.csv": csv_bytes(["step", "loss"], enumerate(losses, 1)),
        }
        if self.history:
            files["held_out/loss.csv"] = csv_bytes(["step", "loss"], sorted(self.history.items()))
        for name, contents in files.items():
            with _unless_in_use():
                atomic.write_bytes(self.work.folder / name, contents)
