"""Prints the pack's messages on standard error, above any progress bar."""

import sys

from tqdm import tqdm

from ...engine.common.notices import Message
from ...engine.common.text_files import printable

_PREFIXES = {"note": "", "warning": "warning: ", "error": "failed: "}


def print_message(message: Message) -> None:
    tqdm.write(printable(f"{_PREFIXES[message.level]}{message}"), file=sys.stderr)
