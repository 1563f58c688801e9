"""From a dataset's keys to file names and seeds."""

import re

from ..hashes import short_hash

_PLAIN = re.compile(r"[\w\-+=(),@~][\w\-+=(),@~. ]{0,99}")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


def is_plain(name: str) -> bool:
    """Whether it names one file, inside its folder, on every system."""
    fits = len(name.encode(errors="replace")) <= 200 and not name.endswith((".", " "))
    return bool(fits and _PLAIN.fullmatch(name) and not _DEVICES.fullmatch(name))


def safe_name(key: str) -> str:
    """A plain key is kept, so that official layouts come out right. Different keys give different names."""
    return key if is_plain(key) else f"{re.sub(r'[^A-Za-z0-9-]+', '_', key)[:40]}_{short_hash(key)}"


def seed_for(identity: str, base: int) -> int:
    """The same whatever else is in the run, and small enough for any node."""
    return int(short_hash(str(base), identity), 16) % 2**31
