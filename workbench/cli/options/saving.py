"""The options that `edit` and `restore` share for saving a result."""

import argparse
from pathlib import Path
from typing import Any

from ....engine.imaging.photos.metadata.record import Sharing
from ...api.saving import Outputs
from .arguments import add_number, add_path


def add_options(parser: argparse.ArgumentParser, for_folders: str = "") -> Any:
    """Returns their argument group."""
    group = parser.add_argument_group("the result")
    add_path(
        group,
        "--layer-out",
        f"also save the change alone, on transparency, to lay over the source in a photo editor{for_folders}",
    )
    add_path(group, "--mask-out", f"also save a mask that is white where the result comes from the edit{for_folders}")
    add_number(
        group,
        "--quality",
        (1, 100),
        "the quality of a JPEG or WebP result; default: 95 for JPEG, and lossless for WebP",
    )
    group.add_argument(
        "--keep-location", action="store_true", help="keep the place where the photo was taken in its metadata"
    )
    group.add_argument(
        "--no-ai-label", action="store_true", help="do not say in the metadata that a model edited the photo"
    )
    return group


def outputs(args: argparse.Namespace, result: Path) -> Outputs:
    sharing = Sharing(args.keep_location, not args.no_ai_label)
    return Outputs(result, args.layer_out, args.mask_out, args.quality, sharing)
