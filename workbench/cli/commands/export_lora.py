"""`step1x export-lora`."""

import argparse
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ...api.saving import check_distinct
from ..options.arguments import add_output, add_path


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("export-lora", help="save a copy of a trained LoRA that diffusers can load")
    parser.set_defaults(run=run)
    add_path(parser, "lora", "a LoRA from this pack or from the publisher's trainer")
    add_output(parser, "the .safetensors file to write")


def run(args: argparse.Namespace) -> None:
    from ....model_loaders.lora.export import export_for_diffusers  # imports torch, which is slow

    if args.output.suffix != ".safetensors":
        raise Step1XError(f"Cannot write {args.output}. End its name with .safetensors.")
    check_distinct([args.lora], [args.output])
    if args.output.exists():
        raise Step1XError(f"{args.output} already exists. Choose another name, or remove it.")
    atomic.check_writable(args.output)
    export_for_diffusers(args.lora, args.output)
    print(args.output)
