"""Gives a Python caller what was said during its call: in the result, and as Python warnings."""

import functools
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ...engine.common.errors import Step1XWarning
from ...engine.common.notices import Message, collected, tell, texts

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Any)


@contextmanager
def reporting() -> Iterator[list[Message]]:
    """Yields what is said in the block. Afterwards a command that listens hears it, or else warnings are issued."""
    said: list[Message] = []
    try:
        with collected() as said:
            yield said
    finally:
        tell(said, otherwise=_issue)


def reported(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Fills in the `warnings` of the call's result, and its `notes` if it has them."""

    @functools.wraps(call)
    def filling(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        with reporting() as said:
            result = call(*given, **named)
        notes = {"notes": tuple(texts(said, "note"))} if hasattr(result, "notes") else {}
        return replace(result, warnings=tuple(texts(said, "warning")), **notes)

    return filling


def _issue(message: Message) -> None:
    """The warning points at the first line that is not in this package, which is the user's."""
    if message.level == "warning":
        files = [Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe())]
        is_ours = [file.parent == files[0].parent or file.stem in ("contextlib", "notices") for file in files]
        warnings.warn(str(message), Step1XWarning, stacklevel=is_ours.index(False) + 1)
