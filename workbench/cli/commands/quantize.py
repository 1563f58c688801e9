"""`step1x quantize`."""

import argparse
from functools import partial
from typing import Any

from tqdm import tqdm

from ....engine.common.options import FORMAT_NAMES
from ....model_loaders.parts import PARTS
from ..options.arguments import add_output, add_path


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "quantize", help="convert a model or an encoder to one int8 or fp8 file of half the size"
    )
    parser.set_defaults(run=run)
    add_path(parser, "source", "the model or encoder to convert: a file or a folder", metavar="SRC")
    add_output(parser, "the .safetensors file to write")
    parser.add_argument(
        "--part",
        choices=("model", "encoder"),
        default="model",
        help="which part of a diffusers folder to convert; default: model",
    )
    parser.add_argument(
        "--format",
        choices=FORMAT_NAMES,
        default="int8",
        help="the weight format to write; int8 is faster and more accurate than fp8; default: int8",
    )


def run(args: argparse.Namespace) -> None:
    from ....model_loaders.quantization.write_file import quantize_file  # imports torch, which is slow

    progress = partial(tqdm, unit="tensor", leave=False, disable=None)
    quantize_file(args.source, args.output, PARTS[args.part].component, progress, args.format)
    print(args.output)
