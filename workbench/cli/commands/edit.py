"""`step1x edit`."""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.notices import tell
from ....engine.common.options import FILE_FORMATS
from ....engine.imaging.files import suffix_for
from ...api.options import ModelOptions
from ...api.plan import Plan
from ...api.saving import check_distinct
from ...api.session import Session
from ...api.unused import no_effect
from ...runs.folder import LOCK, locked, writing_in
from ..options import flags, saving
from ..options.arguments import add_instruction, add_output, add_path
from ..options.flags import given_in
from . import edit_folder, edit_job, edit_plan
from .edit_records import Records
from .job_files import Job

_SAME_FORMAT = {".jpeg": ".jpg", ".tiff": ".tif"}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("edit", help="edit an image, or a folder of images, by following an instruction")
    parser.set_defaults(run=run)
    add_path(parser, "source", "the image to edit, or a folder of images")
    add_instruction(parser)
    add_output(parser, "where to save the result: a .png, .jpg, .webp or .tif file, or a folder")
    parser.add_argument("--overwrite", action="store_true", help="replace images that are already in the output folder")
    parser.add_argument(
        "--update",
        action="store_true",
        help="replace only those results in the folder that came from another source, instruction, model or setting",
    )
    parser.add_argument(
        "--recursive", action="store_true", help="also edit the images in subfolders, and mirror those in the output"
    )
    add_path(parser, "--save-latent", "also save the result as a ComfyUI .latent file")
    add_path(
        parser,
        "--mask",
        "edit only where this image is white or erased; or a folder of masks named like the images; "
        "repeat it to merge several",
        action="append",
    )
    group = saving.add_options(parser, "; for a folder, name a folder")
    group.add_argument(
        "--format",
        choices=FILE_FORMATS,
        help="the format of the results when -o is a folder; same keeps each source's format; default: png",
    )
    flags.add_models(parser)
    flags.add_edit(parser)
    flags.add_choosing(parser)


def run(args: argparse.Namespace) -> None:
    outputs = saving.outputs(args, args.output)
    job = Job(args.source, outputs, args.instruction, tuple(args.mask or ()), args.save_latent)
    plan = Plan.of(vars(args), bool(args.mask), args.save_latent is not None)
    given = given_in(args, ["update", "recursive"])
    if not args.source.is_dir():
        no_effect(given, given, "on a single image")
    elif args.overwrite:
        no_effect(given, ["update"], "with --overwrite, which replaces every result")
    with Session(ModelOptions.of(vars(args)), plan.setup) as session:
        (_edit_folder if args.source.is_dir() else _edit_file)(args, job, plan, session)


def _edit_file(args: argparse.Namespace, job: Job, plan: Plan, session: Session) -> None:
    is_named, suffix = not args.output.is_dir(), suffix_for(args.source, args.format or "png")
    output = args.output if is_named else args.output / f"{args.source.stem}{suffix}"
    if args.format and _SAME_FORMAT.get(output.suffix.lower(), output.suffix.lower()) != _SAME_FORMAT.get(
        suffix.lower(), suffix.lower()
    ):
        raise Step1XError(
            f"--format {args.format} writes {suffix} files, but -o names {output.name}. Change one of them."
        )
    check_distinct([job.source, *job.masks], [output, job.latent, *job.extras.values()])
    if (output.parent / LOCK).exists():
        with locked(output.parent, patience=1):  # it is not held, so that single images can be edited side by side
            pass
    if not is_named and output.exists() and not args.overwrite:
        raise Step1XError(f"{output} already exists. Name another file with -o, or replace it with --overwrite.")
    job = replace(job, outputs=replace(job.outputs, result=output), may_replace=is_named or args.overwrite)
    loaded = edit_job.load(job, plan)
    records = None if is_named else Records(plan, session)
    tell(edit_job.finish(session, loaded))
    if records:
        records.write(job)
    print(output)


def _edit_folder(args: argparse.Namespace, job: Job, plan: Plan, session: Session) -> None:
    if args.save_latent:
        raise Step1XError("--save-latent names one file, so it cannot be used on a folder. Remove that option.")
    jobs = edit_plan.jobs_like(job, args.recursive, args.format or "png")
    atomic.check_writable(args.output / LOCK)
    with ExitStack() as stack:
        for folder in (job.output, *job.extras.values()):
            stack.enter_context(writing_in(folder, args.recursive))
        # Only the server knows which files the models are, so it is needed even if nothing turns out to be left to do.
        records = Records(plan, session)
        todo, outdated = (jobs, 0) if args.overwrite else edit_plan.remaining(jobs, records, args.update)
        if todo:
            edit_folder.FolderRun(session, plan, records).run(todo)
    if outdated:
        raise Step1XError(
            f"{outdated} of {len(jobs)} results are out of date, and were left as they are. Replace them with "
            "--update, or keep both by naming another folder with -o."
        )
