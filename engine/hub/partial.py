"""Recognises an unfinished download, which lies beside its target as NAME.VERSION.part."""

from pathlib import Path


def is_being_downloaded(folder: Path, pattern: str = "*.part") -> bool:
    """A leftover does not count if its file is there, as when the user has fetched that by hand."""
    return any(not part.with_suffix("").with_suffix("").exists() for part in folder.glob(pattern))
