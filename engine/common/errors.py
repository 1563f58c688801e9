"""The error that users are meant to read."""

import sys

EXTRAS = {"bench": "pyarrow", "ray": "ray"}
"""The package that each extra adds."""


class Step1XError(Exception):
    """A fault that the user can put right. The message names the cause, then the remedy."""


class TooLongError(Step1XError):
    """The fault is the instruction's alone."""


class NoRowsError(Step1XError):
    pass


def first_line(error: BaseException) -> str:
    """Of another library's error, to quote in ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:400]


def pip_command(requirement: str) -> str:
    """ComfyUI Portable and Desktop have a Python of their own, which a bare `pip` does not reach."""
    return f'"{sys.executable}" -m pip install "{requirement}"'


def missing_extra(extra: str, purpose: str) -> Step1XError:
    return Step1XError(f"{purpose} needs the {extra} extra. Run: {pip_command(EXTRAS[extra])}")
