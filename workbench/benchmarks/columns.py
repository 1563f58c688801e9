"""Column names and cell formats that are common to the tables that users write."""

import os
from pathlib import Path

from ..tables.reading import Line

SOURCE = ("image", "input", "input_image", "source_image", "picture", "before", "file", "file_name", "path")
INSTRUCTION = ("prompt", "edit_instruction", "edit_inst", "text")
_LANGUAGES = {"zh": "cn", "chinese": "cn", "english": "en"}


def language_code(text: str) -> str:
    return _LANGUAGES.get(text.lower(), text.lower())


def path_in(line: Line, name: str, probe: bool = True) -> Path:
    """The path in a cell, relative to the table's folder, and without the quotes that Windows' Copy As Path adds.

    Backslashes are read as separators, unless `probe` is set and a file exists under the name as typed.
    """
    text = line.text(name, required=True).strip('"')
    as_typed = line.file.parent / os.path.expanduser(text)
    return as_typed if "\\" not in text or (probe and as_typed.exists()) else line.file.parent / text.replace("\\", "/")
