"""GEdit-Bench (arXiv 2504.17761): 606 requests in English and Chinese, scored by VIEScore."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from ..runs.names import safe_name
from ..runs.rows import Distinct, Row
from ..runs.work import Check
from .benchmark import Benchmark, Tools, judged
from .shards import HubDataset, picture_in, read_shards

GROUPS = (
    "background_change",
    "color_alter",
    "material_alter",
    "motion_change",
    "ps_human",
    "style_change",
    "subject-add",
    "subject-remove",
    "subject-replace",
    "text_change",
    "tone_transfer",
)
LANGUAGES = {"en": "English", "cn": "Chinese"}
INTERSECTION = "intersection"
_COLUMNS = ("task_type", "key", "instruction", "instruction_language", "Intersection_exist")
_PICTURES = {"source": "input_image_raw", "reduced source": "input_image"}


def identity(fields: dict[str, Any]) -> str:
    """A key alone is not unique: two are in both subject-remove and subject-replace, and each is in both languages."""
    return f"{fields['category']}/{fields['language']}/{fields['key']}"


def fields_of(group: str, language: str, key: str, instruction: str, is_shared: bool) -> dict[str, Any]:
    subsets = [INTERSECTION] if is_shared else []
    return {"category": group, "language": language, "key": key, "instruction": instruction, "subsets": subsets}


class GEdit(Benchmark):
    name, title = "gedit", "GEdit-Bench"
    hub = HubDataset("stepfun-ai/GEdit-Bench", "50766778e2a737474c7e9bdf84cdce82c3ea3f4f")
    categories, subsets, has_languages = GROUPS, (INTERSECTION,), True

    def rows(self, data: Path) -> Iterator[Row]:
        distinct = Distinct()
        for row, cells in read_shards(data, _COLUMNS, list(_PICTURES.values())):
            group, key, instruction, language = (str(row[name] or "") for name in _COLUMNS[:4])
            key = distinct(key, f"{group}/{language}")
            fields = fields_of(group, language, key, instruction, bool(row["Intersection_exist"]))
            yield Row(identity(fields), fields, {name: picture_in(cells[column]) for name, column in _PICTURES.items()})

    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        place = "/".join(safe_name(fields[name]) for name in ("category", "language", "key"))
        return f"{editor}/fullset/{place}.png"

    def beside_result(self, editor: str, row: Row) -> dict[str, Image.Image]:
        """The first official scorer, and those made from it, look for this."""
        return {self.result_path(editor, row.fields)[:-4] + "_SRCIMG.png": row.photo("reduced source").rgb}

    def editors(self, root: Path) -> list[str]:
        return [name for name in super().editors(root) if (root / name / "fullset").is_dir()]

    def needs(self, row: Row) -> set[str]:
        return {"scorer"}

    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]:
        return judged(tools.scorer, self.source(row), result, row, check)

    def label_for(self, tools: Tools) -> str:
        """The official scripts' names for the paper's two judges, and otherwise the judge's own."""
        assert tools.scorer
        judge, rubric = tools.scorer.examiner.judge.identity, tools.scorer.rubric.name
        model = judge.model.lower().rpartition("/")[2]
        if rubric == "published" and judge.manner.name == "gpt" and model in ("gpt-4.1", "gpt-4.1-2025-04-14"):
            return "gpt4o"
        if rubric == "published" and judge.manner.name == "qwen" and model.startswith("qwen2.5-vl-72b-instruct"):
            return "qwen25vl"
        return safe_name(
            judge.name.rpartition("/")[2].replace(":", "-") + ("" if rubric == "published" else f"-{rubric}")
        )
