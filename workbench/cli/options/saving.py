"""The options that `edit` and `restore` share for saving a result."""

import argparse
from typing import Any

from ....engine.imaging.photos.metadata.record import Sharing
from .arguments import between, path


def add_options(parser: argparse.ArgumentParser, for_folders: str = "") -> Any:
    """Returns their argument group."""
    group = parser.add_argument_group("the result")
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
