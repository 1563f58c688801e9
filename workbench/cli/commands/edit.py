"""`step1x edit`."""

import argparse
import sys
from typing import Any

from .. import atomic
from ..client.graphs import EditSettings
from ..errors import Step1XError
from . import choosing, folder, jobs, models, progress
from . import settings as edit_settings
from .arguments import check_distinct, path


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("edit", help="edit a picture by instruction")
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SOURCE", help="a picture, or a folder of them")
    parser.add_argument(
        "instruction",
        nargs="?",
        metavar="INSTRUCTION",
        help="English or Chinese; default: the .txt beside each picture",
    )
    parser.add_argument(
        "-o", "--output", type=path, required=True, metavar="OUT", help=".png, .jpg, .webp, .tif or a folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace pictures that are in the output folder")
    parser.add_argument("--save-latent", type=path, metavar="FILE", help="also write the result as a ComfyUI .latent")
    parser.add_argument("--mask", type=path, metavar="FILE", help="white or erased where to edit; or a folder, by name")
    models.add_options(parser)
    edit_settings.add_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.instruction is not None and not args.instruction.strip():
        raise Step1XError('The instruction is empty. Say what to change, such as "remove the lamp post".')
    how, setup = choosing.chosen(args)
    settings = edit_settings.chosen(args, how)
    choosing.check_combination(settings, args.save_latent is not None)
    (_edit_folder if args.source.is_dir() else _edit_file)(args, settings, setup)


def _edit_file(args: argparse.Namespace, settings: EditSettings, setup: models.ServerSetup) -> None:
    output = args.output / f"{args.source.stem}.png" if args.output.is_dir() else args.output
    check_distinct([args.source, args.mask], [output, args.save_latent])
    if output != args.output and output.exists() and not args.overwrite:
        raise Step1XError(f"{output} already exists. Name another file with -o, or replace it with --overwrite.")
    loaded = jobs.load(jobs.Job(args.source, output, args.instruction, args.mask, args.save_latent))
    with models.open_models(args, setup) as (server, chosen):
        progress.print_messages(jobs.finish(server, jobs.send(server, chosen, settings, loaded), loaded))
    print(output)


def _edit_folder(args: argparse.Namespace, settings: EditSettings, setup: models.ServerSetup) -> None:
    if args.save_latent:
        raise Step1XError("--save-latent names one file, so it cannot be used on a folder. Leave it out.")
    planned = folder.plan(args.source, args.output, args.instruction, args.mask)
    todo = [job for job in planned if args.overwrite or not job.output.exists()]
    if skipped := len(planned) - len(todo):
        print(
            f"Skipping {skipped} of {len(planned)}, already in {args.output} (--overwrite redoes them).",
            file=sys.stderr,
        )
    if todo:
        atomic.check_writable(todo[0].output)
        with models.open_models(args, setup) as (server, chosen):
            folder.FolderRun(server, chosen, settings).run(todo)
