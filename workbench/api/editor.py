"""The `Editor`, which edits, restores and scores images from a script or a notebook."""

import os
import weakref
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from ...engine.common.errors import NO_INSTRUCTION, Step1XError, explaining_os_errors
from ...engine.common.notices import note, tell, warn
from ...engine.common.text_files import check_text, printable
from ...engine.history.work import Work, folder_for
from ...engine.imaging.restoring.faults import MESSAGES, fault_of
from ...engine.scoring.viescore.scorer import Scorer
from ..client.install import home_folder
from ..client.progress import Progress, showing
from . import judges, restoring
from .options import (
    KNOWN,
    OF_SCORING,
    OF_THE_JUDGE,
    JudgeOptions,
    ModelOptions,
    checked,
    overridden,
)
from .pictures import Masks, Picture, file_of, listed, mask_for, read
from .plan import Plan
from .reporting import reported
from .results import EditResult, added_to
from .scores import ScoreResult
from .sending import Sent
from .session import Session
from .unused import no_effect

SCORE_TITLES = {"sc": "semantic consistency", "pq": "perceptual quality"}
_USED_BY: dict[str, Collection[str]] = {
    "edit": KNOWN.keys() - {"edit_profile", "no_cache"},
    "restore": restoring.OPTIONS,
    "score": (*OF_THE_JUDGE, *OF_SCORING, "models_dir"),
}


class Editor:
    """Takes the options of `step1x edit` as keywords, with _ for -. They are the defaults for each call.

    The first edit starts a private ComfyUI, unless `server` is the address of a running one. It keeps the models loaded
    until the editor is closed. `progress` is called with a `Progress` at each step; without it, a terminal shows a bar.
    An editor does one thing at a time, so give each thread its own.
    """

    def __init__(
        self, model: str | Path | None = None, *, progress: Callable[[Progress], None] | None = None, **options: Any
    ) -> None:
        self._given, self._progress = checked(options | {"model": model}), progress
        self._session = Session(ModelOptions.of(self._given), follows_loras=True)
        self._scorer: tuple[object, Scorer] | None = None
        weakref.finalize(self, self._session.close)  # for a notebook, which has no `with` block

    def __enter__(self) -> "Editor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the private ComfyUI and frees the models. Another call starts it again."""
        self._scorer = None
        self._session.close()

    @reported
    @explaining_os_errors()
    def edit(
        self,
        image: Picture | EditResult,
        instruction: str,
        *,
        mask: Masks = None,
        with_mask: bool = True,
        with_latent: bool = False,
        **options: Any,
    ) -> EditResult:
        """Edits the image, or only where `mask` is white or erased. A list of masks is merged.

        If `image` is an earlier result, the edit is added to its edits.
        `with_mask=False` saves the time of fetching the mask of what changed. `with_latent` also fetches the latent.
        """
        if not isinstance(instruction, str) or not instruction.strip():
            raise Step1XError(NO_INSTRUCTION)
        masks = listed(mask)
        given = self._for("edit", options)
        if not given.keys() & {"best_of", "reflect", "think"}:  # the editor's judge may be meant for `score`
            given = overridden(given, dict.fromkeys((*OF_THE_JUDGE, *OF_SCORING)) | options)
        plan = Plan.of(given, bool(masks), with_latent)
        photo = image.photo if isinstance(image, EditResult) else read(image, "image")
        sent = Sent.of(plan, photo, instruction, mask_for(photo, masks), with_mask)
        note(*photo.notes)
        if self._progress and not self._session.is_open:
            self._progress(Progress("starting ComfyUI", 0, 1))
        self._session.setup = plan.setup
        reply = self._session.edit(sent.request, partial(showing, report=self._progress))
        tell([*reply.of_loaders, *reply.outputs.messages])
        if isinstance(image, EditResult):
            return added_to(image, sent.result(reply, (*image.inputs, *map(file_of, masks))))
        return sent.result(reply, (file_of(image), *map(file_of, masks)))

    @reported
    @explaining_os_errors()
    def restore(
        self, source: Picture, edited: Picture, instruction: str = "", *, mask: Masks = None, **options: Any
    ) -> EditResult:
        """Keeps what any editor changed, and takes the rest from the source. It needs no ComfyUI and no model.

        With a `mask`, the edit is kept only where that is white or erased.
        """
        return restoring.restored(self._for("restore", options), source, edited, instruction, mask)

    @reported
    @explaining_os_errors()
    def score(self, source: Picture, edited: Picture, instruction: str, **options: Any) -> ScoreResult:
        """Has a judge score any editor's result from 0 to 10. It needs no ComfyUI."""
        check_text(instruction)
        judging = JudgeOptions.of(self._for("score", options))
        before, after = read(source, "source").seen(), read(edited, "edit").seen()
        score = self._scorer_for(judging).score(before, after, instruction)
        if score.overall is None or score.sc is None or score.pq is None:
            failure = score.failures[0]
            reply = f"\nIts reply was:\n{printable(failure.reply)}" if failure.reply.strip() else ""
            raise Step1XError(
                f"The judge gave no score for {SCORE_TITLES[failure.call]}. {failure.cause} "
                f"Run again, or choose another judge.{reply}"
            )
        warn(*(f"One scoring pass failed, and is left out of the mean. {failure}" for failure in score.failures))
        if fault := fault_of(before, after):
            warn(MESSAGES[fault])
        reasons = {str(call): reason for call, reason in score.reasons.items()}
        return ScoreResult(score.overall, score.sc, score.pq, reasons, (), fault, score)

    def _for(self, call: str, options: dict[str, Any]) -> dict[str, Any]:
        """Returns the editor's options together with the call's own."""
        if fixed := [name for name in ModelOptions.options() if name in options]:
            raise Step1XError(f"{fixed[0]} cannot change from call to call. Give it to Editor() instead.")
        _name_the_unused(call, options)
        return overridden(self._given, options)

    def _scorer_for(self, judging: JudgeOptions) -> Scorer:
        """A local judge stays loaded for as long as the same one is asked for."""
        key = judges.chosen(judging), judging
        if self._scorer is None or self._scorer[0] != key:
            self._scorer = key, judges.open_scorer(judging)
        return self._scorer[1]


def _name_the_unused(call: str, options: dict[str, Any]) -> None:
    no_effect(checked(options), (name for name in options if name not in _USED_BY[call]), f"on {call}")


@reported
def score(source: Picture, edited: Picture, instruction: str, **options: Any) -> ScoreResult:
    """The same as `Editor(**options).score`. For many images use an `Editor`, which keeps a local judge loaded."""
    _name_the_unused("score", options)
    with Editor(**options) as editor:
        return editor.score(source, edited, instruction)


@reported
@explaining_os_errors()
def open_work(path: str | os.PathLike[str]) -> EditResult:
    """Opens a folder that `save_work` or Step1X Retouch wrote. Given a photo, it opens the panel's work on that."""
    place = Path(path).expanduser()
    if place.is_file() and not (place := folder_for(place.read_bytes(), home_folder())).exists():
        raise Step1XError(f"Step1X Retouch has no work on {path} in {place.parent}. Give the work's folder instead.")
    stage = (work := Work.opened(place)).state()[0]
    if stage.tries:
        warn(f"Tries that were neither kept nor discarded in the panel are left out: {len(stage.tries)}.")
    inputs = (*place.glob("original*"), Path(path).expanduser())
    return EditResult(work.untouched.photo, work.untouched.having(stage.edits), inputs=inputs)
