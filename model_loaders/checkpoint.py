"""Read a checkpoint, be it one safetensors file or a folder of shards, and say what is wrong with a bad one."""

import json
import re
import struct
from pathlib import Path
from typing import Any

from ..errors import Step1XError

SUFFIXES = (".safetensors", ".sft")
SHARD = re.compile(r"(?P<stem>.+)-(?P<number>\d{5})-of-(?P<count>\d{5})\.safetensors")
FOLDER_FILES = ("diffusion_pytorch_model.safetensors", "model.safetensors")
_MAX_HEADER = 100 * 2**20


def files_of(path: Path, component: str) -> list[Path]:
    """The files behind `path`: a file, a shard, a model's folder, or a pipeline folder that has `component`."""
    if (path / component).is_dir():
        path = path / component
    if not path.is_dir():
        return _all_shards(path) if SHARD.fullmatch(path.name) else [path]
    # The shortest name is the plain one, where variants such as .fp16 lie beside it.
    if indexes := sorted(path.glob("*.safetensors.index*.json"), key=lambda index: len(index.name)):
        return _present([path / name for name in _shard_names(indexes[0])])
    files = sorted(file for file in path.glob("*.safetensors") if not file.name.startswith("."))
    for file in files:
        if file.name in FOLDER_FILES or SHARD.fullmatch(file.name) or len(files) == 1:
            return files_of(file, component)
    raise Step1XError(f"The folder {path} holds no {component} in safetensors format. Download it again, in full.")


def _shard_names(index: Path) -> list[str]:
    try:
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if names and all(Path(name).name == name for name in names):
            return names
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise Step1XError(f"{index} is not a valid index of the shards beside it. Download it again.")


def _all_shards(shard: Path) -> list[Path]:
    match = SHARD.fullmatch(shard.name)
    assert match
    numbers = range(1, int(match["count"]) + 1)
    return _present([shard.with_name(f"{match['stem']}-{n:05}-of-{match['count']}.safetensors") for n in numbers])


def _present(shards: list[Path]) -> list[Path]:
    if missing := [shard.name for shard in shards if not shard.is_file()]:
        raise Step1XError(
            f"{len(missing)} of the {len(shards)} shards in {shards[0].parent} "
            f"{'is' if len(missing) == 1 else 'are'} missing: {', '.join(missing[:5])}. Finish the download."
        )
    return shards


def read_header(file: Path) -> dict[str, Any]:
    """Each tensor's dtype, shape and place in a safetensors file that is all there."""
    try:
        size = file.stat().st_size
        with file.open("rb") as stream:
            start = stream.read(64)
            length = struct.unpack("<Q", start[:8].ljust(8, b"\0"))[0]
            if start[8:9] != b"{" or length > _MAX_HEADER:
                raise Step1XError(f"{file} {_diagnose(start)}")
            stream.seek(8)
            text = stream.read(length)
    except OSError as error:
        raise Step1XError(f"Cannot read {file}: {error.strerror}. Check that it is there and readable.") from None
    if len(text) < length:
        raise Step1XError(f"{file} is truncated: it ends inside its header. Download it again.")
    try:
        header = {key: entry for key, entry in json.loads(text).items() if key != "__metadata__"}
        expected = 8 + length + max((entry["data_offsets"][1] for entry in header.values()), default=0)
    except (ValueError, KeyError, TypeError, IndexError):
        raise Step1XError(f"{file} is damaged: its header cannot be read. Download it again.") from None
    if size != expected:
        fault = "truncated" if size < expected else "damaged"
        raise Step1XError(f"{file} is {fault}: it has {size:,} bytes and should have {expected:,}. Download it again.")
    return header


def _diagnose(start: bytes) -> str:
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the weights. Run `git lfs pull` in its folder, or download the file itself."
    if start.lstrip().startswith((b"<", b"{")):
        return "is a web page or an error message, not the weights. Download it again with the direct link."
    if start.startswith(b"GGUF"):
        return "is a GGUF file. Load it with the ComfyUI-GGUF pack's loaders."
    if start.startswith((b"PK", b"\x80")):
        return "is a pickle or zip file, which could run code and is not opened. Use the safetensors version."
    if len(start) < 9:
        return "is empty or truncated. Download it again."
    return "is not a safetensors file. Download it again."
