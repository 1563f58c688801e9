"""`step1x restore`."""

import argparse
from typing import Any

from ....engine.common.notices import note
from ....engine.common.options import RESTORING_OPTIONS
from ....engine.imaging.photos.reading import read_photo
from ...api.editor import restore
from ...api.results import save_result
from ...api.saving import check_distinct, check_lut_file
from ..options import flags, saving
from ..options.arguments import add_output, add_path
from ..options.flags import given_in


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "restore", help="keep only what an edit changed and take the rest from the source; works with any editor"
    )
    parser.set_defaults(run=run)
    add_path(parser, "source", "the image before the edit")
    add_path(parser, "edited", "the editor's result, at any resolution")
    add_output(parser, "where to save the result; use .png to keep unchanged pixels exact")
    saving.add_options(parser)
    parser.add_argument(
        "--instruction",
        default="",
        metavar="TEXT",
        help="what the editor was asked to do; it helps to tell a wanted change of colour from an unwanted one",
    )
    flags.add(parser, [*RESTORING_OPTIONS, "edit_profile"])
    add_path(
        parser,
        "--lut-out",
        "also save the edit as a .cube LUT, for other photos or a video; it must be a pure colour grade",
    )


def run(args: argparse.Namespace) -> None:
    photo = read_photo(args.source)
    check_distinct([args.source, args.edited], [args.output, args.mask_out, args.layer_out, args.lut_out])
    if args.lut_out:
        check_lut_file(args.lut_out)
    outputs = saving.outputs(args, args.output)
    outputs.check(photo, args.fill_transparent)
    result = restore(photo, args.edited, args.instruction, **given_in(args))
    save_result(result, outputs)
    print(args.output)
    if args.lut_out:  # last, so that the result is saved even if the edit is not a grade
        note(result.save_lut(args.lut_out))
        print(args.lut_out)
