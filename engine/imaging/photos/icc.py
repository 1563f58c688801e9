"""Reads and writes ICC profiles that consist of three primaries and their curves, as nearly all RGB profiles do.

Pillow converts between profiles only in 8 bits, so 16-bit photos need the numbers themselves.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array

D65 = 0.3127, 0.329
SRGB_PRIMARIES, P3_PRIMARIES = (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06), (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_D50 = np.array([0.9642, 1, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_STEPS = np.linspace(0, 1, 2**16)
SRGB_CURVE = np.where(_STEPS <= 0.04045, _STEPS / 12.92, ((_STEPS + 0.055) / 1.055) ** 2.4)


@dataclass(frozen=True)
class Space:
    matrix: Array
    """Turns linear RGB into XYZ under D50."""
    curves: tuple[Array, Array, Array]
    """For each channel, the linear value of every 16-bit step."""


def space_for(primaries: Sequence[float], gamma: float | None = None) -> Space:
    """Takes the x and y of white, red, green and blue. Without a gamma, the curve is sRGB's."""
    white, *colours = (np.array([x, y, 1 - x - y]) for x, y in zip(primaries[::2], primaries[1::2], strict=True))
    xyz, white = np.stack(colours, axis=1), white * (1 / primaries[1])
    adaptation = np.linalg.solve(_BRADFORD, np.diag((_BRADFORD @ _D50) / (_BRADFORD @ white)) @ _BRADFORD)
    curve = SRGB_CURVE if gamma is None else _STEPS**gamma
    return Space(adaptation @ (xyz * np.linalg.solve(xyz, white)), (curve, curve, curve))


SRGB = space_for(SRGB_PRIMARIES)


def curve_code_of(profile: bytes) -> int | None:
    """Returns the H.273 code by which a profile says that its curve is an HDR one, if it has such a code."""
    codes = _tags(profile).get(b"cicp", b"")
    return codes[9] if len(codes) > 9 else None


def _tags(profile: bytes) -> dict[bytes, bytes]:
    table = profile[132 : 132 + 12 * min(200, int.from_bytes(profile[128:132], "big"))]
    entries = struct.iter_unpack(">4sII", table[: len(table) // 12 * 12])
    return {name: profile[start : start + size] for name, start, size in entries}


def space_of(profile: bytes) -> Space | None:
    """Returns None for a profile of another kind, such as one with lookup tables, or a damaged one."""
    try:
        if b"A2B0" in (tags := _tags(profile)):
            return None
        matrix = np.stack([_fixed(tags[channel + b"XYZ"][8:20]) for channel in (b"r", b"g", b"b")], axis=1)
        red, green, blue = (_curve(tags[channel + b"TRC"]) for channel in (b"r", b"g", b"b"))
        is_usable = abs(np.linalg.det(matrix)) > 1e-3 and np.isfinite([red, green, blue]).all()
    except (KeyError, ValueError, struct.error):
        return None
    return Space(matrix, (red, green, blue)) if is_usable else None


def profile_of(space: Space, name: str) -> bytes:
    """Returns a version 2 profile. The space has one curve for all channels."""
    text = f"Compatible with {name}\0".encode()

    def xyz(values: Array) -> bytes:
        return b"XYZ " + bytes(4) + (values * 65536).round().astype(">i4").tobytes()

    steps = np.interp(np.linspace(0, 1, 1024), _STEPS, space.curves[0])
    curve = b"curv" + struct.pack(">II", 0, len(steps)) + (steps * 65535).round().astype(">u2").tobytes()
    tags = {b"desc": b"desc" + struct.pack(">II", 0, len(text)) + text + bytes(78), b"wtpt": xyz(_D50)}
    tags[b"cprt"] = b"text" + bytes(4) + b"No copyright\0"
    for channel, column in zip((b"r", b"g", b"b"), space.matrix.T, strict=True):
        tags |= {channel + b"XYZ": xyz(column), channel + b"TRC": curve}
    table, body = struct.pack(">I", len(tags)), b""
    for tag, data in tags.items():
        table += struct.pack(">4sII", tag, 132 + 12 * len(tags) + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI12s12x4s28x", 128 + len(table + body), 0x02100000, b"mntrRGB XYZ ", b"acsp")
    return (header + xyz(_D50)[8:]).ljust(128, b"\0") + table + body


def _fixed(data: bytes) -> Array:
    return np.frombuffer(data, ">i4") / 65536


def _curve(data: bytes) -> Array:
    if data[:4] == b"curv":
        values = np.frombuffer(data, ">u2", int.from_bytes(data[8:12], "big"), 12)
        if len(values) > 1:
            return np.interp(_STEPS, np.linspace(0, 1, len(values)), values / 65535)
        return _STEPS ** (values[0] / 256 if len(values) else 1)
    kind = int.from_bytes(data[8:10], "big")
    given = _fixed(data[12 : 12 + 4 * {0: 1, 1: 3, 2: 4, 3: 5, 4: 7}[kind]]).tolist()
    # The letters are those of the ICC specification's parametric curves.
    g, a, b, c, d, e, f = given + [1, 1, 0, 0, 0, 0, 0][len(given) :]
    power = (a * _STEPS + b).clip(min=0) ** g
    return power + c if kind < 3 else np.where(d <= _STEPS, power + e, c * _STEPS + f)
