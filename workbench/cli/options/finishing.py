"""The options that `edit` and `restore` share for finishing and saving a result."""

import argparse
from typing import Any

from ....engine.imaging.files import Sharing
from .arguments import between, path


def add_options(parser: argparse.ArgumentParser, fill: str, for_folders: str = "") -> Any:
    """Returns their argument group. `fill` is the help for --fill-transparent."""
    group = parser.add_argument_group("the result")
    add_blending(group, fill)
    group.add_argument(
        "--layer-out",
        type=path,
        metavar="FILE",
        help=f"also save the change alone, on transparency, to lay over the source in a photo editor{for_folders}",
    )
    group.add_argument(
        "--mask-out",
        type=path,
        metavar="FILE",
        help=f"also save a mask that is white where the result comes from the edit{for_folders}",
    )
    group.add_argument(
        "--quality",
        type=between(int, 1, 100),
        metavar="N",
        help="the quality of a JPEG or WebP result; default: 95 for JPEG, and lossless for WebP",
    )
    group.add_argument(
        "--keep-location", action="store_true", help="keep the place where the photo was taken in its metadata"
    )
    group.add_argument(
        "--no-ai-label", action="store_true", help="do not say in the metadata that a model edited the photo"
    )
    return group


def sharing(args: argparse.Namespace) -> Sharing:
    return Sharing(args.keep_location, not args.no_ai_label)


def add_blending(group: Any, fill: str) -> None:
    group.add_argument(
        "--strength",
        type=between(float, 0, 1),
        default=1.0,
        metavar="X",
        help="fade the edit, as a layer's opacity does; 0 gives the source; default: 1",
    )
    group.add_argument("--fill-transparent", action="store_true", help=fill)


def add_edit_profile(parser: Any) -> None:
    parser.add_argument(
        "--edit-profile",
        choices=("auto", "srgb", "source"),
        default="auto",
        help="how to read an edit that has no colour profile, if the source is not sRGB; default: auto",
    )
