"""A whole training, from examples to a LoRA. It saves its progress in a work folder, from which it can resume."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import comfy.model_management
import comfy.utils
from PIL import Image
from torch import Tensor

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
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
    warnings: list[str]
    resumed_at: int
    notes: list[str] = field(default_factory=list)
    held_out_losses: dict[int, float] = field(default_factory=dict)
    """By step. Step 0 is the base model's."""


def train(
    parts: Parts,
    examples: Sequence[Example],
    settings: TrainSettings,
    folder: Path,
    output: Path,
    texts_folder: Path,
    tell: Callable[[str], None] = lambda text: None,
) -> Trained:
    """`tell` is given what the user should know before the end, such as the held-out loss at each save."""
    (model, _, vae), release = parts, step1x_model(parts[0]).release
    with writing_in(folder):
        cache = Cache(folder / "cache" / _hold_settings(folder, parts, examples, settings), release)
        split, notes = _split(work := Run(folder), examples, settings.hold_out)
        used, shown = [*split.training, *split.measured], [*split.training_shown, *split.held_shown]
        bar = comfy.utils.ProgressBar(2 * len(used))

        def progress() -> None:
            comfy.model_management.throw_exception_if_processing_interrupted()
            bar.update(1)

        warnings = cache.fill(used, shown, parts, settings, texts_folder, progress)
        learner, about = Learner(model, settings), partial(description, release, settings, split.training)
        session = Session(learner, Previews(learner, cache, vae, folder), split, work, about, tell)
        if early := " ".join([*notes, *session.checkpoints.warnings]):
            tell(early)
        try:
            session.resume()
            if (resumed_at := session.done) > settings.steps:
                raise Step1XError(
                    f"This training has already done {resumed_at} steps. Raise steps, or use another name."
                )
            session.run()
            session.choose_best()
            session.save_lora(output)
            write_workflow(output, about(output.name))
            samples = session.samples()
        finally:
            learner.let_go()
        warnings += session.warnings + session.checkpoints.warnings
        plot, notes = loss_plot(learner.losses, session.history), notes + session.notes
        return Trained(learner.lora(), learner.losses, plot, samples, warnings, resumed_at, notes, session.history)


def _split(work: Run, examples: Sequence[Example], share: float) -> tuple[Split, list[str]]:
    """Returns a note too, if nothing is held out although that was asked for."""
    chosen = hold_out(examples, share)
    if not (work.folder / STATE).is_file():
        work.note(held_out=[example.key for example in chosen])
    by_key = {example.key: example for example in examples}
    held = {key: by_key[key] for key in work.manifest.get("held_out", ())}
    split = Split([example for example in examples if example.key not in held], list(held.values()))
    if held or not share:
        return split, []
    why = (
        "this training was begun by an earlier version, and has seen every pair. Start under a new name"
        if chosen
        else "there are too few different source images. Add more or raise hold_out, and use a new name,"
    )
    return split, [f"No pairs are held out, because {why} to see how the LoRA does on images that are new to it."]


def _hold_settings(folder: Path, parts: Parts, examples: Sequence[Example], settings: TrainSettings) -> str:
    """Records the settings, and refuses to resume with different ones.

    Returns a hash of everything that the cached encodings depend on.
    """
    model, identities, weights = parts[0], identities_of(parts), weights_under(parts)
    fixed = {name: value for name, value in asdict(settings).items() if name not in _MAY_CHANGE}
    fixed |= identities | {"dataset": f"{len(examples)} examples, {short_hash(*(each.key for each in examples))}"}
    patches = [f"{key} {patch[0]}" for key, own in sorted(model.patches.items()) for patch in own]
    fixed["LoRAs on the model"] = f"{len(patches)} patches, {short_hash(*patches)}" if patches else "none"
    Run(folder).hold_to(fixed | weights, "train under another name", has_results=(folder / STATE).is_file())
    encoding = (each for name, each in weights.items() if name.startswith(("encoder", "vae")))
    return short_hash(*identities.values(), *encoding, str(settings.size), settings.preamble)
