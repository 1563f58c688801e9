"""A blind user study, as in the paper: people grade each editor's result, without knowing whose it is."""

import random
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.version import VERSION
from ....engine.imaging.photos.reading import read_photo
from ...runs.rows import Row
from ...tables.writing import json_bytes
from ..reports.pages import data_url, render
from ..results import EditorResults
from ..selection import spread

FORMAT_VERSION = 1
GRADES = {"worst": 2, "poor": 4, "fair": 6, "good": 8, "excellent": 10}
MAX_PICTURES = 2500
"""Each image adds about 150 kB to the page, and a browser must still be able to open it."""
_SHOWN = (900, 900)


def key_file(page: Path) -> Path:
    return page.with_name(f"{page.stem}.key.json")


def make_study(
    editors: Sequence[EditorResults], rows: Callable[[], Iterator[Row]], count: int, page: Path, title: str
) -> int:
    """Returns the number of cases. The editors' names are written only to the key file, never to the page."""
    names = [each.editor for each in editors]
    if len(set(names)) < max(2, len(names)):
        raise Step1XError(f"A study needs two or more editors with different names, and these are: {', '.join(names)}.")
    if page.exists() or key_file(page).exists():
        raise Step1XError(
            f"{page} or its key is there already, and an earlier study may still need it. Choose another name."
        )
    atomic.check_writable(page)
    chosen = set(spread((row for row in rows() if sum(bool(e.file_for(row)) for e in editors) > 1), count))
    if not chosen:
        raise Step1XError("No row has results from two of these editors. Run them on the same rows.")
    if len(chosen) * (len(editors) + 1) > MAX_PICTURES:
        raise Step1XError(f"The page would have more than the limit of {MAX_PICTURES:,} images. Lower --count.")
    identity, shuffler = secrets.token_hex(8), random.SystemRandom()
    cases, options = [], {}
    for row in (row for row in rows() if row.id in chosen):
        source = ImageOps.contain(editors[0].benchmark.source(row), _SHOWN)
        found = [(each.editor, file) for each in editors if (file := each.file_for(row))]
        shuffler.shuffle(found)
        case: dict[str, Any] = {"instruction": row.instruction, "source": data_url(source, 90), "options": []}
        for editor, file in found:
            token = secrets.token_hex(6)
            options[token] = {"editor": editor, "item": row.id, "category": row.fields["category"]}
            case["options"].append({"id": token, "picture": data_url(_alike(read_photo(file).seen(), source), 90)})
        cases.append(case)
    shuffler.shuffle(cases)
    study = {"version": FORMAT_VERSION, "pack_version": VERSION, "study": identity}
    atomic.write_bytes(key_file(page), json_bytes(study | {"options": options}))
    atomic.write_bytes(page, render("study.html", title=title, study=study | {"grades": list(GRADES), "cases": cases}))
    return len(cases)


def _alike(result: Image.Image, source: Image.Image) -> Image.Image:
    """Resizes a result to the source's size, so that participants cannot recognise an editor by its output size.

    A different aspect ratio is kept, because it is part of what they grade.
    """
    is_same_shape = abs(result.width * source.height / (result.height * source.width) - 1) < 0.05
    return result.resize(source.size) if is_same_shape else ImageOps.contain(result, _SHOWN)
