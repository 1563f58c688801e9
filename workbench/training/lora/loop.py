"""A whole training, from examples to a LoRA. It saves its progress in a work folder, from which it can resume."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import comfy.model_management
import comfy.utils
from PIL import Image
from torch import Tensor

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.common.notices import Notice, Words, ignoring, note, sentences, warn
from ....engine.dit.comfy_model import step1x_model
from ...runs.folder import Run, writing_in
from .bases import Parts, identities_of, weights_under
from .cache import Cache
from .description import description, write_workflow
from .examples import Example
from .held_out import hold_out
from .learner import Learner
from .pictures import loss_plot
from .previews import Previews
from .session import Session, Split
from .settings import STATE, TrainSettings

_MAY_CHANGE = ("steps", "save_every", "sample_every", "checkpoints_gb")


@dataclass(frozen=True)
class Trained:
    lora: dict[str, Tensor]
    losses: list[float]
    plot: Image.Image
    samples: Image.Image
    resumed_at: int
    held_out_losses: dict[int, float]
    """By step. Step 0 is the base model's."""


def train(
    parts: Parts,
    examples: Sequence[Example],
    settings: TrainSettings,
    folder: Path,
    output: Path,
    texts_folder: Path,
    show: Callable[[Words], None] = lambda words: None,
) -> Trained:
    """`show` is given the progress, such as the held-out loss at each save. Each text replaces the one before."""
    (model, _, vae), release = parts, step1x_model(parts[0]).release
    # Training patches the blocks itself, and that a test model does not know an instruction is the reason to train it.
    with writing_in(folder), ignoring("edit.plain_pass", "edit.unknown_instruction"):
        cache = Cache(folder / "cache" / _hold_settings(folder, parts, examples, settings), release)
        split, none_held = _split(work := Run(folder), examples, settings.hold_out)
        used, shown = [*split.training, *split.measured], [*split.training_shown, *split.held_shown]
        bar = comfy.utils.ProgressBar(2 * len(used))

        def progress() -> None:
            comfy.model_management.throw_exception_if_processing_interrupted()
            bar.update(1)

        cache.fill(used, shown, parts, settings, texts_folder, progress)
        learner, about = Learner(model, settings), partial(description, release, settings, split.training)
        session = Session(learner, Previews(learner, cache, vae, folder), split, work, about, show)
        if none_held:
            note(none_held)
        if shortage := session.checkpoints.shortage:
            warn(shortage)
        if early := sentences(none_held, shortage):  # the node shows its messages only at the end
            show(early)
        try:
            session.resume()
            if (resumed_at := session.done) > settings.steps:
                raise Step1XError(Notice("training.already_further", steps=resumed_at))
            session.run()
            session.choose_best()
            session.save_lora(output)
            write_workflow(output, about(output.name))
            samples = session.samples()
        finally:
            learner.let_go()
        session.tell_outcome()
        plot = loss_plot(learner.losses, session.history)
        return Trained(learner.lora(), learner.losses, plot, samples, resumed_at, session.history)


def _split(work: Run, examples: Sequence[Example], share: float) -> tuple[Split, Notice | None]:
    """Returns a note too, if nothing is held out although that was asked for."""
    chosen = hold_out(examples, share)
    if not (work.folder / STATE).is_file():
        work.note(held_out=[example.key for example in chosen])
    by_key = {example.key: example for example in examples}
    held = {key: by_key[key] for key in work.manifest.get("held_out", ())}
    split = Split([example for example in examples if example.key not in held], list(held.values()))
    if held or not share:
        return split, None
    return split, Notice("training.begun_without_held_out") if chosen else Notice("training.too_few_to_hold_out")


def _hold_settings(folder: Path, parts: Parts, examples: Sequence[Example], settings: TrainSettings) -> str:
    """Records the settings, and refuses to resume with different ones.

    Returns a hash of everything that the cached encodings depend on.
    """
    model, identities, weights = parts[0], identities_of(parts), weights_under(parts)
    fixed = {name: value for name, value in asdict(settings).items() if name not in _MAY_CHANGE}
    fixed |= identities | {"dataset": f"{len(examples)} examples, {short_hash(*(each.key for each in examples))}"}
    patches = [f"{key} {patch[0]}" for key, own in sorted(model.patches.items()) for patch in own]
    fixed["LoRAs on the model"] = f"{len(patches)} patches, {short_hash(*patches)}" if patches else "none"
    remedy = Notice("training.use_another_name")
    Run(folder).hold_to(fixed | weights, remedy, has_results=(folder / STATE).is_file())
    encoding = (each for name, each in weights.items() if name.startswith(("encoder", "vae")))
    return short_hash(*identities.values(), *encoding, str(settings.size), settings.preamble)
