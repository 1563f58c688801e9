"""The saved scores of one editor, in the form that tables and official score files are made from."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...engine.common.hashes import short_hash
from ...engine.scoring.judges.usage import Usage
from ..runs.folder import Run, inside
from ..runs.journal import Record

SCORES = "scores"
DEFAULT_LABEL = "default"
RESULT = "result"
"""Among a row's values: the file that was scored, and its hash."""
_BULKY = ("passes", "failures")


@dataclass(frozen=True)
class Scored:
    """One editor's results, scored one way."""

    editor: str
    label: str
    records: list[Record]
    root: Path
    """The folder that the results were in when they were scored. They may have been removed since."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Empty for another tool's scores."""
    folder: Path | None = None
    """The scoring's own folder, or None for another tool's scores."""
    unscored: int = 0
    """How many rows were still waiting when the scoring was interrupted."""
    title: str = ""
    outdated: tuple[str, ...] = ()
    """The ids of rows whose result has changed since it was scored. They are not among `records`."""
    unchecked: int = 0
    """How many rows could not be checked for that."""
    seconds: float | None = None
    """The median time of one edit, if this pack ran the editor."""
    usage: Usage | None = None

    @property
    def name(self) -> str:
        return self.title or (self.editor if self.label == DEFAULT_LABEL else f"{self.editor} ({self.label})")


def load_scored(run: Run) -> Scored:
    records = [replace(r, values={k: v for k, v in r.values.items() if k not in _BULKY}) for r in run.journal]
    gone = set(run.manifest.get("gone", ()))
    records = [record for record in records if record.id not in gone]
    editor, root = run.folder.parent.name, run.folder / run.manifest.get("results", "")
    settings = run.settings | {"run": run.manifest.get("run", {})}
    unscored = max(0, run.manifest.get("rows", 0) - len(run.journal))
    usage = Usage(**run.manifest["usage"]) if "usage" in run.manifest else None
    return Scored(editor, run.folder.name, records, root.resolve(), settings, run.folder, unscored, usage=usage)


def exported_by(run: Run, output: Path) -> set[Path]:
    """The official score files that a scoring wrote, and that nothing has changed since."""
    files = {inside(output, name): hashes for name, hashes in run.manifest.get("exported", {}).items()}
    return {file for file, hashes in files.items() if file.is_file() and short_hash(file.read_bytes()) in hashes}
