"""What a benchmark has to say for itself: its rows, where results go, and how one is scored."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from PIL import Image

from ..errors import Step1XError
from ..hashes import short_hash
from ..imaging.files import READ_SUFFIXES
from ..runs.folder import inside
from ..runs.rows import Row
from ..runs.work import Check, RowError
from ..scoring.viescore import Scorer
from .shards import HubDataset

if TYPE_CHECKING:
    from ..scoring.embeddings import Clip, Dino
    from .questions import Questioner

SCORES = "scores"
DEFAULT_LABEL = "default"
_SUFFIXES = (".png", *sorted(READ_SUFFIXES - {".png"}))


@dataclass
class Tools:
    """Only those that the chosen rows need are there."""

    scorer: Scorer | None = None
    questioner: "Questioner | None" = None
    clip: "Clip | None" = None
    dino: "Dino | None" = None


class Benchmark(ABC):
    name: str
    title: str
    hub: HubDataset | None = None
    where_from = ""
    """What to tell a user who names no data, if it is not on the hub."""
    categories: tuple[str, ...] = ()
    subsets: tuple[str, ...] = ()
    has_languages = has_two_wordings = has_masks = False
    may_use: frozenset[str] = frozenset()
    """Tools that are used if the user names them."""

    def locate(self, given: Path | None) -> Path:
        if given is None and self.hub:
            return self.hub.fetch()
        if given is None or not given.exists():
            fault = f"{given} does not exist" if given else "No data was named"
            raise Step1XError(f"{fault}. Name it with --data. {self.where_from}".strip())
        return given

    @abstractmethod
    def rows(self, data: Path) -> Iterator[Row]: ...

    @abstractmethod
    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        """Inside the results folder."""

    @abstractmethod
    def needs(self, row: Row) -> set[str]:
        """Names of `Tools`."""

    @abstractmethod
    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]: ...

    def stamp(self, row: Row, roles: tuple[str, ...] = ("source", "mask")) -> str:
        """A digest of what a result is made from. A published dataset's pictures are taken not to change."""
        return short_hash(row.instruction)

    def source(self, row: Row) -> Image.Image:
        return row.photo().rgb

    def mask(self, row: Row, source: Image.Image) -> Image.Image:
        raise RowError("This row has no mask. Run without --masks.")

    def beside_result(self, editor: str, row: Row) -> dict[str, Image.Image]:
        return {}

    def editors(self, root: Path) -> list[str]:
        """Those that have results in `root`."""
        return sorted(
            each.name for each in root.iterdir() if each.is_dir() and each.name != SCORES and each.name[0] != "."
        )

    def other_places(self, editor: str, fields: dict[str, Any]) -> list[str]:
        """Where other tools put a result."""
        return []

    def find_result(self, root: Path, editor: str, fields: dict[str, Any]) -> Path | None:
        for place in (self.result_path(editor, fields), *self.other_places(editor, fields)):
            suffixes = (PurePosixPath(place).suffix, *_SUFFIXES, *map(str.upper, _SUFFIXES))
            files = map(inside(root, place).with_suffix, suffixes)
            if found := next((file for file in files if file.is_file()), None):
                return found
        return None

    def label_for(self, tools: Tools) -> str:
        """Names this way of scoring, beside any others of the same results."""
        return DEFAULT_LABEL


def judged(scorer: Scorer | None, source: Image.Image, result: Image.Image, row: Row, check: Check) -> dict[str, Any]:
    assert scorer
    score = scorer.score(source, result, row.instruction, check)
    values = {name: value for name, value in score.as_json().items() if name not in (*score.setup, "version")}
    if not score.passes:
        raise RowError(f"The judge gave no score. {score.failures[0]}", {"failures": values["failures"]})
    return values
