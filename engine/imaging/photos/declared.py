"""Makes an ICC profile for a file that declares its colour space in another way."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from ...common.errors import Step1XError
from ...common.notices import Notice
from . import icc
from .metadata.exif import FoundExif

# The keys are the codes of ITU-T H.273. Code 2 means "not stated".
_PRIMARIES = {
    **dict.fromkeys((0, 1, 2), ("sRGB", icc.SRGB_PRIMARIES)),
    4: ("NTSC 1953", (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08)),
    5: ("Rec. 601 PAL", (*icc.D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06)),
    **dict.fromkeys((6, 7), ("Rec. 601 NTSC", (*icc.D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07))),
    9: ("Rec. 2020", (*icc.D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046)),
    11: ("DCI-P3", (0.314, 0.351, *icc.P3_PRIMARIES[2:])),
    12: ("Display P3", icc.P3_PRIMARIES),
    22: ("EBU 3213", (*icc.D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077)),
}
# None stands for sRGB's curve. Browsers also show a still image with a video curve in that one.
_GAMMAS = {**dict.fromkeys((0, 1, 2, 6, 7, 11, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_HDR_CURVES = {16: "PQ", 18: "HLG"}


def profile_for_codes(primaries: int, curve: int) -> bytes | None:
    """Takes the codes in a PNG's cICP chunk, or in an AVIF's or HEIC's nclx box. Returns None for sRGB."""
    refuse_hdr(curve)
    if primaries not in _PRIMARIES or curve not in _GAMMAS:
        raise Step1XError(Notice("photos.unsupported_colour_space", primaries=primaries, curve=curve))
    return _profile(*_PRIMARIES[primaries], _GAMMAS[curve])


def refuse_hdr(curve: int | None) -> None:
    if name := _HDR_CURVES.get(curve or 0):
        raise Step1XError(Notice("photos.hdr_curve", curve=name))


def png_profile(info: Mapping[Any, Any], codes: bytes | None) -> bytes | None:
    """Takes Pillow's `info` and the cICP chunk. The order of precedence is that of the PNG standard."""
    if codes and len(codes) == 4:
        if not codes[3]:
            raise Step1XError(Notice("photos.video_levels"))
        return profile_for_codes(codes[0], codes[1])
    if info.get("icc_profile") or "srgb" in info:
        return info.get("icc_profile")
    gamma = 1 / info["gamma"] if info.get("gamma") else None
    # Programs write a gamma of 2.2 to mean sRGB, and browsers read it so.
    gamma = None if gamma and abs(gamma - 2.2) < 0.03 else gamma
    return _profile("the PNG's colours", info.get("chromaticity", icc.SRGB_PRIMARIES), gamma)


def exif_profile(exif: FoundExif) -> bytes | None:
    """A camera that is set to Adobe RGB says so in its EXIF data, and includes no profile."""
    tags = exif.tags
    if exif.interop_index == "R03" or tags.get(Base.ColorSpace) == 2:
        return _profile("Adobe RGB (1998)", (*icc.D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256)
    if tags.get(Base.ColorSpace) == 1 or not tags.keys() >= {Base.WhitePoint, Base.PrimaryChromaticities}:
        return None
    try:
        primaries = [float(each) for each in (*tags[Base.WhitePoint], *tags[Base.PrimaryChromaticities])]
        # White is not compared, because some cameras give the scene's light as white.
        if np.allclose(primaries[2:], icc.SRGB_PRIMARIES[2:], atol=2e-3):
            return None
        return _profile("the camera's colours", primaries, float(tags.get(Base.Gamma, 0)) or None)
    except (TypeError, ValueError):
        return None


def _profile(name: str, primaries: Any, gamma: float | None) -> bytes | None:
    """Returns None for sRGB, and for numbers that describe no colour space, which viewers ignore too."""
    if len(primaries) != 8 or not (gamma is None or 0.1 < gamma < 10):
        return None
    if gamma is None and np.allclose(primaries, icc.SRGB_PRIMARIES, atol=2e-3):
        return None
    try:
        space = icc.space_for(primaries, gamma)
    except (np.linalg.LinAlgError, ZeroDivisionError):
        return None
    return icc.profile_of(space, name) if np.isfinite(space.matrix).all() else None
