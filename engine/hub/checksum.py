"""A SHA-256 that can be saved half-way and continued after a restart.

A model that is converted as it arrives is never on disk in its published form, so the part that has arrived cannot be
read again for the checksum. hashlib cannot save its state. This module therefore calls the OpenSSL library that hashlib
uses, whose SHA256_CTX is a public structure without pointers.
"""

import _hashlib
import ctypes
import hashlib
import sys
from functools import cache
from pathlib import Path

import psutil

_STATE_BYTES = 112


class Checksum:
    def __init__(self, saved: str = "") -> None:
        self._state = ctypes.create_string_buffer(bytes.fromhex(saved), _STATE_BYTES)
        if not saved:
            _openssl().SHA256_Init(self._state)

    def update(self, data: bytes) -> None:
        _openssl().SHA256_Update(self._state, data, ctypes.c_size_t(len(data)))

    def saved(self) -> str:
        return self._state.raw.hex()

    def hexdigest(self) -> str:
        digest = ctypes.create_string_buffer(32)
        _openssl().SHA256_Final(digest, Checksum(self.saved())._state)
        return digest.raw.hex()


def is_available() -> bool:
    """False if this Python hides its OpenSSL, as some builds that contain their own copy do."""
    try:
        (first := Checksum()).update(b"a" * 100)
        (second := Checksum(first.saved())).update(b"b")
    except (OSError, AttributeError, StopIteration):
        return False
    return second.hexdigest() == hashlib.sha256(b"a" * 100 + b"b").hexdigest()


@cache
def _openssl() -> ctypes.CDLL:
    module = getattr(_hashlib, "__file__", None)  # there is none if the module is built into Python
    if sys.platform == "win32":  # Windows does not search a library's dependencies for a function
        loaded = (Path(each.path) for each in psutil.Process().memory_maps())
        module = str(next(file for file in loaded if file.name.lower().startswith("libcrypto")))
    return ctypes.CDLL(module)
