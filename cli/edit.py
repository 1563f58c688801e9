"""`step1x edit`."""

import argparse
from pathlib import Path
from typing import Any

from .. import atomic
from ..client.graphs import EditSettings, edit_graph
from ..errors import Step1XError
from ..imaging.files import check_writable, from_png, read_photo, to_png, write_photo
from ..imaging.sizing import MAX_LEVEL, MIN_LEVEL
from ..model.releases import MINI, V1_1
from . import models, progress
from .arguments import between, path, read_text


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("edit", help="edit a picture by instruction")
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SOURCE", help="the picture")
    parser.add_argument("instruction", metavar="INSTRUCTION", help="what to change, in English or Chinese")
    parser.add_argument("-o", "--output", type=path, required=True, metavar="OUT", help=".png, .jpg, .webp or .tif")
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
    group.add_argument("--speed", choices=["exact", "balanced", "fast"], default="exact", help="default: exact")
    group.add_argument("--negative", default="", metavar="TEXT", help="what to steer away from")
    group.add_argument("--apostrophe-as-letter", action="store_true", help="do not take the ' in dog's for a quote")
    group.add_argument("--preamble-file", type=path, metavar="FILE", help="text to use for the publisher's preamble")


def run(args: argparse.Namespace) -> None:
    if not args.instruction.strip():
        raise Step1XError('The instruction is empty. Say what to change, such as "remove the lamp post".')
    settings = _settings(args)
    photo = read_photo(args.source)
    check_writable(args.output, photo)
    _check_distinct(args.source, args.output, args.save_latent)
    if args.save_latent:
        atomic.check_writable(args.save_latent)

    with models.open_models(args) as (server, chosen):
        image = server.upload(to_png(photo.rgb))
        graph = edit_graph(chosen, image, args.instruction, settings, save_latent=args.save_latent is not None)
        with progress.showing(graph) as listener:
            result = server.run(graph, listener)
        progress.print_messages(result)
        edited = from_png(server.fetch(result.outputs["result"]["images"][0]))
        if args.save_latent:
            atomic.write_bytes(args.save_latent, server.fetch(result.outputs["save_latent"]["latents"][0]))
    write_photo(args.output, photo.with_pixels(edited))
    print(args.output)


def _settings(args: argparse.Namespace) -> EditSettings:
    defaults = MINI if args.model == MINI.name else V1_1
    return EditSettings(
        seed=args.seed,
        steps=args.steps or defaults.steps,
        cfg=args.cfg or defaults.cfg,
        size=args.size or defaults.size,
        denoise=args.denoise,
        speed=args.speed,
        negative=args.negative,
        apostrophe_as_letter=args.apostrophe_as_letter,
        preamble=read_text(args.preamble_file) if args.preamble_file else "",
    )


def _check_distinct(source: Path, output: Path, latent: Path | None) -> None:
    for target in filter(None, (output, latent)):
        if target.exists() and target.samefile(source):
            raise Step1XError(f"{target} is the source, which is never overwritten. Choose another name.")
    if latent and latent.resolve() == output.resolve():
        raise Step1XError("--save-latent names the same file as -o. Choose another name.")
