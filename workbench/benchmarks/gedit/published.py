"""Others' figures for GEdit-Bench's full set: SC, PQ and overall. Some editors have only the last one here."""

from ..reports.estimates import Cell
from ..reports.report import TableRow

GPT, QWEN = "GPT-4.1", "Qwen2.5-VL-72B"
_PAPER, _README = "arXiv 2504.17761v5", "the README of stepfun-ai/Step1X-Edit"
_FIRERED = "the README of FireRedTeam/FireRed-Image-Edit"
_FIGURES: dict[tuple[str, str, str], dict[str, tuple[float, ...]]] = {
    ("en", GPT, _PAPER): {
        "Step1X-Edit v1.0": (7.131, 6.998, 6.444),
        "Step1X-Edit v1.1": (7.658, 7.354, 6.969),
        "GPT-4o": (7.743, 8.133, 7.494),
        "Doubao": (6.983,),
        "Gemini 2.0 Flash": (6.509,),
        "OmniGen": (5.005,),
        "MagicBrush": (4.185,),
        "InstructPix2Pix": (3.219,),
    },
    ("en", GPT, _README): {
        "Step1X-Edit v1.2": (7.77, 7.65, 7.24),
        "Step1X-Edit v1.2 with thinking": (8.02, 7.64, 7.36),
        "Step1X-Edit v1.2 with thinking and reflection": (8.18, 7.85, 7.58),
        "FLUX.1 Kontext dev": (7.16, 7.37, 6.51),
        "Qwen-Image-Edit-2509": (8.00, 7.86, 7.56),
    },
    ("en", GPT, _FIRERED): {
        "FireRed-Image-Edit": (7.943,),
        "Qwen-Image-Edit-2511": (7.877,),
        "Seedream 4.5": (7.820,),
        "LongCat-Image-Edit": (7.748,),
        "Nano Banana Pro": (7.738,),
        "FLUX.2 dev": (7.413,),
    },
    ("en", QWEN, _PAPER): {
        "Step1X-Edit v1.0": (7.388, 7.279, 7.067),
        "Step1X-Edit v1.1": (7.652, 7.408, 7.346),
        "GPT-4o": (7.847, 7.705, 7.692),
        "Doubao": (7.230,),
        "Gemini 2.0 Flash": (6.971,),
        "OmniGen": (6.352,),
    },
    ("cn", GPT, _PAPER): {
        "Step1X-Edit v1.0": (7.299, 7.142, 6.658),
        "Step1X-Edit v1.1": (7.647, 7.398, 6.983),
        "GPT-4o": (7.518, 8.023, 7.301),
        "Doubao": (6.837,),
        "Gemini 2.0 Flash": (5.143,),
    },
    ("cn", QWEN, _PAPER): {
        "Step1X-Edit v1.0": (7.212,),
        "Step1X-Edit v1.1": (7.240,),
        "GPT-4o": (7.552,),
        "Doubao": (7.040,),
        "Gemini 2.0 Flash": (5.525,),
    },
}


def published_rows(language: str) -> list[TableRow]:
    """From the highest overall score to the lowest."""
    rows = [
        TableRow(name, [*map(Cell, (None, None, *scores)[-3:])], True, judge, source, 2 if source == _README else 3)
        for (own, judge, source), editors in _FIGURES.items()
        if own == language
        for name, scores in editors.items()
    ]
    return sorted(rows, key=lambda row: -(row.cells[-1].value or 0))
