"""Files as each release wrote them. 3eae13c is a commit between releases, whose files users have too."""

import json
import shlex
from pathlib import Path

import pytest

STORED = sorted((Path(__file__).parent.parent / "data" / "stored").glob("[0-9]*"))


def stored_commands(kind):
    """Parameters: each release's folder, with the words of each command that made something in its folder `kind`."""
    return [
        pytest.param(folder, shlex.split(command), id=f"{folder.name}-{name}")
        for folder in STORED
        for file in folder.glob("commands.json")
        for name, command in json.loads(file.read_bytes())[kind].items()
    ]
