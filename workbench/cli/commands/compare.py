"""`step1x compare`."""

import argparse
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import NO_INSTRUCTION, DiskFullError, Step1XError
from ....engine.common.options import EDIT_SPEEDS
from ....engine.common.text_files import printable
from ...api.editor import Editor
from ...api.options import given_in
from ...client.graphs import Choosing
from ...comparison.page import Row, Run, page, row_of
from ...runs.folder import LOCK, locked
from ..options import models, unused
from ..options import settings as edit_settings
from ..options.arguments import path
from . import edit_job, edit_plan
from .edit_job import Job

MOST_IMAGES = 100
PAGE = "index.html"


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("compare", help="edit your images at every speed, and show the results side by side")
    parser.set_defaults(run=run, speed="exact")
    parser.add_argument(
        "source", type=path, metavar="SOURCE", help=f"the image to edit, or a folder of up to {MOST_IMAGES} images"
    )
    parser.add_argument(
        "instruction",
        nargs="?",
        metavar="INSTRUCTION",
        help="what to change, in English or Chinese; default: the .txt file beside each image, which in a folder also "
        "wins over this",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        required=True,
        metavar="FOLDER",
        help="a new or empty folder for the page and the results",
    )
    parser.add_argument(
        "--mask",
        type=path,
        metavar="FILE",
        help="edit only where this image is white or erased; or a folder of masks named like the images",
    )
    models.add_options(parser)
    edit_settings.add_options(parser, with_speed=False)


def run(args: argparse.Namespace) -> None:
    jobs, settings = _jobs(args), edit_settings.chosen(args, Choosing())
    options: dict[str, Any] = given_in(args) | {"preamble_file": None, "preamble": settings.preamble}
    said = unused.in_an_edit(options, settings, bool(args.mask)) + unused.on_the_server(args)
    unused.say(said + unused.no_effect(options, ["negative"] * (settings.cfg == 1), "at cfg 1"))
    rows, failures = list[Row](), list[str]()
    if not (args.output / LOCK).exists():  # so that a folder which is refused is left untouched
        _check_empty(args.output)
    with locked(args.output), Editor(**options) as editor:
        _check_empty(args.output)
        model = editor.connect()[1].model
        for job in jobs:
            try:
                loaded = edit_job.load(job)
                rows.append(row_of(job.source.name, loaded.instruction, _at_every_speed(editor, loaded)))
            except DiskFullError:
                raise
            except Step1XError as error:
                # The page is for passing on, so it does not say where the user's files are.
                failures.append(f"{job.source.name}: {error}".replace(str(job.source), job.source.name))
                print(printable(f"failed: {failures[-1]}"), file=sys.stderr)
            if rows:  # after each image, so that a run that is stopped still has its page
                about = f"Model {model}, size {settings.size}, {settings.steps} steps, "
                about += f"cfg {settings.cfg:g}, seed {settings.seed}."
                atomic.write_bytes(args.output / PAGE, page(rows, about, failures))
    if rows:
        print(args.output / PAGE)
    if failures:
        raise Step1XError(f"{len(failures)} of {len(jobs)} images failed, and were left out.")


def _check_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(file.name != LOCK for file in folder.iterdir())):
        raise Step1XError(f"{folder} is not an empty folder. Name a new one with -o, so that nothing is replaced.")


def _jobs(args: argparse.Namespace) -> list[Job]:
    if args.instruction is not None and not args.instruction.strip():
        raise Step1XError(NO_INSTRUCTION)
    whole = Job(args.source, args.output, args.instruction, (args.mask,) if args.mask else ())
    if not args.source.is_dir():
        return [replace(whole, output=args.output / f"{args.source.stem}.png")]
    if len(jobs := edit_plan.jobs_like(whole)) > MOST_IMAGES:
        raise Step1XError(
            f"{args.source} has {len(jobs)} images, and the limit is {MOST_IMAGES}. Copy a few to another folder."
        )
    return jobs


def _at_every_speed(editor: Editor, loaded: edit_job.Loaded) -> dict[str, Run]:
    job, runs = loaded.job, {}
    edit = partial(editor.edit, loaded.photo, loaded.instruction, mask=job.masks or None)
    edit(steps=1, with_mask=False)  # loads the models and reads the instruction, which would otherwise slow down exact
    for speed in EDIT_SPEEDS:
        began = time.perf_counter()
        result = edit(speed=speed)
        runs[speed] = Run(result, time.perf_counter() - began, Path(speed, job.output.name).as_posix())
        result.save(job.output.parent / runs[speed].file)
        print(printable(f"{job.source.name}: {speed} took {runs[speed].seconds:.1f} s."), file=sys.stderr)
    return runs
