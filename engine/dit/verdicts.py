"""Remembers, for each setup, whether our fast pass has agreed with Flux's plain one. `proof.py` finds that out."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ..common import atomic
from ..common.errors import Step1XError
from ..common.hashes import short_hash

FORMAT_VERSION = 1


class Verdict(BaseModel):
    version: int = FORMAT_VERSION
    setup: dict[str, str]
    fault: str | None = None
    """What went wrong, in English, for a bug report. None means that the fast pass can be used."""


@dataclass
class Verdicts:
    folder: Path
    _known: dict[Path, Verdict] = field(default_factory=dict)

    def file_for(self, setup: Mapping[str, str]) -> Path:
        return self.folder / f"{short_hash(json.dumps(setup, sort_keys=True))}.json"

    def find(self, setup: Mapping[str, str]) -> Verdict | None:
        """A file that cannot be read only costs another check."""
        if (file := self.file_for(setup)) not in self._known:
            with suppress(OSError, ValidationError):
                if (verdict := Verdict.model_validate_json(file.read_bytes())).version <= FORMAT_VERSION:
                    self._known[file] = verdict
        return self._known.get(file)

    def keep(self, verdict: Verdict, is_lasting: bool = True) -> None:
        """If the folder cannot be written, the verdict lasts until ComfyUI stops."""
        self._known[file := self.file_for(verdict.setup)] = verdict
        if is_lasting:
            with suppress(OSError, Step1XError):
                atomic.write_bytes(file, verdict.model_dump_json(indent=1).encode())
