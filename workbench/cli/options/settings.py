"""The options that say how to edit."""

import argparse
from typing import Any

from ..client.graphs import Choosing, EditSettings
from ..imaging.sizing import MAX_LEVEL, MIN_LEVEL
from ..model.releases import MINI, V1_1
from ..settings import MAX_CFG, MAX_CONTEXT, MAX_REACH, MAX_SEED, MAX_STEPS, MODES, SPEEDS, MaskSettings
from ..text_files import read_text
from . import choosing
from .arguments import between, path


def add_options(parser: argparse.ArgumentParser, restore: str = "auto") -> None:
    def default(name: str) -> str:
        return f"default: {getattr(V1_1, name):g}, and {getattr(MINI, name):g} for mini"

    group = parser.add_argument_group("settings")
    group.add_argument("--seed", type=between(int, 0, MAX_SEED), default=0, metavar="N", help="default: 0")
    group.add_argument("--steps", type=between(int, 1, MAX_STEPS), metavar="N", help=default("steps"))
    group.add_argument("--cfg", type=between(float, 1, MAX_CFG), metavar="X", help=default("cfg"))
    group.add_argument("--size", type=between(int, MIN_LEVEL, MAX_LEVEL), metavar="N", help=default("size"))
    group.add_argument("--denoise", type=between(float, 0, 1), default=1.0, metavar="X", help="below 1 changes less")
    group.add_argument("--speed", choices=SPEEDS, default="exact", help="default: exact")
    group.add_argument("--negative", default="", metavar="TEXT", help="what to steer away from")
    group.add_argument("--apostrophe-as-letter", action="store_true", help="do not take the ' in dog's for a quote")
    group.add_argument("--preamble-file", type=path, metavar="FILE", help="text to use for the publisher's preamble")

    group = parser.add_argument_group("what is kept")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--restore", choices=MODES, default=restore, help="default: %(default)s")
    choice.add_argument("--raw", dest="restore", action="store_const", const="off", help="the same as --restore off")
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
        group.add_argument(f"--mask-{name}", f"--{name}", **options, help=f"{meaning}; default: %(default)s")
    choosing.add_options(parser)


def chosen(args: argparse.Namespace, how: Choosing) -> EditSettings:
    defaults = MINI if args.model == MINI.name else V1_1
    return EditSettings(
        seed=args.seed,
        steps=args.steps or defaults.steps,
        cfg=args.cfg or defaults.cfg,
        size=args.size or defaults.size,
        denoise=args.denoise,
        speed=args.speed,
        restore=args.restore,
        masking=MaskSettings(args.mask_context, args.mask_grow, args.mask_feather),
        negative=args.negative,
        apostrophe_as_letter=args.apostrophe_as_letter,
        preamble=read_text(args.preamble_file) if args.preamble_file else "",
        choosing=how,
    )
