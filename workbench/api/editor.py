"""The `Editor`, which edits, restores and scores images from a script or a notebook."""

import argparse
import uuid
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...engine.common.errors import NO_INSTRUCTION, Step1XError, explaining_os_errors
from ...engine.common.text_files import check_text, printable
from ...engine.imaging.faults import MESSAGES, fault_of
from ...engine.imaging.files import Photo, to_png
from ...engine.imaging.mask_files import merged_masks, read_mask
from ...engine.imaging.restore import Finishing
from ...engine.imaging.restore import restore as restore_pixels
from ...engine.scoring.viescore.scorer import Scorer
from ..cli.options import choosing, judges, models, settings, unused
from ..cli.progress import Progress, showing
from ..client.api import Server
from ..client.graphs import Models
from ..client.install import HOME_VARIABLE, home_folder
from . import options as known
from .pictures import Picture, file_of, path_of, read
from .request import Request
from .results import EditResult, ScoreResult, warn

SCORE_TITLES = {"sc": "semantic consistency", "pq": "perceptual quality"}


class Editor:
    """Takes the options of `step1x edit` as keywords, with _ for -. They are the defaults for each call.

    The first edit starts a private ComfyUI, unless `server` is the address of a running one. It keeps the models loaded
    until the editor is closed. `progress` is called with a `Progress` at each step; without it, a terminal shows a bar.
    An editor does one thing at a time, so give each thread its own.
    """

    def __init__(
        self, model: str | Path | None = None, *, progress: Callable[[Progress], None] | None = None, **options: Any
    ) -> None:
        self._options, self._progress = options | {"model": model}, progress
        self._args = known.parsed(self._options)
        self._connection: tuple[Server, Models, models.ServerSetup] | None = None
        self._loras: list[tuple[int, int, int]] = []
        self._scorer: tuple[object, Scorer] | None = None
        self._owner, self._resources = uuid.uuid4().hex, ExitStack()
        weakref.finalize(self, self._resources.close)  # for a notebook, which has no `with` block

    def __enter__(self) -> "Editor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the private ComfyUI and frees the models. Another call starts it again."""
        self._connection = self._scorer = None
        self._resources.close()

    @explaining_os_errors()
    def edit(
        self,
        image: Picture,
        instruction: str,
        *,
        mask: Picture | list[Picture] | tuple[Picture, ...] | None = None,
        with_mask: bool = True,
        with_latent: bool = False,
        **options: Any,
    ) -> EditResult:
        """Edits the image, or only where `mask` is white or erased. A list of masks is merged.

        `with_mask=False` saves the time of fetching the mask of what changed. `with_latent` also fetches the latent.
        """
        if not isinstance(instruction, str) or not instruction.strip():
            raise Step1XError(NO_INSTRUCTION)
        args = self._with(options)
        if not (args.best_of > 1 or args.reflect or args.think):  # the editor's judge may be meant for `score`
            args = self._with(dict.fromkeys((*unused.OF_THE_JUDGE, *unused.OF_SCORING)) | options)
        how, setup = choosing.chosen(args)
        chosen = settings.chosen(args, how)
        chosen = replace(chosen, preamble=args.preamble or chosen.preamble)
        choosing.check_combination(chosen, with_latent)
        photo, masks = read(image, "image"), [] if mask is None else mask if isinstance(mask, list | tuple) else [mask]
        if mask is not None and not masks:
            raise Step1XError("The list of masks is empty. Give a mask, or None to edit the whole image.")
        each_read = [read_mask(path_of(each) or Path("image"), photo.rgb, read(each, "mask")) for each in masks]
        painted = to_png(merged_masks(each_read).convert("RGB")) if masks else None
        request = Request(photo, instruction, painted, args.strength, args.fill_transparent, with_mask, with_latent)
        idle = unused.in_an_edit(known.given_in(args), chosen, bool(masks) or args.fill_transparent)
        warn([*known.unused_in("edit", options), *idle, *unused.on_the_server(args)])
        server, loaded = self.connect(setup)
        try:
            graph = request.send(server, loaded, chosen, self._owner)
            with showing(graph, self._progress) as listener:
                result, _ = request.run(server, graph, listener)
        finally:
            with suppress(Step1XError):  # the server may have gone, which the first error has said
                server.discard(request.uploads)
        warn(result.warnings)
        return replace(result, inputs=(file_of(image), *map(file_of, masks)))

    @explaining_os_errors()
    def restore(self, source: Picture, edited: Picture, instruction: str = "", **options: Any) -> EditResult:
        """Keeps what any editor changed, and takes the rest from the source. It needs no ComfyUI and no model."""
        args, photo = self._with(options), read(source, "source")
        warn(known.unused_in("restore", options))
        as_saved = read(edited, "edit")
        edit = as_saved.in_profile_of(photo, args.edit_profile)
        how = Finishing(instruction or "", args.strength, may_be_reframed=True, fill_transparent=args.fill_transparent)
        restored = restore_pixels(photo.view(), edit.view(), args.restore, finishing=how)
        idle = _unused_in_restoring(args, how, photo, is_profile_known=edit is as_saved)
        warnings = (*idle, *restored.warnings, *["the edit changed nothing."] * restored.is_unchanged)
        notes = (*(f"The source: {note}" for note in photo.notes), *(f"The edit: {note}" for note in edit.notes))
        warn(warnings)
        inputs = file_of(source), file_of(edited)
        return EditResult(photo, restored.pixels, restored.mask, (*notes, restored.message), warnings, inputs=inputs)

    @explaining_os_errors()
    def score(self, source: Picture, edited: Picture, instruction: str, **options: Any) -> ScoreResult:
        """Has a judge score any editor's result from 0 to 10. It needs no ComfyUI."""
        check_text(instruction)
        warn(known.unused_in("score", options))
        before, after = read(source, "source").seen(), read(edited, "edit").seen()
        score = self._scorer_for(self._with(options)).score(before, after, instruction)
        if score.overall is None or score.sc is None or score.pq is None:
            failure = score.failures[0]
            reply = f"\nIts reply was:\n{printable(failure.reply)}" if failure.reply.strip() else ""
            raise Step1XError(
                f"The judge gave no score for {SCORE_TITLES[failure.call]}. {failure.cause} "
                f"Run again, or choose another judge.{reply}"
            )
        fault = fault_of(before, after)
        warnings = [f"one scoring pass failed and is left out of the mean. {failure}" for failure in score.failures]
        warn(warnings := warnings + ([MESSAGES[fault]] if fault else []))
        reasons = {str(call): reason for call, reason in score.reasons.items()}
        return ScoreResult(score.overall, score.sc, score.pq, reasons, tuple(warnings), fault, score)

    @explaining_os_errors()
    def connect(self, setup: models.ServerSetup | None = None) -> tuple[Server, Models]:
        """Starts ComfyUI now, if it is not running. Returns the server and its names for the models."""
        setup, loras = setup or models.ServerSetup(), models.lora_stamps(self._args)
        if self._connection:
            server, loaded, running = self._connection
            knows = (
                setup.environment.items() <= running.environment.items()
                and setup.paths.items() <= running.paths.items()
            )
            if self._args.server or (knows and loras == self._loras and server.is_up()):
                return server, loaded
            reason = "a LoRA's file has changed" if loras != self._loras else "it had stopped"
            warn([f"ComfyUI is started again, because {reason if knows else 'it does not know this judge'}."])
            self._connection = None
            self._resources.close()
        if self._progress:
            self._progress(Progress("starting ComfyUI", 0, 1))
        setup = replace(setup, environment={HOME_VARIABLE: str(home_folder())} | setup.environment)
        server, loaded = self._resources.enter_context(models.open_models(self._args, setup))
        self._connection, self._loras = (server, loaded, setup), loras
        return server, loaded

    def _with(self, options: dict[str, Any]) -> argparse.Namespace:
        if fixed := [name for name in known.OF_THE_MODELS if name in options]:
            raise Step1XError(f"{fixed[0]} cannot change from call to call. Give it to Editor() instead.")
        return known.parsed(known.overridden(self._options, options))

    def _scorer_for(self, args: argparse.Namespace) -> Scorer:
        """A local judge stays loaded for as long as the same one is asked for."""
        key = judges.chosen(args), args.rubric, args.passes, args.no_cache
        if self._scorer is None or self._scorer[0] != key:
            self._scorer = key, judges.open_scorer(args)
        return self._scorer[1]


def _unused_in_restoring(args: argparse.Namespace, how: Finishing, source: Photo, is_profile_known: bool) -> list[str]:
    given = [*known.given_in(args), *["instruction"] * bool(how.instruction)]
    idle = {
        "instruction": (args.restore == "off", "with --restore off"),
        "edit_profile": (is_profile_known, "here, because the source is in sRGB or the edit has a profile"),
        "fill_transparent": (source.alpha is None, "here, because the source has no transparency"),
    }
    return [said for name, (is_so, why) in idle.items() if is_so for said in unused.no_effect(given, [name], why)]


def restore(source: Picture, edited: Picture, instruction: str = "", **options: Any) -> EditResult:
    """The same as `Editor(**options).restore`."""
    warn(known.unused_in("restore", options))
    return Editor(**options).restore(source, edited, instruction)


def score(source: Picture, edited: Picture, instruction: str, **options: Any) -> ScoreResult:
    """The same as `Editor(**options).score`. For many images use an `Editor`, which keeps a local judge loaded."""
    warn(known.unused_in("score", options))
    with Editor(**options) as editor:
        return editor.score(source, edited, instruction)
