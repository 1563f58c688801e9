"""`step1x restore`."""

import argparse
import sys
from typing import Any

from ....engine.common.options import MODES
from ....engine.common.text_files import printable
from ....engine.imaging.files import read_photo
from ....engine.imaging.restore import Finishing, restore
from ..options import finishing
from ..options.arguments import check_distinct, path
from .saving import Outputs


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "restore", help="keep only what an edit changed and take the rest from the source; works with any editor"
    )
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SOURCE", help="the image before the edit")
    parser.add_argument("edited", type=path, metavar="EDITED", help="the editor's result, at any resolution")
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        required=True,
        metavar="OUT",
        help="where to save the result; use .png to keep unchanged pixels exact",
    )
    finishing.add_options(parser, "keep what the editor drew in the source's transparent parts")
    parser.add_argument(
        "--instruction",
        default="",
        metavar="TEXT",
        help="what the editor was asked to do; it helps to tell a wanted change of colour from an unwanted one",
    )
    parser.add_argument(
        "--restore",
        "--mode",
        choices=MODES,
        default="auto",
        help="local keeps only the changed regions, detail applies a change of light or colour to the source, "
        "whole and off keep the entire edit, and auto chooses; default: auto",
    )
    parser.add_argument(
        "--edit-profile",
        choices=("auto", "srgb", "source"),
        default="auto",
        help="how to read an edit that has no colour profile, if the source is not sRGB; default: auto",
    )


def run(args: argparse.Namespace) -> None:
    photo = read_photo(args.source)
    edited = read_photo(args.edited).in_profile_of(photo, args.edit_profile)
    check_distinct([args.source, args.edited], [args.output, args.mask_out, args.layer_out])
    outputs = Outputs(args.output, args.layer_out, args.mask_out, args.quality)
    outputs.check(photo, args.fill_transparent)
    how = Finishing(args.instruction, args.strength, may_be_reframed=True, fill_transparent=args.fill_transparent)
    restored = restore(photo.view(), edited.view(), args.restore, finishing=how)
    warnings = [*restored.warnings, *["the edit changed nothing."] * restored.is_unchanged]
    warnings += outputs.save(photo, restored.pixels, restored.mask)
    notes = [
        f"{file.name}: {note}" for file, each in ((args.source, photo), (args.edited, edited)) for note in each.notes
    ]
    for line in (*notes, restored.message, *(f"warning: {warning}" for warning in warnings)):
        print(printable(line), file=sys.stderr)
    print(args.output)
