"""The base class of every benchmark. A subclass reads the rows, places and scores the results, and makes the tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from PIL import Image

from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash
from ...engine.imaging.photos.formats.kinds import READ_SUFFIXES
from ...engine.scoring.viescore.scorer import Scorer
from ..runs.folder import inside
from ..runs.rows import Row
from ..runs.work import Check, RowError
from .questions import Questioner
from .reports.report import Findings, Table
from .scores import DEFAULT_LABEL, SCORES, Scored
from .shards import HubDataset

if TYPE_CHECKING:
    from ...engine.scoring.metrics.embeddings import Clip, Dino

_SUFFIXES = (".png", *sorted(READ_SUFFIXES - {".png"}))


@dataclass
class Tools:
    """The judges and metric models for scoring. Those that the chosen rows do not need are None."""

    scorer: Scorer | None = None
    questioner: Questioner | None = None
    clip: "Clip | None" = None
    dino: "Dino | None" = None


class Benchmark(ABC):
    name: str
    title: str
    hub: HubDataset | None = None
    where_from = ""
    """Tells the user where to get a dataset that is not on Hugging Face."""
    categories: tuple[str, ...] = ()
    subsets: tuple[str, ...] = ()
    has_languages = has_two_wordings = has_masks = False
    may_use: frozenset[str] = frozenset()
    """The fields of `Tools` that are optional: each is used only if the user asks for it."""

    def locate(self, given: Path | None) -> Path:
        if given is None and self.hub:
            return self.hub.fetch()
        if given is None or not given.exists():
            cause = f"{given} does not exist" if given else "No dataset was given"
            raise Step1XError(f"{cause}. Name it with --data. {self.where_from}".strip())
        return given

    @abstractmethod
    def rows(self, data: Path) -> Iterator[Row]: ...

    @abstractmethod
    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        """The path of a row's result, relative to the results folder."""

    def needs(self, row: Row) -> set[str]:
        """The fields of `Tools` that are required to score this row."""
        return set()

    @abstractmethod
    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]: ...

    def stamp(self, row: Row, roles: tuple[str, ...] = ("source", "mask")) -> str:
        """A hash of the row's inputs, to notice changes. A published dataset's images are assumed not to change."""
        return short_hash(row.instruction)

    def source(self, row: Row) -> Image.Image:
        return row.photo().seen()

    def mask(self, row: Row, source: Image.Image) -> Image.Image:
        raise RowError("This row has no mask. Run without --masks.")

    def beside_result(self, editor: str, row: Row) -> dict[str, Image.Image]:
        """Extra images to save with a row's result, by their paths in the results folder."""
        return {}

    def source_beside(self, result: Path) -> Path | None:
        """The copy of the source image that the official layout keeps next to a result, if it keeps one."""
        return None

    def editors(self, root: Path) -> list[str]:
        """The names of the editors that have results in `root`."""
        return sorted(
            each.name for each in root.iterdir() if each.is_dir() and each.name != SCORES and each.name[0] != "."
        )

    def other_places(self, editor: str, fields: dict[str, Any]) -> list[str]:
        """Other paths at which another tool may have saved this row's result."""
        return []

    def find_result(self, root: Path, editor: str, fields: dict[str, Any]) -> Path | None:
        for place in (self.result_path(editor, fields), *self.other_places(editor, fields)):
            suffixes = (PurePosixPath(place).suffix, *_SUFFIXES, *map(str.upper, _SUFFIXES))
            files = map(inside(root, place).with_suffix, suffixes)
            if found := next((file for file in files if file.is_file()), None):
                return found
        return None

    def label_for(self, tools: Tools) -> str:
        """The default --label. Labels keep different scorings of the same results apart."""
        return DEFAULT_LABEL

    def judge_of(self, run: Scored) -> str:
        """Names what a run was scored by. Runs and published rows share a table only if this name is the same."""
        if not run.settings:
            return "an unrecorded judge" + f" ({run.label})" * (run.label != DEFAULT_LABEL)
        if judge := run.settings.get("judge"):
            rubric = run.settings["rubric"]["name"]
            details = [f"protocol {judge['protocol']}"] * (judge["protocol"] != "gpt")
            details += [f"weights {judge['weights'][:8]}"] if "weights" in judge else []
            name = str(judge["model"]) + f" ({', '.join(details)})" * bool(details)
            return name + f" with the rubric {rubric}" * (rubric != "published")
        return " and ".join(run.settings[name] for name in ("clip", "dino") if name in run.settings)

    @abstractmethod
    def tabulate(self, runs: Sequence[Scored]) -> Findings: ...

    def rank_tables(self, runs: Sequence[Scored], human_ranks: Path | None) -> list[Table]:
        """Tables that rank the editors, and compare that order with people's ranks if a file of them is given."""
        if human_ranks:
            raise Step1XError(f"{self.name} does not compare scores with people's ranks. Leave out --human-ranks.")
        return []

    def official_files(self, scored: Scored) -> dict[str, bytes]:
        """The score files that the authors' scripts would write, by their paths in the output folder."""
        return {}

    def read_official(self, folder: Path, wanted: Callable[[Path], bool]) -> Iterable[Scored]:
        """The scores in such files under `folder`. Only files for which `wanted` is true are read."""
        return ()

    def read_summaries(self, path: Path) -> Iterable[Table]:
        """Tables from files that have only averages, as papers publish them. Used when `path` has no row scores."""
        return []


def judged(scorer: Scorer | None, source: Image.Image, result: Image.Image, row: Row, check: Check) -> dict[str, Any]:
    """The judge's VIEScore for one result, as values for the journal."""
    assert scorer
    score = scorer.score(source, result, row.instruction, check)
    values = {name: value for name, value in score.as_json().items() if name not in (*score.setup, "version")}
    if not score.passes:
        raise RowError(f"The judge gave no score. {score.failures[0]}", {"failures": values["failures"]})
    return values
