"""Argument types and options that several commands share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ....engine.common.errors import Step1XError

Number = TypeVar("Number", int, float)


def between(kind: type[Number], low: Number, high: Number) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        try:
            if low <= kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"{text!r} is not {noun} from {low} to {high}")

    return parse


def path(text: str) -> Path:
    return Path(text).expanduser()


def add_models_dir(parser: Any) -> None:
    parser.add_argument(
        "--models-dir", type=path, metavar="DIR", help="the models folder to use; default: ComfyUI's own"
    )


def check_distinct(inputs: Sequence[Path | None], outputs: Sequence[Path | None]) -> None:
    targets = [target for target in outputs if target]
    for target in targets:
        if target.exists() and any(given and given.exists() and target.samefile(given) for given in inputs):
            raise Step1XError(f"{target} is an input, which is never overwritten. Choose another name.")
    if len({target.resolve() for target in targets}) < len(targets):
        raise Step1XError("Two outputs have the same name. Rename one of them.")
