"""I2EBench (arXiv 2408.14180): 16 dimensions, each row in an original and a diverse wording."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from ....engine.common.errors import Step1XError
from ....engine.scoring.metrics import pixels
from ...runs.names import is_plain, safe_name
from ...runs.rows import Distinct, Row, contents_of
from ...runs.work import Check, RowError
from ...tables.reading import read_table
from ..benchmark import Benchmark, Tools
from ..reports.report import Table
from ..scores import Scored
from . import tables
from .dataset import DIMENSIONS, LOW_LEVEL, QUESTIONS, REGION, STYLE, SUFFIXES, identity
from .official_files import official_files, read_official

_WORDINGS = {"original": "ori_exp", "diverse": "div_exp"}


def _picture(folder: Path, name: str) -> bytes:
    if not is_plain(name):
        raise RowError(f"{name[:100]!r} is not the name of a file in {folder}. Correct the dataset's JSON.")
    return contents_of(folder / name)


class I2EBench(Benchmark):
    name, title = "i2ebench", "I2EBench"
    where_from = (
        "The dataset is the EditData folder with its images. The README of github.com/cocoshe/I2EBench links to it."
    )
    categories, subsets, has_two_wordings = DIMENSIONS, ("high-level", "low-level"), True
    tabulate = staticmethod(tables.tabulate)
    read_official = staticmethod(read_official)
    official_files = staticmethod(official_files)

    def rows(self, data: Path) -> Iterator[Row]:
        data = data / "EditData" if (data / "EditData").is_dir() else data
        present = [dimension for dimension in DIMENSIONS if (data / dimension / f"{dimension}.json").is_file()]
        if not present:
            raise Step1XError(f"{data} has no file such as Counting/Counting.json. {self.where_from}")
        for dimension in present:
            yield from self._rows_of(data / dimension)

    def _rows_of(self, folder: Path) -> Iterator[Row]:
        dimension, distinct = folder.name, Distinct()
        extras = {"question": "Evaluation", "answer": "Answer"} if dimension in QUESTIONS else {}
        extras |= {STYLE: {"style": "style"}, REGION: {"mask": "mask"}}.get(dimension, {})
        required = dict.fromkeys(("image", *_WORDINGS.values(), *extras.values()), ())
        for line in read_table(folder / f"{dimension}.json", required, {"id": (), "type": ()}):
            image = line.text("image", required=True)
            if distinct(image) != image:
                raise line.error(f"{image} appears twice, but results are named after their image. Remove one row.")
            fields: dict[str, Any] = {name: line.text(column, required=True) for name, column in extras.items()}
            fields |= {"category": dimension, "key": image, "number": line.text("id"), "type": line.text("type")}
            fields["subsets"] = [self.subsets[dimension in LOW_LEVEL]]
            pictures = {"source": partial(_picture, folder / "input", image)}
            if dimension in LOW_LEVEL:
                pictures["target"] = partial(_picture, folder / "gt", image)
            if dimension == REGION:
                pictures["mask"] = partial(_picture, folder / "mask", fields["mask"])
            for wording, column in _WORDINGS.items():
                own = fields | {"instructions": wording, "instruction": line.text(column)}
                # Both wordings share a seed, so that the change rate measures the wording and not the noise.
                yield Row(identity(own), own, pictures, seed_key=f"{dimension}/{image}")

    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        name = fields["key"] if is_plain(fields["key"]) else f"{safe_name(fields['key'])}.png"
        return f"EditResult{SUFFIXES[fields['instructions']]}/{fields['category']}/{editor}/{name}"

    def editors(self, root: Path) -> list[str]:
        folders = (each for suffix in SUFFIXES.values() for each in root.glob(f"EditResult{suffix}/*/*"))
        return sorted({each.name for each in folders if each.is_dir() and any(each.glob("[!.]*"))})

    def needs(self, row: Row) -> set[str]:
        return {"questioner"} if row.fields["category"] in QUESTIONS else {"clip"} if "style" in row.fields else set()

    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]:
        dimension = row.fields["category"]
        if dimension in QUESTIONS:
            assert tools.questioner
            return tools.questioner.examine(result, row.fields["question"], row.fields["answer"], check)
        if dimension == STYLE:
            assert tools.clip
            return {"score": tools.clip.style_score(result, row.fields["style"])}
        if dimension == REGION:
            return {"score": round(pixels.region_accuracy(result, self.source(row), row.photo("mask").rgb), 4)}
        return {"score": round(pixels.ssim(result, row.photo("target").seen()), 4)}

    def rank_tables(self, runs: Sequence[Scored], human_ranks: Path | None) -> list[Table]:
        from .ranks import rank_tables  # scipy.stats is too slow to import at start-up

        return rank_tables(runs, human_ranks)
