"""Argument types and options that several commands share."""

import argparse
import codecs
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..errors import Step1XError
from ..hub import texts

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
    parser.add_argument("--models-dir", type=path, metavar="DIR", help="ComfyUI's models folder, if not its usual one")


def read_text(file: Path) -> str:
    """A text file as any editor saves it."""
    with file.open("rb") as stream:
        data = stream.read(texts.MAX_BYTES + 1)
    if len(data) > texts.MAX_BYTES:
        raise Step1XError(f"{file} is over {texts.MAX_BYTES // 2**20} MB, which is the limit. Check that it is text.")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = texts.clean(data.decode("utf-16" if is_utf16 else "utf-8"))
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise Step1XError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    if not text:
        raise Step1XError(f"{file} is empty. Put the text in it, or leave the option out.")
    return text
