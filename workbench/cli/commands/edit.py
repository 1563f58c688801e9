"""`step1x edit`."""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import NO_INSTRUCTION, Step1XError
from ....engine.common.options import FILE_FORMATS
from ....engine.imaging.files import suffix_for
from ...api.editor import Editor
from ...api.options import given_in
from ...client.graphs import EditSettings
from ...runs.folder import LOCK, locked, writing_in
from .. import progress
from ..options import choosing, finishing, models, unused
from ..options import settings as edit_settings
from ..options.arguments import check_distinct, path
from . import edit_folder, edit_job, edit_plan
from .edit_records import Records

_SAME_FORMAT = {".jpeg": ".jpg", ".tiff": ".tif"}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("edit", help="edit an image, or a folder of images, by following an instruction")
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SOURCE", help="the image to edit, or a folder of images")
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
        metavar="OUT",
        help="where to save the result: a .png, .jpg, .webp or .tif file, or a folder",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace images that are already in the output folder")
    parser.add_argument(
        "--update",
        action="store_true",
        help="replace only those results in the folder that came from another source, instruction, model or setting",
    )
    parser.add_argument(
        "--recursive", action="store_true", help="also edit the images in subfolders, and mirror those in the output"
    )
    parser.add_argument(
        "--save-latent", type=path, metavar="FILE", help="also save the result as a ComfyUI .latent file"
    )
    parser.add_argument(
        "--mask",
        action="append",
        type=path,
        metavar="FILE",
        help="edit only where this image is white or erased; or a folder of masks named like the images; "
        "repeat it to merge several",
    )
    group = finishing.add_options(
        parser, "have the model draw in the transparent parts", "; for a folder, name a folder"
    )
    group.add_argument(
        "--format",
        choices=FILE_FORMATS,
        help="the format of the results when -o is a folder; same keeps each source's format; default: png",
    )
    models.add_options(parser)
    edit_settings.add_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.instruction is not None and not args.instruction.strip():
        raise Step1XError(NO_INSTRUCTION)
    how, setup = choosing.chosen(args)
    settings = edit_settings.chosen(args, how)
    choosing.check_combination(settings, args.save_latent is not None)
    unused.say(_without_effect(args, settings))
    if args.source.is_dir():
        _edit_folder(args, settings, setup)
    else:
        _edit_file(args, settings, setup)


def _without_effect(args: argparse.Namespace, settings: EditSettings) -> list[str]:
    said = unused.in_an_edit(given_in(args), settings, bool(args.mask) or args.fill_transparent)
    given = unused.set_in(args, "update", "recursive")
    if not args.source.is_dir():
        said += unused.no_effect(given, given, "on a single image")
    elif args.overwrite:
        said += unused.no_effect(given, ["update"], "with --overwrite, which replaces every result")
    return said + unused.on_the_server(args)


def _job(args: argparse.Namespace, output: Path) -> edit_job.Job:
    paths = tuple(args.mask or ()), args.save_latent, args.layer_out, args.mask_out
    saving = args.strength, args.fill_transparent, args.quality, finishing.sharing(args)
    return edit_job.Job(args.source, output, args.instruction, *paths, *saving)


def _edit_file(args: argparse.Namespace, settings: EditSettings, setup: models.ServerSetup) -> None:
    is_named, suffix = not args.output.is_dir(), suffix_for(args.source, args.format or "png")
    output = args.output if is_named else args.output / f"{args.source.stem}{suffix}"
    if args.format and _SAME_FORMAT.get(output.suffix.lower(), output.suffix.lower()) != _SAME_FORMAT.get(
        suffix.lower(), suffix.lower()
    ):
        raise Step1XError(
            f"--format {args.format} writes {suffix} files, but -o names {output.name}. Change one of them."
        )
    check_distinct([args.source, *(args.mask or ())], [output, args.save_latent, args.layer_out, args.mask_out])
    if (output.parent / LOCK).exists():
        with locked(output.parent, patience=1):  # it is not held, so that single images can be edited side by side
            pass
    if not is_named and output.exists() and not args.overwrite:
        raise Step1XError(f"{output} already exists. Name another file with -o, or replace it with --overwrite.")
    loaded = edit_job.load(replace(_job(args, output), may_replace=is_named or args.overwrite))
    job = loaded.job
    options = given_in(args)
    options.update(preamble_file=None, preamble=settings.preamble)  # the file has been read, and may be a pipe
    with Editor(**options) as editor:
        records = None if is_named else Records(args, settings, *editor.connect(setup))
        wanted = {"with_mask": job.needs_changed, "with_latent": bool(job.latent)}
        result = editor.edit(loaded.photo, loaded.instruction, mask=job.masks or None, **wanted)
    progress.print_edit(result, edit_job.save(job, result))
    if records:
        records.write(job)
    print(output)


def _edit_folder(args: argparse.Namespace, settings: EditSettings, setup: models.ServerSetup) -> None:
    if args.save_latent:
        raise Step1XError("--save-latent names one file, so it cannot be used on a folder. Remove that option.")
    jobs = edit_plan.jobs_like(_job(args, args.output), args.recursive, args.format or "png")
    atomic.check_writable(args.output / LOCK)
    with ExitStack() as stack:
        for folder in filter(None, (args.output, args.layer_out, args.mask_out)):
            stack.enter_context(writing_in(folder, args.recursive))
        # Only the server knows which files the models are, so it is needed even if nothing turns out to be left to do.
        connection = stack.enter_context(Editor(**given_in(args))).connect(setup)
        records = Records(args, settings, *connection)
        todo, outdated = (jobs, 0) if args.overwrite else edit_plan.remaining(jobs, records, args.update)
        if todo:
            edit_folder.FolderRun(*connection, settings, records).run(todo)
    if outdated:
        raise Step1XError(
            f"{outdated} of {len(jobs)} results are out of date, and were left as they are. Replace them with "
            "--update, or keep both by naming another folder with -o."
        )
