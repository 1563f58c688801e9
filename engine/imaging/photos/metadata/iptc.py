"""IPTC data in its older, binary form, and the Photoshop resources that JPEG and PNG files wrap it in."""

import struct

from .omissions import Omission, is_prose

Iptc = tuple[tuple[tuple[int, int], bytes], ...]
"""Each entry's record and dataset number, and its value."""

RESOURCE = 0x0404
_CHARACTER_SET, _VERSION = (1, 90), (2, 0)
# Title, status, urgency, subjects, keywords, instructions, dates, program, creator, job, credit, copyright, captions
_LISTED = {(2, n) for n in (5, 7, 10, 12, 15, 20, 22, 25, 40, 55, 60, 62, 63, 65, 70, 80, 85, 103, 105, 110, 115)}
_LISTED |= {(2, n) for n in (116, 118, 120, 121, 122, 135)}
PLACE = {(2, n) for n in (26, 27, 90, 92, 95, 100, 101)}


def safe_iptc(data: bytes, omissions: set[Omission]) -> Iptc:
    """Returns the listed entries, and adds what is left out to `omissions`."""
    entries, at = [], 0
    while len(data) >= at + 5 and data[at] == 0x1C:
        record, dataset, size = struct.unpack_from(">BBH", data, at + 1)
        at += 5
        if size & 0x8000:  # the size is too large for two bytes, and follows
            at, size = at + size - 0x8000, int.from_bytes(data[at : at + size - 0x8000], "big")
        key, value = (record, dataset), data[at : at + size].rstrip(b"\0")
        if (at := at + size) > len(data):
            break
        if key in (*_LISTED, *PLACE, _CHARACTER_SET) and size < 0x8000 and is_prose(value.decode("latin-1")):
            entries += [(key, value)] * bool(value)
        elif record != 1 and key != _VERSION:
            omissions.add(Omission.UNLISTED)
    if at > len(data) or data[at:].strip(b"\0"):
        omissions.add(Omission.MALFORMED)
    return tuple(entries)


def iptc_bytes(entries: Iptc) -> bytes:
    if all(key == _CHARACTER_SET for key, _ in entries):
        return b""
    versions = [((record, 0), b"\0\4") for record in {key[0] for key, _ in entries}]
    ordered = sorted([*versions, *entries], key=lambda entry: entry[0])
    return b"".join(struct.pack(">BBBH", 0x1C, *key, len(value)) + value for key, value in ordered)


def resources_in(data: bytes) -> dict[int, bytes]:
    """Returns Photoshop's resources by their codes."""
    found, at = {}, 0
    while data[at : at + 4] == b"8BIM" and len(data) >= at + 12:
        start = at + 6 + (data[at + 6] + 2) // 2 * 2 + 4  # after the resource's name and size
        size = int.from_bytes(data[start - 4 : start], "big")
        found[int.from_bytes(data[at + 4 : at + 6], "big")] = data[start : start + size]
        at = start + size + size % 2
    return found


def as_resource(iptc: bytes) -> bytes:
    return b"8BIM" + struct.pack(">HHI", RESOURCE, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
