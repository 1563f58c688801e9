"""`step1x edit`."""

import argparse
import sys
from typing import Any

from .. import atomic
from ..client.graphs import Choosing, EditSettings
from ..errors import Step1XError
from ..imaging.sizing import MAX_LEVEL, MIN_LEVEL
from ..model.releases import MINI, V1_1
from ..settings import MAX_CONTEXT, MAX_REACH, MODES, SPEEDS, MaskSettings
from ..text_files import read_text
from . import choosing, folder, jobs, models, progress
from .arguments import between, check_distinct, path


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
    models.add_options(parser)

    def default(name: str) -> str:
        return f"default: {getattr(V1_1, name):g}, and {getattr(MINI, name):g} for mini"

    group = parser.add_argument_group("settings")
    group.add_argument("--seed", type=between(int, 0, 2**64 - 1), default=0, metavar="N", help="default: 0")
    group.add_argument("--steps", type=between(int, 1, 1000), metavar="N", help=default("steps"))
    group.add_argument("--cfg", type=between(float, 1, 30), metavar="X", help=default("cfg"))
    group.add_argument("--size", type=between(int, MIN_LEVEL, MAX_LEVEL), metavar="N", help=default("size"))
    group.add_argument("--denoise", type=between(float, 0, 1), default=1.0, metavar="X", help="below 1 changes less")
    group.add_argument("--speed", choices=SPEEDS, default="exact", help="default: exact")
    group.add_argument("--negative", default="", metavar="TEXT", help="what to steer away from")
    group.add_argument("--apostrophe-as-letter", action="store_true", help="do not take the ' in dog's for a quote")
    group.add_argument("--preamble-file", type=path, metavar="FILE", help="text to use for the publisher's preamble")

    group = parser.add_argument_group("what is kept")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--restore", choices=MODES, default="auto", help="default: auto")
    choice.add_argument("--raw", dest="restore", action="store_const", const="off", help="the same as --restore off")
    group.add_argument("--mask", type=path, metavar="FILE", help="white or erased where to edit; or a folder, by name")
    for name, kind, most, meaning in (
        ("context", float, MAX_CONTEXT, "seen around the mask, in multiples of its size"),
        ("grow", int, MAX_REACH, "pixels added around the mask"),
        ("feather", int, MAX_REACH, "pixels over which the edit fades out"),
    ):
        options: dict[str, Any] = {
            "type": between(kind, 0, most),
            "default": getattr(MaskSettings, name),
            "metavar": "N",
        }
        group.add_argument(f"--{name}", **options, help=f"{meaning}; default: %(default)s")
    choosing.add_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.instruction is not None and not args.instruction.strip():
        raise Step1XError('The instruction is empty. Say what to change, such as "remove the lamp post".')
    how, setup = choosing.chosen(args)
    settings = _settings(args, how)
    choosing.check_combination(settings, args.save_latent is not None)
    (_edit_folder if args.source.is_dir() else _edit_file)(args, settings, setup)


def _edit_file(args: argparse.Namespace, settings: EditSettings, setup: choosing.ServerSetup) -> None:
    output = args.output / f"{args.source.stem}.png" if args.output.is_dir() else args.output
    check_distinct([args.source, args.mask], [output, args.save_latent])
    if output != args.output and output.exists() and not args.overwrite:
        raise Step1XError(f"{output} already exists. Name another file with -o, or replace it with --overwrite.")
    loaded = jobs.load(jobs.Job(args.source, output, args.instruction, args.mask, args.save_latent))
    with models.open_models(args, setup) as (server, chosen):
        progress.print_messages(jobs.finish(server, jobs.send(server, chosen, settings, loaded), loaded))
    print(output)


def _edit_folder(args: argparse.Namespace, settings: EditSettings, setup: choosing.ServerSetup) -> None:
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


def _settings(args: argparse.Namespace, how: Choosing) -> EditSettings:
    defaults = MINI if args.model == MINI.name else V1_1
    return EditSettings(
        seed=args.seed,
        steps=args.steps or defaults.steps,
        cfg=args.cfg or defaults.cfg,
        size=args.size or defaults.size,
        denoise=args.denoise,
        speed=args.speed,
        restore=args.restore,
        masking=MaskSettings(args.context, args.grow, args.feather),
        negative=args.negative,
        apostrophe_as_letter=args.apostrophe_as_letter,
        preamble=read_text(args.preamble_file) if args.preamble_file else "",
        choosing=how,
    )
