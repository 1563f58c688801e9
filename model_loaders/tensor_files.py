"""Read and write safetensors files one tensor at a time.

The safetensors library maps or loads a whole file at once, and a 25 GB checkpoint may not fit in memory.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

from ..engine.common import atomic
from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from .marks import packed_header

_DTYPES = {
    "F64": torch.float64,
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
    "I64": torch.int64,
    "U8": torch.uint8,
}
# int8 is missing from `_DTYPES` because it is only written. A source file with int8 tensors is already quantised.
_NAMES = {dtype: name for name, dtype in _DTYPES.items()} | {torch.int8: "I8"}


def empty_tensor(entry: dict[str, Any], device: str) -> Tensor:
    """Return an unfilled tensor with the shape and dtype of an entry in a file's header."""
    if entry["dtype"] not in _DTYPES:
        raise Step1XError(Notice("precision.quantised_tensors", dtype=entry["dtype"]))
    return torch.empty(entry["shape"], dtype=_DTYPES[entry["dtype"]], device=device)


def read_tensor(file: Path, entry: dict[str, Any]) -> Tensor:
    tensor = empty_tensor(entry, "cpu")
    with file.open("rb") as stream:
        stream.seek(8 + int.from_bytes(stream.read(8), "little") + entry["data_offsets"][0])
        stream.readinto(bytes_of(tensor))
    return tensor


class FileLayout:
    """Where each tensor goes in a file. With every shape and dtype known up front, tensors can arrive in any order."""

    def __init__(self, placeholders: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
        self._entries: dict[str, Any] = {"__metadata__": metadata}
        end = 0
        # Put the largest dtypes first, so that every tensor is aligned and can be used directly from a memory map.
        for key, tensor in sorted(placeholders.items(), key=lambda item: -item[1].element_size()):
            start, end = end, end + tensor.nbytes
            shape = list(tensor.shape)
            self._entries[key] = {"dtype": _NAMES[tensor.dtype], "shape": shape, "data_offsets": [start, end]}
        self.header = packed_header(json.dumps(self._entries).encode())
        self.size = len(self.header) + end

    def write(self, stream: BinaryIO, tensors: Iterable[tuple[str, Tensor]]) -> None:
        for key, tensor in tensors:
            stream.seek(len(self.header) + self._entries[key]["data_offsets"][0])
            stream.write(bytes_of(tensor.contiguous()))


def write_tensors(
    path: Path, placeholders: Mapping[str, Tensor], tensors: Iterable[tuple[str, Tensor]], metadata: dict[str, str]
) -> None:
    """Write a file. `placeholders` gives every shape and dtype up front, so `tensors` can arrive in any order."""
    layout = FileLayout(placeholders, metadata)
    atomic.check_space(path, layout.size)
    with atomic.replacing(path) as scratch, scratch.open("wb") as stream:
        stream.write(layout.header)
        layout.write(stream, tensors)


def bytes_of(tensor: Tensor) -> Any:
    """Return a writable view of a contiguous tensor's memory."""
    return tensor.reshape(-1).view(torch.uint8).numpy()
