"""The kinds of argument that several commands share. A `group` is a parser, or one of its argument groups."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

Number = TypeVar("Number", int, float)


def between(kind: type[Number], low: Number, high: Number) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        with suppress(ValueError):
            if low <= kind(text) <= high:
                return kind(text)
        noun = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"{text!r} is not {noun} from {low} to {high}")

    return parse


def path(text: str) -> Path:
    return Path(text).expanduser()


def add_number(group: Any, name: str, limits: tuple[Any, Any], about: str, kind: type = int, **traits: Any) -> None:
    about += "; default: %(default)s" * ("default" in traits)
    group.add_argument(name, type=between(kind, *limits), help=about, **{"metavar": "N"} | traits)


def add_path(group: Any, name: str, about: str, **traits: Any) -> None:
    metavar = "FILE" if name.startswith("-") else name.upper()
    group.add_argument(name, type=path, help=about, **{"metavar": metavar} | traits)


def add_output(group: Any, about: str, metavar: str = "OUT", **traits: Any) -> None:
    group.add_argument("-o", "--output", type=path, required=True, metavar=metavar, help=about, **traits)


def add_instruction(group: Any) -> None:
    group.add_argument(
        "instruction",
        nargs="?",
        metavar="INSTRUCTION",
        help="what to change, in English or Chinese; default: the .txt file beside each image, which in a folder also "
        "wins over this",
    )
