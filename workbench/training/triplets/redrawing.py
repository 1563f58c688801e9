"""Triplets through a ComfyUI workflow that finds a subject and paints over it, or redraws the whole image."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.common.notices import collected
from ....engine.common.options import EditOptions
from ....engine.common.text_files import read_text
from ....engine.imaging.folders import text_file_for
from ....engine.imaging.restoring.faults import fault_of
from ....engine.imaging.restoring.restore import check_same_shape, restore
from ...client.graphs import Request
from ...client.install import PACK
from ...runs.editors import RowEditor
from ...runs.names import seed_for
from ...runs.rows import Row
from ...runs.work import Check, Outcome, PlainWorker, Task
from ...runs.workflow import Workflow
from .making import Made, limited, outcome_of, picture_rows, random_for, skipped, variant_of


@dataclass(frozen=True)
class Route:
    """One kind of edit. Its texts have placeholders for the `subject` and for what the subject is turned `into`."""

    category: str
    prompt: str
    """What the workflow is asked to paint."""
    instruction: str
    choices: tuple[str, ...] = ()
    restore: str = "auto"
    has_subject: bool = True


ROUTES = {
    "remove": Route(
        "subject-remove", "the empty background, with nothing in front of it", "Remove the {subject}.", ("",)
    ),
    "replace": Route("subject-replace", "{into}", "Replace the {subject} with {into}."),
    "background": Route(
        "background_change",
        "{into}",
        "Change the background to {into}.",
        ("a snowy forest", "a sandy beach", "a city street at night", "a plain white studio", "a mountain meadow"),
    ),
    "colour": Route(
        "color_alter",
        "a photo of a {into} {subject}",
        "Make the {subject} {into}.",
        ("red", "orange", "yellow", "green", "blue", "purple", "black", "white"),
    ),
    "material": Route(
        "material_alter",
        "a photo of a {subject} made of {into}",
        "Make the {subject} out of {into}.",
        ("wood", "glass", "marble", "polished copper", "knitted wool", "leather"),
    ),
    "style": Route(
        "style_change",
        "{into}",
        "Turn the picture into {into}.",
        ("an oil painting", "a watercolour painting", "a pencil sketch", "pixel art", "an ink drawing"),
        restore="whole",
        has_subject=False,
    ),
}


def shipped_workflow(kind: str) -> Path:
    return PACK / "workflows" / "api" / f"dataset_{kind}.json"


def _has_a_part_of(source: Image.Image, result: Image.Image) -> bool:
    """Whether some part of the source survives in the result, allowing for the small changes that a VAE makes."""
    error = np.abs(np.asarray(source, np.float32) - np.asarray(result.resize(source.size))).mean(axis=-1)
    return bool((ndimage.uniform_filter(error, 15) < 5).mean() > 0.002)


@dataclass(frozen=True)
class RedrawMaker(PlainWorker):
    kind: str
    folder: Path
    workflow: Workflow
    editor: RowEditor
    subjects: tuple[str, ...]
    """The subjects to look for in every image. If there are none, each image's are the lines of its .txt file."""
    into: tuple[str, ...]
    per_picture: int
    seed: int

    @property
    def settings(self) -> dict[str, Any]:
        return {"seed": self.seed, "workflow": self.workflow.settings}

    def start(self) -> dict[str, Any]:
        return self.editor.start()

    def stop(self) -> None:
        self.editor.stop()

    def tasks(self) -> Iterator[Task]:
        if not (choices := sorted(set(self.into or ROUTES[self.kind].choices))):
            raise Step1XError('Say what to put in the subject\'s place, such as --into "a wooden chair".')
        for file, row in picture_rows(self.folder):
            for subject in self._subjects(file):
                for into in random_for(row.id + subject, self.seed).permutation(choices)[: self.per_picture]:
                    yield variant_of(row, short_hash(subject, into)[:6], subject=subject, into=str(into))

    def _subjects(self, file: Path) -> list[str]:
        if self.subjects or not ROUTES[self.kind].has_subject:
            return list(dict.fromkeys(self.subjects)) or [""]
        if not (note := text_file_for(file)):
            raise Step1XError(f"{file.name} has no {file.stem}.txt that lists its subjects. Add it, or give --subject.")
        return list(dict.fromkeys(filter(None, map(str.strip, read_text(note, may_be_empty=True).splitlines()))))

    def work(self, job: Row, check: Check) -> Outcome:
        route, source, seed = ROUTES[self.kind], limited(job.photo().seen()), seed_for(job.id, self.seed)
        slots = {name: job.fields[name] for name in ("subject", "into")}
        pixels, options = np.asarray(source), EditOptions(seed=seed, restore=route.restore)
        result, _ = self.editor.edit(Request(pixels, route.prompt.format(**slots), options, subject=slots["subject"]))
        check_same_shape(source.size, result.size)
        if fault := fault_of(source, result):
            return skipped(
                "the subject was not found, or not changed" if fault == "unchanged" else f"the result is {fault}"
            )
        if self.kind == "background" and not _has_a_part_of(source, result):
            return skipped("the subject was not found, so all of the picture was painted over")
        with collected():  # a note for each of a thousand rows would only bury the summary
            target, how = Image.fromarray(restore(pixels, result, options).pixels), {"seed": seed}
        made = [
            Made(source, target, route.category, route.instruction.format(**slots), how=how | {"generated": "target"})
        ]
        if self.kind == "remove":
            article = "an" if slots["subject"][:1].lower() in "aeiou" else "a"
            adding = f"Add {article} {slots['subject']}."
            made.append(Made(target, source, "subject-add", adding, how=how | {"generated": "source"}))
        return outcome_of(job, made)
