"""HumanEdit (arXiv 2412.04280): 5,751 edits with a target and a mask each, scored against the target."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ..runs.names import safe_name
from ..runs.rows import Distinct, Row
from ..runs.work import Check, RowError
from ..scoring import pixels
from .benchmark import Benchmark, Tools
from .shards import HubDataset, picture_in, read_shards

TYPES = ("Add", "Remove", "Replace", "Action", "Counting", "Relation")
METRICS = {"l1": "L1", "l2": "L2", "clip_i": "CLIP-I", "dino": "DINO", "clip_t": "CLIP-T"}
_COLUMNS = ("IMAGE_ID", "EDITING_TYPE", "EDITING_INSTRUCTION", "OUTPUT_DESCRIPTION", "CORE", "MASK")
_PICTURES = {"source": "INPUT_IMG", "mask": "MASK_IMG", "target": "OUTPUT_IMG"}
_GLANCE = (64, 64)


def erased_region(row: Row) -> Image.Image:
    """MASK_IMG is the picture with the region erased. The authors' rule, grey exactly 0, also takes true black."""
    photo = row.photo("mask")
    if photo.alpha and np.asarray(photo.alpha).min() < 128:
        return photo.alpha.point(lambda level: 255 * (level < 128))
    return photo.rgb.convert("L").point(lambda level: 255 * (level == 0))


def framed_like(source: Image.Image, row: Row) -> Image.Image:
    """The mask and the target may be stretched, cropped or padded to a square. What is left of the mask tells which."""
    masked = row.photo("mask").rgb
    if abs(source.width * masked.height / (source.height * masked.width) - 1) < 0.01:
        return source
    seen = np.asarray(erased_region(row).resize(_GLANCE)) == 0
    wanted = np.asarray(masked.resize(_GLANCE), dtype=float)
    framings = (source.resize(masked.size), ImageOps.fit(source, masked.size), ImageOps.pad(source, masked.size))
    return min(framings, key=lambda framed: np.abs(np.asarray(framed.resize(_GLANCE)) - wanted)[seen].sum())


class HumanEdit(Benchmark):
    name, title = "humanedit", "HumanEdit"
    hub = HubDataset("BryanW/HumanEdit", "dbc60b9ba3c17adf59e1effd8a9d92bdf2f14041")
    categories, subsets, has_masks = TYPES, ("core", "mask"), True

    def rows(self, data: Path) -> Iterator[Row]:
        distinct = Distinct()
        for row, cells in read_shards(data, _COLUMNS, list(_PICTURES.values())):
            key, kind, instruction, caption = (str(row[name] or "") for name in _COLUMNS[:4])
            subsets = [name for name in self.subsets if str(row[name.upper()]) in ("1", "1.0", "True")]
            fields = {"category": kind, "key": distinct(key), "instruction": instruction, "caption": caption}
            pictures: dict[str, Any] = {name: picture_in(cells[column]) for name, column in _PICTURES.items()}
            yield Row(f"{kind}/{fields['key']}", fields | {"subsets": subsets}, pictures)

    def result_path(self, editor: str, fields: dict[str, Any]) -> str:
        return f"{editor}/{safe_name(fields['category'])}/{safe_name(fields['key'])}.png"

    def other_places(self, editor: str, fields: dict[str, Any]) -> list[str]:
        return [f"{editor}/{safe_name(fields['key'])}.png"]

    def source(self, row: Row) -> Image.Image:
        return framed_like(row.photo().rgb, row)

    def mask(self, row: Row, source: Image.Image) -> Image.Image:
        region = erased_region(row)
        if region.getbbox() is None:
            raise RowError("Its mask is empty. Run it without --masks.")
        return region.resize(source.size, Image.Resampling.NEAREST)

    def needs(self, row: Row) -> set[str]:
        return {"clip", "dino"}

    def score(self, row: Row, result: Image.Image, tools: Tools, check: Check) -> dict[str, Any]:
        from ..scoring.embeddings import cosine

        assert tools.clip and tools.dino
        clip, dino, target = tools.clip, tools.dino, row.photo("target").rgb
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
