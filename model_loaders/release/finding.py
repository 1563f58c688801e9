"""Find the files of a release among those that the user already has.

A model is recognised by its tensors, whatever it is called. Encoders and VAEs must also have a usual name, because
fine-tuned ones and those of other models have the same tensors.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, Words
from ...engine.hub.catalogue import BUNDLES
from ...engine.hub.partial import is_being_downloaded
from ...engine.releases import CONNECTOR_KEY, Release, detect_release
from ..checkpoint import checkpoint_header, describe, encoder_release, files_of
from ..parts import ENCODER, MODEL, PARTS, VAE, Kind
from ..search import search

OLD_PACKS_FOLDERS = ("Step1x-Edit", "Step1X-Edit", "MLLM", "step-1")
"""The folders in `models` where the older Step1X-Edit packs keep their files."""

# The words that a name may have beside the model's own, in lower case and without punctuation.
_HARMLESS = "(official|diffusers|instruct|encoder|fp8|int8|bf16|fp16|e4m3fn|scaled|convrot)*"
_STOCK_ENCODER = re.compile(f"qwen25vl7b{_HARMLESS}")
_FLUX_VAE = re.compile("(flux1?|step1x(edit)?)?(dev|schnell)?v?ae(bf16|fp16|fp32)?")
_STORED = {"I8": "int8", "F8_E4M3": "fp8", "F8_E5M2": "fp8"}
_LATENT_CHANNELS = 16


@dataclass(frozen=True)
class Shelves:
    """The folders to search, and what suits this machine."""

    folders: Callable[[str], Sequence[Path]]
    """Maps a kind of model folder to its paths. New files go in the first one."""
    weight_format: str | None = None
    """The format that a model would be quantised to."""
    holds_fp8: bool = True

    def checkpoints(self, kind: Kind) -> Iterator[tuple[str, Path, Path]]:
        """Yield each checkpoint that could be of this kind, after its kind of folder and the folder it was found in."""
        for folder in dict.fromkeys([kind.folder, "diffusers", MODEL.folder, *OLD_PACKS_FOLDERS]):
            pipelines_only = folder != kind.folder and folder not in OLD_PACKS_FOLDERS
            for root in self.folders(folder):
                for path in sorted(search(root, kind.component, pipelines_only)):
                    yield folder, root, path


@dataclass(frozen=True)
class Found:
    path: Path
    quantised: str | None
    """The name of the file's weight format, or None if it is not quantised."""


def find_release(release: Release, shelves: Shelves) -> tuple[dict[str, Found], list[Words]]:
    """Return the best file for each of "model", "encoder" and "vae" that has one, and why any were passed over."""
    found, passed_over = dict[str, Found](), list[Words]()
    for part, kind in PARTS.items():
        usable, faults = _usable(release, kind, shelves)
        if usable:
            found[part] = min(usable, key=partial(_rank, release, kind, shelves.weight_format, found.get("model")))
        else:
            passed_over += faults
    return found, list(dict.fromkeys(passed_over))


def is_usable(path: Path, kind: Kind) -> bool:
    """Whether a file is of this kind at all, whatever its name and release."""
    try:
        header = checkpoint_header(path, kind.component)
    except Step1XError:
        return False
    if kind is ENCODER:
        return any("visual." in key for key in header)
    return _release_in(header) is not None if kind is MODEL else _is_flux_vae(header)


def _is_flux_vae(header: dict[str, Any]) -> bool:
    shape = header.get("decoder.conv_in.weight", {}).get("shape", ())
    return len(shape) == 4 and shape[1] == _LATENT_CHANNELS


def release_of(model: Path) -> Release:
    header = checkpoint_header(model, MODEL.component)
    if (release := _release_in(header)) is None:
        raise Step1XError(Notice("models.not_step1x", name=model.name, kind=describe(header)))
    return release


def _release_in(header: dict[str, Any]) -> Release | None:
    marker = next((key for key in header if key.endswith(CONNECTOR_KEY)), "")
    return detect_release(header, marker.removesuffix(CONNECTOR_KEY))


def _usable(release: Release, kind: Kind, shelves: Shelves) -> tuple[list[Found], list[Words]]:
    """Also returns what is wrong with each file that the user would expect to be used."""
    usable, faults = list[Found](), list[Words]()
    for *_, path in shelves.checkpoints(kind):
        is_named = _has_usual_name(path, kind, release)
        try:
            header = checkpoint_header(path, kind.component)
            if not _belongs(release, kind, path, header, is_named):
                continue
        except Step1XError as error:
            if is_named and not _is_unfinished(path, kind):
                faults.append(error.args[0])
            continue
        stored = Counter(_STORED[each["dtype"]] for each in header.values() if each["dtype"] in _STORED)
        if "fp8" in stored and not shelves.holds_fp8:
            faults.append(Notice("releases.unused_without_fp8", name=path.name))
        else:
            usable.append(Found(path, stored.most_common(1)[0][0] if stored else None))
    return usable, faults


def _is_unfinished(path: Path, kind: Kind) -> bool:
    """Whether the download has not reached this part of a folder yet, or has stopped in it. Nothing is wrong then."""
    folder = path / kind.component
    return folder.is_dir() and (is_being_downloaded(folder) or not any(folder.glob("*.safetensors")))


def _has_usual_name(path: Path, kind: Kind, release: Release) -> bool:
    name = _plain(path.name)
    if kind is MODEL or (kind is ENCODER and release.tuned_encoder):
        return bool(re.fullmatch(_plain(BUNDLES[release.name].model.name).removesuffix("official") + _HARMLESS, name))
    return bool((_STOCK_ENCODER if kind is ENCODER else _FLUX_VAE).fullmatch(name))


def _plain(name: str) -> str:
    return re.sub(r"(-00001-of-\d+)?\.(safetensors|sft)$|[^a-z0-9]", "", name.lower())


def _belongs(release: Release, kind: Kind, path: Path, header: dict[str, Any], is_named: bool) -> bool:
    if kind is MODEL:
        return _release_in(header) is release and "preview" not in path.name
    if kind is VAE:
        return _is_flux_vae(header) and (is_named or "step1x" in _plain(path.name))
    made_for = encoder_release(files_of(path, kind.component)[0])
    if release.tuned_encoder:
        fits = made_for is release and "preview" not in path.name
    else:
        fits = not made_for.tuned_encoder if made_for else is_named
    if fits and not any("visual." in key for key in header):
        raise Step1XError(Notice("releases.unused_without_vision", name=path.name))
    return fits


def _rank(release: Release, kind: Kind, wanted: str | None, model: Found | None, found: Found) -> tuple[bool, ...]:
    """Lower is better. The publisher's own model comes before a renamed one, which may be fine-tuned."""
    if kind is MODEL:
        return not _has_usual_name(found.path, kind, release), found.quantised != wanted, bool(found.quantised)
    return bool(found.quantised) != bool(wanted), found.quantised != wanted, model is None or found.path != model.path
