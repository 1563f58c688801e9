"""`step1x compare`."""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import DiskFullError, Step1XError
from ....engine.common.notices import Message, about, collected, note, tell, texts
from ....engine.common.options import EDIT_SPEEDS
from ...api.options import ModelOptions
from ...api.plan import Plan
from ...api.results import EditResult, save_result
from ...api.saving import Outputs
from ...api.session import Session
from ...api.unused import no_effect
from ...client.progress import showing
from ...comparison.page import Row, Run, page, row_of
from ...runs.folder import LOCK, locked
from ..options import flags
from ..options.arguments import add_instruction, add_output, add_path
from . import edit_job, edit_plan
from .job_files import Job

MOST_IMAGES = 100
PAGE = "index.html"


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("compare", help="edit your images at every speed, and show the results side by side")
    parser.set_defaults(run=run)
    add_path(parser, "source", f"the image to edit, or a folder of up to {MOST_IMAGES} images")
    add_instruction(parser)
    add_output(parser, "a new or empty folder for the page and the results", "FOLDER")
    add_path(
        parser, "--mask", "edit only where this image is white or erased; or a folder of masks named like the images"
    )
    flags.add_models(parser)
    flags.add_edit(parser, without="speed")


def run(args: argparse.Namespace) -> None:
    jobs, plan = _jobs(args), Plan.of(vars(args), bool(args.mask))
    settings = plan.options
    no_effect(settings.given(), ["negative"] * (settings.cfg == 1), "at cfg 1")
    rows, failures = list[Row](), list[str]()
    if not (args.output / LOCK).exists():  # so that a folder which is refused is left untouched
        _check_empty(args.output)
    with locked(args.output), Session(ModelOptions.of(vars(args))) as session:
        _check_empty(args.output)
        model = session.connect()[1].model
        for job in jobs:
            try:
                loaded = edit_job.load(job, plan)
                rows.append(row_of(job.source.name, loaded.sent.request.instruction, _at_every_speed(session, loaded)))
            except DiskFullError:
                raise
            except Step1XError as error:
                # The page is for passing on, so it does not say where the user's files are.
                failures.append(f"{job.source.name}: {error}".replace(str(job.source), job.source.name))
                tell([Message("error", failures[-1])])
            if rows:  # after each image, so that a run that is stopped still has its page
                heading = f"Model {model}, size {settings.size}, {settings.steps} steps, "
                heading += f"cfg {settings.cfg:g}, seed {settings.seed}."
                atomic.write_bytes(args.output / PAGE, page(rows, heading, failures))
    if rows:
        print(args.output / PAGE)
    if failures:
        raise Step1XError(f"{len(failures)} of {len(jobs)} images failed, and were left out.")


def _check_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(file.name != LOCK for file in folder.iterdir())):
        raise Step1XError(f"{folder} is not an empty folder. Name a new one with -o, so that nothing is replaced.")


def _jobs(args: argparse.Namespace) -> list[Job]:
    whole = Job(args.source, Outputs(args.output), args.instruction, (args.mask,) if args.mask else ())
    if not args.source.is_dir():
        return [replace(whole, outputs=Outputs(args.output / f"{args.source.stem}.png"))]
    if len(jobs := edit_plan.jobs_like(whole)) > MOST_IMAGES:
        raise Step1XError(
            f"{args.source} has {len(jobs)} images, and the limit is {MOST_IMAGES}. Copy a few to another folder."
        )
    return jobs


def _at_every_speed(session: Session, loaded: edit_job.Loaded) -> dict[str, Run]:
    job, runs = loaded.job, {}

    def edit(**options: Any) -> EditResult:
        request = replace(
            loaded.sent.request, options=replace(loaded.sent.request.options, **options), with_changed=True
        )
        reply = session.edit(request, showing)
        said = [*reply.of_loaders, *reply.outputs.messages]
        result = loaded.sent.result(reply, (job.source, *job.masks))
        return replace(result, notes=tuple(texts(said, "note")), warnings=tuple(texts(said, "warning")))

    edit(steps=1)  # loads the models and reads the instruction, which would otherwise slow down exact
    for speed in EDIT_SPEEDS:
        began = time.perf_counter()
        result = edit(speed=speed)
        runs[speed] = Run(result, time.perf_counter() - began, Path(speed, job.output.name).as_posix())
        with about(job.source.name):
            with collected() as said:
                note(*loaded.sent.photo.notes)
                save_result(result, Outputs(job.output.parent / runs[speed].file))
            tell(said if speed == EDIT_SPEEDS[0] else ())  # it is the same at every speed
            note(f"{speed} took {runs[speed].seconds:.1f} s.")
    return runs
