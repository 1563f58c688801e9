"""The options that say how to edit."""

import argparse
from typing import Any

from ....engine.common.options import (
    EDIT_SPEEDS,
    MAX_CFG,
    MAX_CONTEXT,
    MAX_REACH,
    MAX_SEED,
    MAX_STEPS,
    MODES,
    MaskSettings,
)
from ....engine.common.text_files import read_text
from ....engine.imaging.sizing import MAX_LEVEL, MIN_LEVEL
from ....engine.releases import MINI, V1_1, defaults_for
from ...client.graphs import Choosing, EditSettings
from . import choosing
from .arguments import between, path


def add_options(parser: argparse.ArgumentParser, as_published: bool = False, with_speed: bool = True) -> None:
    """Without `with_speed`, the options that trade time for quality are left out: the speed, and the use of a judge.

    With `as_published`, the defaults give what the publisher's code gives, as a benchmark needs.
    """

    def default(name: str) -> str:
        return f"default: {getattr(V1_1, name):g}, and {getattr(MINI, name):g} for mini"

    group = parser.add_argument_group("settings")
    group.add_argument(
        "--seed",
        type=between(int, 0, MAX_SEED),
        default=0,
        metavar="N",
        help="the seed for the noise; another seed gives another result; default: 0",
    )
    group.add_argument(
        "--steps",
        type=between(int, 1, MAX_STEPS),
        metavar="N",
        help=f"the number of sampling steps; {default('steps')}",
    )
    group.add_argument(
        "--cfg",
        type=between(float, 1, MAX_CFG),
        metavar="X",
        help=f"the guidance scale; higher values follow the instruction more strongly; {default('cfg')}",
    )
    group.add_argument(
        "--size",
        type=between(int, MIN_LEVEL, MAX_LEVEL),
        metavar="N",
        help=f"edit at about N x N pixels, in the image's own aspect ratio; {default('size')}",
    )
    group.add_argument(
        "--denoise",
        type=between(float, 0, 1),
        default=1.0,
        metavar="X",
        help="the denoising strength; values below 1 change the image less; default: 1",
    )
    if with_speed:
        group.add_argument(
            "--speed",
            choices=EDIT_SPEEDS,
            default="exact",
            help="exact gives the publisher's result, balanced reuses some steps, fast reuses more but may miss a very "
            "small or faint edit, and turbo edits a small draft and draws only what changed at full size; "
            "default: exact",
        )
    group.add_argument(
        "--negative", default="", metavar="TEXT", help="the negative prompt: what the result should avoid"
    )
    group.add_argument(
        "--apostrophe-as-letter",
        action=argparse.BooleanOptionalAction,
        default=not as_published,
        help="read the ' in words such as dog's as a letter, or as the start of quoted text, as the publisher's code "
        f"for v1.0 and v1.1 does; default: {'as a quote' if as_published else 'as a letter'}",
    )
    group.add_argument(
        "--preamble-file",
        type=path,
        metavar="FILE",
        help="a text file to use instead of the publisher's preamble (the text before the instruction)",
    )

    group = parser.add_argument_group("keeping the rest of the image")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument(
        "--restore",
        choices=MODES,
        default="off" if as_published else "auto",
        help="local keeps only the changed regions and takes the rest from the source, detail applies a change of "
        "light or colour to the source, whole keeps the entire edit, auto chooses, "
        "and off makes no corrections; default: %(default)s",
    )
    choice.add_argument("--raw", dest="restore", action="store_const", const="off", help="the same as --restore off")
    for name, kind, most, meaning in (
        ("context", float, MAX_CONTEXT, "how much the model sees around the mask, in multiples of the mask's size"),
        ("grow", int, MAX_REACH, "enlarge the mask by N pixels"),
        ("feather", int, MAX_REACH, "fade the edit out over N pixels around the mask"),
    ):
        options: dict[str, Any] = {
            "type": between(kind, 0, most),
            "default": getattr(MaskSettings, name),
            "metavar": "N",
        }
        group.add_argument(f"--mask-{name}", **options, help=f"{meaning}; default: %(default)s")
    if with_speed:
        choosing.add_options(parser)


def chosen(args: argparse.Namespace, how: Choosing) -> EditSettings:
    defaults = defaults_for(args.model)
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
