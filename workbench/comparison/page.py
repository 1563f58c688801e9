"""The page of `step1x compare`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ...engine.imaging.sizing import Box
from ...engine.imaging.transparency import flattened
from ..api.results import EditResult
from ..benchmarks.reports.pages import data_url, render

_OVERVIEW, _CLOSE_UP = 480, 240  # pixels


@dataclass(frozen=True)
class Run:
    result: EditResult
    seconds: float
    file: str
    """The result's path from the page."""


@dataclass(frozen=True)
class Cell:
    overview: str
    close_up: str
    file: str | None = None
    seconds: float = 0.0
    psnr: float = math.inf
    """Against exact's result, over the pixels that either of the two changed."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Row:
    name: str
    instruction: str
    source: Cell
    cells: Mapping[str, Cell]


def row_of(name: str, instruction: str, runs: Mapping[str, Run]) -> Row:
    """Keeps only small pictures, so that the full-size results need not stay in RAM."""
    exact = runs["exact"].result
    box = _close_up(exact.mask)

    def pictures(picture: Image.Image) -> tuple[str, str]:
        return data_url(ImageOps.contain(picture, (_OVERVIEW, _OVERVIEW))), data_url(picture.crop(box), 95)

    cells = {
        speed: Cell(
            *pictures(_seen(run.result)),
            run.file,
            run.seconds,
            _psnr(run.result, exact),
            run.result.notes,
            run.result.warnings,
        )
        for speed, run in runs.items()
    }
    return Row(name, instruction, Cell(*pictures(exact.source.seen())), cells)


def page(rows: Sequence[Row], settings: str, failures: Sequence[str]) -> bytes:
    totals = {speed: sum(row.cells[speed].seconds for row in rows) for speed in rows[0].cells}
    values = {"rows": rows, "totals": totals, "settings": settings, "failures": failures, "same": math.inf}
    return render("comparison.html", Path(__file__).with_name("templates"), **values)


def _seen(result: EditResult) -> Image.Image:
    return Image.fromarray(flattened(np.asarray(result.image)))


def _psnr(result: EditResult, exact: EditResult) -> float:
    changed = (np.asarray(result.mask) | np.asarray(exact.mask)) > 0
    difference = np.asarray(_seen(result))[changed].astype(np.int16) - np.asarray(_seen(exact))[changed]
    error = np.einsum("pc,pc", difference, difference, dtype=np.float64) / max(1, difference.size)
    return 10 * math.log10(255**2 / error) if error else math.inf


def _close_up(changed: Image.Image) -> Box:
    """The square of the image, at 100%, in which exact changed most. Of equal ones, it is the nearest to the middle."""
    coarse = np.asarray(changed.reduce(_CLOSE_UP // 4), dtype=np.float32)
    places = np.argwhere(coarse >= 0.99 * coarse.max())
    middle = places[np.abs(places - places.mean(axis=0)).sum(axis=1).argmin()][::-1]
    sides = np.minimum(changed.size, _CLOSE_UP)
    corner = ((middle + 0.5) * (_CLOSE_UP // 4) - sides / 2).clip(0, changed.size - sides).astype(int)
    left, top, right, bottom = np.concatenate([corner, corner + sides]).tolist()
    return left, top, right, bottom
