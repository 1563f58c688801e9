"""Prints the pack's messages on standard error, above any progress bar."""

import sys
from collections.abc import Iterable
from typing import Any

from ...engine.common.notices import Message, note
from ...engine.common.text_files import printable

_PREFIXES = {"note": "", "warning": "warning: ", "error": "failed: "}


def print_message(message: Message) -> None:
    # tqdm writes above its bars. It is slow to import, and there is no bar until a command has done that.
    write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
    write(printable(f"{_PREFIXES[message.level]}{message}"), file=sys.stderr)


def tell_cards(entries: Iterable[dict[str, Any]]) -> None:
    """Says what the judge said about each try or round."""
    for entry in entries:
        parts = [entry["title"] + " (kept)" * entry["best"]]
        parts += [f"{bar['label'].lower()} {bar['value']:.2f}" for bar in entry["bars"]]
        parts += [f"{label.lower()}: {text}" for label, text in entry["lines"] if label in ("Rewritten", "Asked")]
        note(", ".join(filter(None, [*parts, *entry["alerts"]])))
