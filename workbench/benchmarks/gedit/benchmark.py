"""GEdit-Bench (arXiv 2504.17761): 606 requests in English and Chinese, scored by VIEScore."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from ...runs.names import safe_name
from ...runs.rows import Distinct, Row
from ...runs.work import Check
from ..benchmark import Benchmark, Tools, judged
from ..scores import Scored
from ..shards import HubDataset, picture_in, read_shards
from . import tables
from .dataset import GROUPS, INTERSECTION, fields_of, identity, result_path
from .official_files import official_files, read_official
from .published import GPT, QWEN

_COLUMNS = ("task_type", "key", "instruction", "instruction_language", "Intersection_exist")
_PICTURES = {"source": "input_image_raw", "reduced source": "input_image"}
_SOURCE_ENDING = "_SRCIMG.png"
_PAPERS_JUDGES = {"gpt4o": GPT, "qwen25vl": QWEN}


def _official_label(judge: dict[str, str], rubric: str) -> str | None:
    model = judge["model"].lower().rpartition("/")[2]
    if rubric == "published" and judge["protocol"] == "gpt" and model in ("gpt-4.1", "gpt-4.1-2025-04-14"):
        return "gpt4o"
    if rubric == "published" and judge["protocol"] == "qwen" and model.startswith("qwen2.5-vl-72b-instruct"):
        return "qwen25vl"
    return None


class GEdit(Benchmark):
    name, title = "gedit", "GEdit-Bench"
    hub = HubDataset("stepfun-ai/GEdit-Bench", "50766778e2a737474c7e9bdf84cdce82c3ea3f4f")
    categories, subsets, has_languages = GROUPS, (INTERSECTION,), True
    result_path = staticmethod(result_path)
    tabulate = staticmethod(tables.tabulate)
    read_official = staticmethod(read_official)
    official_files = staticmethod(official_files)
    read_summaries = staticmethod(tables.group_mean_tables)

    def rows(self, data: Path) -> Iterator[Row]:
        distinct = Distinct()
        for row, cells in read_shards(data, _COLUMNS, list(_PICTURES.values())):
            group, key, instruction, language = (str(row[name] or "") for name in _COLUMNS[:4])
            key = distinct(key, f"{group}/{language}")
            fields = fields_of(group, language, key, instruction, bool(row["Intersection_exist"]))
            yield Row(identity(fields), fields, {name: picture_in(cells[column]) for name, column in _PICTURES.items()})

    def beside_result(self, editor: str, row: Row) -> dict[str, Image.Image]:
        """The first official scoring script, and scripts based on it, expect the source image next to the result."""
        return {self.result_path(editor, row.fields)[:-4] + _SOURCE_ENDING: row.photo("reduced source").seen()}

    def source_beside(self, result: Path) -> Path:
        return result.with_name(result.stem + _SOURCE_ENDING)

    def editors(self, root: Path) -> list[str]:
        return [name for name in super().editors(root) if (root / name / "fullset").is_dir()]

    def needs(self, row: Row) -> set[str]:
        return {"scorer"}

    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]:
        return judged(tools.scorer, self.source(row), result, row, check)

    def label_for(self, tools: Tools) -> str:
        """The paper's two judges get the labels that the official scripts use. Any other judge gets its own name."""
        assert tools.scorer
        judge, rubric = tools.scorer.examiner.judge.identity, tools.scorer.rubric.name
        return _official_label(judge.as_json(), rubric) or safe_name(
            judge.name.rpartition("/")[2].replace(":", "-") + ("" if rubric == "published" else f"-{rubric}")
        )

    def judge_of(self, run: Scored) -> str:
        """The official scripts record their judge only in a folder's name."""
        judge = run.settings.get("judge")
        label = _official_label(judge, run.settings["rubric"]["name"]) if judge else run.label
        return _PAPERS_JUDGES.get(label or "") or super().judge_of(run)
