"""Turns named regions, such as faces, upright with the pixels."""

from dataclasses import replace
from typing import Any

from ...sizing import Size
from .omissions import Omission
from .xmp import Xmp
from .xmp_names import REGIONS


def with_upright_regions(xmp: Xmp, orientation: int, size: Size, omissions: set[Omission]) -> Xmp:
    """`size` is that of the upright image. Regions are stored for the image as it lies in the file."""
    if REGIONS not in xmp or orientation == 1:
        return xmp
    regions: Any = xmp[REGIONS]
    try:
        frame = regions.get("mwg-rs:AppliedToDimensions", {})
        shape = float(frame.get("stDim:w", 0)) - float(frame.get("stDim:h", 0))
        if orientation > 4 and shape * (size[0] - size[1]) > 0:  # some programs store them upright anyway
            return xmp
        listed = regions["mwg-rs:RegionList"]
        turned = tuple(each | {"mwg-rs:Area": _turned(each["mwg-rs:Area"], orientation)} for each in listed.values)
    except (AttributeError, KeyError, TypeError, ValueError):
        omissions.add(Omission.REGIONS)
        return {name: value for name, value in xmp.items() if name != REGIONS}
    upright = {"stDim:w": str(size[0]), "stDim:h": str(size[1]), "stDim:unit": "pixel"}
    changes = {"mwg-rs:AppliedToDimensions": upright, "mwg-rs:RegionList": replace(listed, values=turned)}
    return xmp | {REGIONS: regions | changes}


def _turned(area: dict[str, str], orientation: int) -> dict[str, str]:
    """x and y are the region's centre, as shares of the image's sides."""
    if orientation > 4:
        swapped = {"stArea:x": "stArea:y", "stArea:y": "stArea:x", "stArea:w": "stArea:h", "stArea:h": "stArea:w"}
        area = {swapped.get(name, name): value for name, value in area.items()}
    mirrored = ["stArea:x"] * (orientation in (2, 3, 6, 7)) + ["stArea:y"] * (orientation in (3, 4, 7, 8))
    return area | {name: f"{1 - float(area[name]):.6f}" for name in mirrored}
