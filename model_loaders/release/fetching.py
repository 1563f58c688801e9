"""Decide what to download for the parts of a release that are missing."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ...engine.hub.catalogue import BUNDLES, FLUX_VAE, QWEN_FP8, HubFile, Item, converted_name
from ...engine.hub.download import disk_needed, missing, published
from ...engine.hub.transfer import Delivery
from ...engine.releases import Release
from ..parts import PARTS
from .conversion import Conversion
from .finding import Shelves

_SPARE_FOLDER = "Step1X-Edit"


@dataclass(frozen=True)
class DownloadPlan:
    deliveries: list[Delivery]
    warnings: list[Notice]
    """For the user to read before agreeing to the download."""


def plan_download(release: Release, parts: Collection[str], shelves: Shelves) -> DownloadPlan:
    """Ask the hub about the `parts`. On a machine that would quantise the model, they are fetched in 8 bits."""
    bundle, wanted = BUNDLES[release.name], shelves.weight_format
    if wanted == "fp8" and not shelves.holds_fp8:
        raise Step1XError(Notice("releases.no_fp8"))
    items: dict[str, Item] = {part: getattr(bundle, part) for part in PARTS if part in parts}
    if "vae" in items and (wanted or len(items) == 1):
        items["vae"] = FLUX_VAE
    deliveries: dict[Path, Delivery] = {}
    warnings: list[Notice] = []
    for part, item in items.items():
        if wanted and part != "vae":
            small = _in_8_bits(release, part, item, wanted, shelves)
            own, warnings = small.deliveries, warnings + small.warnings
        else:
            own = _as_published(item, part, shelves)
        deliveries |= {each.target: each for each in own}
    return DownloadPlan(list(deliveries.values()), warnings)


def _in_8_bits(release: Release, part: str, item: Item, weight_format: str, shelves: Shelves) -> DownloadPlan:
    """An unfinished download of the original is finished instead, if that takes less disk."""
    if part == "encoder" and shelves.holds_fp8 and not release.tuned_encoder:
        small = _as_published(QWEN_FP8, part, shelves)
    else:
        small = [_conversion(release, part, item, weight_format, shelves)]
    pattern = f"{item.name}.*.part" if isinstance(item, HubFile) else f"{item.name}/{PARTS[part].component}/*.part"
    begun = next((file for folder in shelves.folders(item.folder) for file in folder.glob(pattern)), None)
    if begun is None:
        return DownloadPlan(small, [])
    original, title = _as_published(item, part, shelves), PARTS[part].title
    if sum(map(disk_needed, original)) <= sum(map(disk_needed, small)):
        return DownloadPlan(original, [Notice("releases.finishing_full_size", part=title)])
    return DownloadPlan(small, [Notice("releases.full_size_left_over", file=begun, part=title)])


def _as_published(item: Item, part: str, shelves: Shelves) -> list[Delivery]:
    if isinstance(item, HubFile):
        return list(published(item, _free_place(shelves.folders(item.folder)[0], item.name)))
    return list(missing(replace(item, contents=("model_index.json", f"{PARTS[part].component}/")), shelves.folders))


def _conversion(release: Release, part: str, item: Item, weight_format: str, shelves: Shelves) -> Conversion:
    kind = PARTS[part]
    source = item if isinstance(item, HubFile) else replace(item, contents=(f"{kind.component}/",))
    files = [file for file in published(source, Path(item.name)) if file.target.suffix == ".safetensors"]
    # In a folder, a second suffix marks a variant such as .fp16.
    shards = tuple(file for file in files if source is item or len(file.target.suffixes) == 1)
    if not shards:
        raise Step1XError(Notice("releases.no_longer_published", repository=item.repository, part=kind.title))
    target = _free_place(shelves.folders(kind.folder)[0], converted_name(item, part, weight_format))
    tuned = release.name if part == "encoder" and release.tuned_encoder else None
    return Conversion(shards, target, kind.component, weight_format, tuned)


def _free_place(folder: Path, name: str) -> Path:
    """A file that has the name but could not be used is the user's, so the download goes into a subfolder."""
    for place in (folder / name, folder / _SPARE_FOLDER / name):
        if not place.exists():
            return place
    raise Step1XError(Notice("releases.in_the_way", file=place))
