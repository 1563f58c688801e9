"""`step1x restore`."""

import argparse
import sys
from typing import Any

import numpy as np
from PIL import Image

from ..imaging.files import Photo, check_writable, read_photo, write_mask, write_photo
from ..imaging.restore import check_same_shape, restore
from ..settings import MODES
from .arguments import check_distinct, path


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("restore", help="keep only what an edit changed; works on any editor's result")
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SOURCE", help="the picture before the edit")
    parser.add_argument("edited", type=path, metavar="EDITED", help="the editor's result, at any resolution")
    parser.add_argument("-o", "--output", type=path, required=True, metavar="OUT", help="use .png to keep pixels exact")
    parser.add_argument("--mask-out", type=path, metavar="FILE", help="also write where the result is not the source")
    parser.add_argument("--restore", "--mode", choices=MODES, default="auto", help="default: auto")


def run(args: argparse.Namespace) -> None:
    photo, edited = read_photo(args.source), read_photo(args.edited).rgb
    check_same_shape(photo.rgb.size, edited.size)
    check_distinct([args.source, args.edited], [args.output, args.mask_out])
    check_writable(args.output, photo)
    if args.mask_out:
        check_writable(args.mask_out, Photo(photo.rgb))
    restored = restore(np.asarray(photo.rgb), edited, args.restore)
    if args.mask_out:
        write_mask(args.mask_out, Image.fromarray(np.ceil(restored.mask.clip(max=1) * 255).astype(np.uint8)))
    write_photo(args.output, photo.with_pixels(Image.fromarray(restored.pixels)))
    print(restored.message, file=sys.stderr)
    if restored.is_unchanged:
        print("warning: the edit changed nothing.", file=sys.stderr)
    print(args.output)
