"""The entry point. It parses the arguments, runs the command, and turns errors into a message and an exit status."""

import argparse
import importlib
import io
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

from ...engine.common.errors import Step1XError, explaining_os_errors
from ...engine.common.notices import listening
from .terminal import print_message

COMMANDS = (
    "edit",
    "compare",
    "restore",
    "score",
    "bench",
    "agree",
    "study",
    "dataset",
    "train",
    "export-lora",
    "download",
    "quantize",
    "doctor",
)
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # a new flag could break scripts that abbreviate an old one


def build_parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = _Parser(prog="step1x", description="Step1X-Edit on the command line, through ComfyUI.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in names:
        importlib.import_module(f"{__package__}.commands.{name.replace('-', '_')}").add_parser(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Importing every command would take a second.
    parser = build_parser([name for name in argv[:1] if name in COMMANDS] or COMMANDS)
    args, rest = parser.parse_known_args(argv)
    # Python 3.11's argparse loses an optional positional argument that follows an option.
    if len(rest) == 1 and not rest[0].startswith("-") and getattr(args, "instruction", "") is None:
        args.instruction = rest.pop()
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's encoding may be unable to represent Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, _interrupt)
    try:
        with explaining_os_errors(), listening(print_message):
            args.run(args)
    except Step1XError as error:
        print(f"step1x: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("step1x: stopped.", file=sys.stderr)
        return 130
    return 0


def _interrupt(number: int, frame: FrameType | None) -> None:
    for ending in _ENDINGS:  # a terminal that closes sends its signal twice, and the second must not stop the clean-up
        signal.signal(ending, lambda *_: None)
    raise KeyboardInterrupt
