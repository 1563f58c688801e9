"""Decide what to download for the parts of a release that are missing."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.common.errors import Step1XError
from ...engine.hub import checksum
from ...engine.hub.catalogue import BUNDLES, FLUX_VAE, QWEN_FP8, HubFile, Item, converted_name
from ...engine.hub.download import missing, published
from ...engine.hub.transfer import Delivery
from ...engine.releases import Release
from ..parts import PARTS
from .conversion import Conversion
from .finding import Shelves

_SPARE_FOLDER = "Step1X-Edit"
_CANNOT_CONVERT = (
    "The model is downloaded at its full size, because this Python cannot check a download that is converted as it "
    "arrives. `step1x quantize` can halve it afterwards."
)


@dataclass(frozen=True)
class DownloadPlan:
    deliveries: list[Delivery]
    warnings: list[str]


def plan_download(release: Release, parts: Collection[str], shelves: Shelves) -> DownloadPlan:
    """Ask the hub about the `parts`. On a machine that would quantise the model, they are fetched in 8 bits."""
    bundle, wanted = BUNDLES[release.name], shelves.weight_format
    if wanted == "fp8" and not shelves.holds_fp8:
        raise Step1XError("This device has no fp8 type. Set precision to int8 or auto.")
    weight_format = wanted if checksum.is_available() else None
    items: dict[str, Item] = {part: getattr(bundle, part) for part in PARTS if part in parts}
    if "vae" in items and (weight_format or len(items) == 1):
        items["vae"] = FLUX_VAE
    if "encoder" in items and wanted and shelves.holds_fp8 and not release.tuned_encoder:
        items["encoder"] = QWEN_FP8
    deliveries: dict[Path, Delivery] = {}
    for part, item in items.items():
        if weight_format and item not in (FLUX_VAE, QWEN_FP8):
            own: Iterable[Delivery] = [_conversion(release, part, item, weight_format, shelves)]
        else:
            own = _as_published(item, PARTS[part].component, shelves)
        deliveries |= {each.target: each for each in own}
    return DownloadPlan(list(deliveries.values()), [_CANNOT_CONVERT] * (wanted != weight_format and "model" in parts))


def _as_published(item: Item, component: str, shelves: Shelves) -> Iterator[Delivery]:
    if isinstance(item, HubFile):
        return published(item, _free_place(shelves.folders(item.folder)[0], item.name))
    return missing(replace(item, contents=("model_index.json", f"{component}/")), shelves.folders)


def _conversion(release: Release, part: str, item: Item, weight_format: str, shelves: Shelves) -> Conversion:
    kind = PARTS[part]
    source = item if isinstance(item, HubFile) else replace(item, contents=(f"{kind.component}/",))
    files = [file for file in published(source, Path(item.name)) if file.target.suffix == ".safetensors"]
    # In a folder, a second suffix marks a variant such as .fp16.
    shards = tuple(file for file in files if source is item or len(file.target.suffixes) == 1)
    if not shards:
        raise Step1XError(f"{item.repository} no longer has its {part} in safetensors format. Update this node pack.")
    target = _free_place(shelves.folders(kind.folder)[0], converted_name(item, part, weight_format))
    tuned = release.name if part == "encoder" and release.tuned_encoder else None
    return Conversion(shards, target, kind.component, weight_format, tuned)


def _free_place(folder: Path, name: str) -> Path:
    """A file that has the name but could not be used is the user's, so the download goes into a subfolder."""
    for place in (folder / name, folder / _SPARE_FOLDER / name):
        if not place.exists():
            return place
    raise Step1XError(f"{place} cannot be used, and is in the way of the download. Move it away and run again.")
