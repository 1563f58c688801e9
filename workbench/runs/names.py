"""Derives file names and seeds from a dataset's keys."""

import re

from ...engine.common.hashes import short_hash

_PLAIN = re.compile(r"[\w\-+=(),@~][\w\-+=(),@~. ]{0,99}")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


def is_plain(name: str) -> bool:
    """Whether this is a valid file name on every system, and cannot point outside its folder."""
    fits = len(name.encode(errors="replace")) <= 200 and not name.endswith((".", " "))
    return bool(fits and _PLAIN.fullmatch(name) and not _DEVICES.fullmatch(name))


def safe_name(key: str) -> str:
    """A key that is a valid file name is kept, as the official layouts require. Different keys give different names."""
    return key if is_plain(key) else f"{re.sub(r'[^A-Za-z0-9-]+', '_', key)[:40]}_{short_hash(key)}"


def seed_for(identity: str, base: int) -> int:
    """A row's seed. It does not depend on the other rows in the run, and is small enough for any node's seed widget."""
    return int(short_hash(str(base), identity), 16) % 2**31
