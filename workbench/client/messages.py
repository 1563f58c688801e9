"""Prints the nodes' warnings and notes on standard error."""

import sys

from tqdm import tqdm

from ...engine.common.text_files import printable
from .api import Graph, Result

_LOADERS = ("Step1XLoadModel", "Step1XLoadEncoder", "Step1XLoadLoRA")


def print_warnings_and_notes(result: Result, prefix: str = "") -> None:
    for warning in dict.fromkeys(result.warnings):
        tqdm.write(printable(f"warning: {prefix}{warning}"), file=sys.stderr)
    for note in result.notes:
        tqdm.write(printable(prefix + note), file=sys.stderr)


class LoaderMessages:
    """Prints the loaders' messages once in a command that edits many images. ComfyUI repeats them for every image."""

    def __init__(self) -> None:
        self._printed = False

    def print_once(self, graph: Graph, result: Result) -> Result:
        """Prints the loaders' messages on the first call, and returns the result without them."""
        loaders = {name for name in result.outputs if graph.get(name, {}).get("class_type") in _LOADERS}
        if not self._printed:
            print_warnings_and_notes(Result({name: each for name, each in result.outputs.items() if name in loaders}))
        self._printed = True
        return Result({name: each for name, each in result.outputs.items() if name not in loaders})
