"""HumanEdit (arXiv 2412.04280): 5,751 edits with a target and a mask each, scored against the target."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from ....engine.scoring.metrics import pixels
from ...runs.names import safe_name
from ...runs.rows import Distinct, Row
from ...runs.work import Check, RowError
from ..benchmark import Benchmark, Tools
from ..shards import HubDataset, picture_in, read_shards
from . import tables
from .dataset import TYPES, erased_region, framed_like

_COLUMNS = ("IMAGE_ID", "EDITING_TYPE", "EDITING_INSTRUCTION", "OUTPUT_DESCRIPTION", "CORE", "MASK")
_PICTURES = {"source": "INPUT_IMG", "mask": "MASK_IMG", "target": "OUTPUT_IMG"}


class HumanEdit(Benchmark):
    name, title = "humanedit", "HumanEdit"
    hub = HubDataset("BryanW/HumanEdit", "dbc60b9ba3c17adf59e1effd8a9d92bdf2f14041")
    categories, subsets, has_masks = TYPES, ("core", "mask"), True
    tabulate = staticmethod(tables.tabulate)

    def rows(self, data: Path) -> Iterator[Row]:
        distinct = Distinct()
        for row, cells in read_shards(data, _COLUMNS, list(_PICTURES.values())):
            key, kind, instruction, caption = (str(row[name] or "") for name in _COLUMNS[:4])
            subsets = [name for name in self.subsets if str(row[name.upper()]) in ("1", "1.0", "True")]
            fields = {"category": kind, "key": distinct(key), "instruction": instruction, "caption": caption}
            pictures = {name: picture_in(cells[column]) for name, column in _PICTURES.items()}
            yield Row(f"{kind}/{fields['key']}", fields | {"subsets": subsets}, pictures)

    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        return f"{editor}/{safe_name(fields['category'])}/{safe_name(fields['key'])}.png"

    def other_places(self, editor: str, fields: dict[str, Any]) -> list[str]:
        return [f"{editor}/{safe_name(fields['key'])}.png"]

    def source(self, row: Row) -> Image.Image:
        return framed_like(row.photo().seen(), row)

    def mask(self, row: Row, source: Image.Image) -> Image.Image:
        region = erased_region(row)
        if region.getbbox() is None:
            raise RowError("This row's mask is empty. Run without --masks.")
        return region.resize(source.size, Image.Resampling.NEAREST)

    def needs(self, row: Row) -> set[str]:
        return {"clip", "dino"}

    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]:
        from ....engine.scoring.metrics.embeddings import cosine

        assert tools.clip and tools.dino
        clip, dino, target = tools.clip, tools.dino, row.photo("target").seen()
        target_clip, target_dino = clip.of_picture(target), dino.tokens_of(target)[0]
        caption = clip.of_text(row.fields["caption"]) if row.fields["caption"].strip() else None

        def metrics(picture: Image.Image) -> dict[str, Any]:
            seen = clip.of_picture(picture)
            return {
                "l1": pixels.l1(picture, target),
                "l2": pixels.l2(picture, target),
                "clip_i": cosine(seen, target_clip),
                "dino": cosine(dino.tokens_of(picture)[0], target_dino),
                "clip_t": None if caption is None else cosine(seen, caption),
            }

        return metrics(result) | {"unedited": metrics(self.source(row))}
