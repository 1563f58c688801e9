"""Errors whose messages are shown to the user."""

import errno
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from .notices import Notice, Words

EXTRAS = {"bench": "pyarrow", "ray": "ray", "xformers": "xformers"}
"""The package that each extra adds."""
PHOTO_PACKAGES = ("pillow_heif", "rawpy", "tifffile", "imagecodecs")
ADDED_PACKAGES = {package: package.replace("_", "-") for package in PHOTO_PACKAGES} | {
    "chardet": "chardet>=7.8",
    "psd_tools": "psd-tools",
}
"""What pip is asked for, by module. These are in requirements.txt, but a bare clone lacks them, as ComfyUI does."""
NO_INSTRUCTION = Notice("common.no_instruction")


class Step1XError(Exception):
    """An error that the user can fix. The message names the cause, then the remedy.

    Give it a `Notice` if a node can raise it, so that it is translated.
    """


class Step1XWarning(UserWarning):
    """The Python API issues this for a result that may not be what the user wanted."""


class TooLongError(Step1XError):
    """The instruction is too long. Other instructions may still work with the same models and settings."""


class WrongModelError(Step1XError):
    """The model does not suit the node that it is connected to.

    `js/messages.js` knows this class and the next two by name, and shows their messages on the loader.
    """


class WrongEncoderError(Step1XError):
    pass


class WrongVAEError(Step1XError):
    pass


class NoRowsError(Step1XError):
    pass


class DiskFullError(Step1XError):
    """It stops a run over many images, because each further result would be thrown away."""


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError(Notice("files.disk_full", error=str(error))) from error
        raise Step1XError(Notice("files.system_error", error=str(error))) from error


def first_line(error: BaseException) -> str:
    """Returns the first line of another library's error, for quoting in our own message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:400]


def pip_command(*requirements: str) -> str:
    """Returns a pip command for this Python.

    ComfyUI Portable and Desktop have their own Python, which a bare `pip` does not install into.
    """
    return f'"{sys.executable}" -m pip install ' + " ".join(f'"{each}"' for each in requirements)


def missing_extra(extra: str, purpose: Words) -> Step1XError:
    return Step1XError(Notice("files.missing_extra", purpose=purpose, extra=extra, command=pip_command(EXTRAS[extra])))


def imported(package: str, purpose: Words) -> ModuleType:
    """Imports one of `ADDED_PACKAGES`. If it is missing, the error has one command that installs them all."""
    try:
        return importlib.import_module(package)
    except ImportError:
        name, command = package.replace("_", "-"), pip_command(*ADDED_PACKAGES.values())
        raise Step1XError(Notice("files.missing_package", purpose=purpose, package=name, command=command)) from None
