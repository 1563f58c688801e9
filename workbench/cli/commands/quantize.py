"""`step1x quantize`."""

import argparse
from functools import partial
from typing import Any

from tqdm import tqdm

from ..model_loaders.parts import PARTS
from .arguments import path


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("quantize", help="turn a model or an encoder into one scaled-fp8 file")
    parser.set_defaults(run=run)
    parser.add_argument("source", type=path, metavar="SRC", help="a file or folder")
    parser.add_argument("-o", "--output", type=path, required=True, metavar="OUT", help="a .safetensors file")
    parser.add_argument(
        "--part", choices=("model", "encoder"), default="model", help="of a diffusers folder; default: model"
    )


def run(args: argparse.Namespace) -> None:
    from ..model_loaders.quantize import quantize_file  # imports torch, which is slow

    progress = partial(tqdm, unit="tensor", leave=False, disable=None)
    quantize_file(args.source, args.output, PARTS[args.part].component, progress)
    print(args.output)
