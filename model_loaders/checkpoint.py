"""Find a checkpoint's safetensors files, read their headers, and explain what is wrong with a bad one."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, listed
from ..engine.hub.catalogue import BUNDLES
from ..engine.hub.partial import is_being_downloaded
from ..engine.releases import RELEASES, Release, detect_release
from .marks import FORMAT_KEY, FORMAT_VERSION, MAX_HEADER, RELEASE_KEY

SUFFIXES = (".safetensors", ".sft")
SHARD = re.compile(r"(?P<stem>.+)-(?P<number>\d{5})-of-(?P<count>\d{5})\.safetensors")
FOLDER_FILES = ("diffusion_pytorch_model.safetensors", "model.safetensors")


def files_of(path: Path, component: str) -> list[Path]:
    """List the safetensors files of the checkpoint at `path`.

    `path` can be a file, one shard, a model's folder, or a diffusers pipeline folder with a `component` subfolder.
    """
    if (path / component).is_dir():
        path = path / component
    if is_being_downloaded(path):
        raise Step1XError(Notice("models.unfinished_download", path=path))
    if not path.is_dir():
        return _present(_all_shards(path, shard)) if (shard := SHARD.fullmatch(path.name)) else [path]
    # If there are variants such as .fp16, the index with the shortest name is the default one.
    if indexes := sorted(path.glob("*.safetensors.index*.json"), key=lambda index: len(index.name)):
        return _present([path / name for name in _shard_names(indexes[0])])
    files = sorted(file for file in path.glob("*.safetensors") if not file.name.startswith("."))
    for file in files:
        if file.name in FOLDER_FILES or SHARD.fullmatch(file.name) or len(files) == 1:
            return files_of(file, component)
    raise Step1XError(Notice("models.not_in_folder", folder=path, component=component))


def _shard_names(index: Path) -> list[str]:
    try:
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if names and all(Path(name).name == name for name in names):
            return names
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise Step1XError(Notice("models.bad_index", file=index))


def _all_shards(shard: Path, name: re.Match[str]) -> list[Path]:
    numbers = range(1, int(name["count"]) + 1)
    return [shard.with_name(f"{name['stem']}-{n:05}-of-{name['count']}.safetensors") for n in numbers]


def _present(shards: list[Path]) -> list[Path]:
    if missing := [shard.name for shard in shards if not shard.is_file()]:
        total, folder, names = len(shards), shards[0].parent, listed(missing[:5])
        if len(missing) == 1:
            raise Step1XError(Notice("models.missing_shard", total=total, folder=folder, name=names))
        raise Step1XError(Notice("models.missing_shards", count=len(missing), total=total, folder=folder, names=names))
    return shards


def read_header(file: Path) -> dict[str, Any]:
    """Return each tensor's dtype, shape and offsets. Raises an error if the file is damaged or incomplete."""
    return _read(file)[0]


def checkpoint_header(path: Path, component: str) -> dict[str, Any]:
    """Return the entries of all the checkpoint's files together."""
    return {key: entry for file in files_of(path, component) for key, entry in read_header(file).items()}


def read_metadata(file: Path) -> dict[str, str]:
    return _read(file)[1]


def _read(file: Path) -> tuple[dict[str, Any], dict[str, str]]:
    try:
        size = file.stat().st_size
        with file.open("rb") as stream:
            start = stream.read(64)
            length = int.from_bytes(start[:8], "little")
            if start[8:9] != b"{" or length > MAX_HEADER:
                raise Step1XError(_diagnose(file, start))
            stream.seek(8)
            text = stream.read(length)
    except OSError as error:
        raise Step1XError(Notice("models.unreadable", file=file, reason=error.strerror)) from None
    if len(text) < length:
        raise Step1XError(Notice("models.truncated_header", file=file))
    try:
        header = json.loads(text)
        metadata = dict(header.pop("__metadata__", None) or {})
        version = int(metadata.get(FORMAT_KEY, FORMAT_VERSION))
        expected = 8 + length + max((entry["data_offsets"][1] for entry in header.values()), default=0)
    except (ValueError, KeyError, TypeError, IndexError):
        raise Step1XError(Notice("models.damaged_header", file=file)) from None
    if size < expected:
        raise Step1XError(Notice("models.truncated", file=file, size=size, expected=expected))
    if size > expected:
        raise Step1XError(Notice("models.too_large", file=file, size=size, expected=expected))
    if version > FORMAT_VERSION:
        raise Step1XError(Notice("models.newer_format", file=file, version=version))
    return header, metadata


def _diagnose(file: Path, start: bytes) -> Notice:
    if start.startswith(b"version https://git-lfs"):
        return Notice("models.lfs_pointer", file=file)
    if start.lstrip().startswith((b"<", b"{")):
        return Notice("models.web_page", file=file)
    if start.startswith(b"GGUF"):
        return Notice("models.gguf", file=file)
    if start.startswith((b"PK", b"\x80")):
        return Notice("models.pickle", file=file)
    if len(start) < 9:
        return Notice("models.empty", file=file)
    return Notice("models.not_safetensors", file=file)


def is_scaled(keys: Collection[str]) -> bool:
    """Whether a checkpoint is quantised with scales, in ComfyUI's current format or its older one."""
    return any(key.endswith((".weight_scale", ".scale_weight", ".comfy_quant")) for key in keys)


def encoder_release(file: Path) -> Release | None:
    """Identify an encoder's release from the pipeline folder it is in, or from the metadata of `step1x quantize`."""
    if file.parent.name != "text_encoder":
        return RELEASES.get(read_metadata(file).get(RELEASE_KEY, ""))
    model = file.parent.parent / "transformer"
    if not model.is_dir() or is_being_downloaded(model):  # only the encoder has been downloaded
        published = (name for name, bundle in BUNDLES.items() if bundle.encoder.name == file.parent.parent.name)
        return RELEASES.get(read_metadata(file).get(RELEASE_KEY) or next(published, ""))
    try:
        return detect_release(checkpoint_header(model.parent, "transformer"))
    except Step1XError:
        # The model loader reports a damaged transformer. Here it only means that the release is unknown.
        return None


def describe(keys: Collection[str]) -> Notice:
    """Guess what kind of model a checkpoint is, for the error that says the wrong file was chosen."""
    signs = {
        "lora_": Notice("models.a_lora"),
        "connector.global_proj_out": Notice("models.a_step1x_model"),
        "double_blocks.": Notice("models.a_flux_model"),
        "single_transformer_blocks.": Notice("models.a_flux_model"),
        "input_blocks.": Notice("models.a_stable_diffusion_model"),
        "transformer_blocks.": Notice("models.another_diffusion_model"),
        "decoder.conv": Notice("models.a_vae"),
        "encoder.block.0.": Notice("models.a_t5_encoder"),
        "text_model.encoder.": Notice("models.a_clip_encoder"),
        "embed_tokens.": Notice("models.a_language_model"),
    }
    found = (kind for sign, kind in signs.items() if any(sign in key for key in keys))
    return next(found, Notice("models.another_kind"))
