"""Builds the data for the score card, the results panel on each scoring node. `js/score_card.js` draws it."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from comfy_api.latest import ui
from comfy_execution.graph_utils import ExecutionBlocker
from PIL import Image, ImageOps

from ..engine.imaging.faults import MESSAGES, Fault
from ..engine.imaging.tensors import to_tensor
from ..engine.scoring.viescore.score import Score
from .common import messages
from .editor.leftovers import is_commands_run

_THUMBNAIL = (192, 192)
_SHOWN_CHARACTERS = 2000
_NAMES = {"sc": "Consistency", "pq": "Quality"}


def bar(label: str, value: float | None, top: float = 10) -> dict[str, Any]:
    return {"label": label, "value": value, "top": top}


def entry(
    title: str,
    picture: Image.Image | None = None,
    bars: Iterable[dict[str, Any]] = (),
    lines: Iterable[tuple[str, str]] = (),
    alerts: Iterable[str] = (),
    is_best: bool = False,
) -> dict[str, Any]:
    picture = None if is_commands_run() else picture  # nobody would see the copy, or delete it
    small = picture and ui.PreviewImage(to_tensor(ImageOps.contain(picture, _THUMBNAIL))[None]).values[0]
    return {
        "title": title,
        "thumbnail": small,
        "bars": list(bars),
        "lines": [[label, text[:_SHOWN_CHARACTERS]] for label, text in lines if text],
        "alerts": list(alerts),
        "best": is_best,
    }


def scored_entry(
    title: str,
    picture: Image.Image,
    score: Score | None,
    fault: Fault | None,
    lines: Iterable[tuple[str, str]] = (),
    is_best: bool = False,
) -> dict[str, Any]:
    alerts = [MESSAGES[fault]] if fault else []
    if score is None:
        return entry(title, picture, (), lines, alerts, is_best)
    bars = [bar("Overall", score.overall), bar(_NAMES["sc"], score.sc), bar(_NAMES["pq"], score.pq)]
    parts = ", ".join(f"{name} {value:.3g}" for name, value in score.sub_scores.items() if value is not None)
    lines = [*lines, ("Parts", parts), *((_NAMES[call], reason) for call, reason in score.reasons.items())]
    alerts += [f"{_NAMES[failure.call]} not scored. {failure}" for failure in score.failures]
    return entry(title, picture, bars if score.passes else (), lines, alerts, is_best)


def footer_for(setup: dict[str, Any]) -> str:
    judge, passes = setup["judge"], setup.get("settings", {}).get("passes", 1)
    who = judge["name"] if judge["name"] in judge["model"] else f"{judge['name']} ({judge['model']})"
    return f"{who}, {setup['rubric']['name']} rubric" + (f", {passes} passes" if passes > 1 else "")


def shown(
    entries: Sequence[dict[str, Any]],
    footer: str,
    report: dict[str, Any],
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> dict[str, list[Any]]:
    """Build a scoring node's `ui` output. It includes the full report as `step1x_reports`, for API clients."""
    cards: dict[str, list[Any]] = {"step1x_cards": [{"entries": entries, "footer": footer}], "step1x_reports": [report]}
    return messages(warnings, notes) | cards


def as_text(report: dict[str, Any]) -> str:
    return json.dumps(report, ensure_ascii=False, indent=1, allow_nan=False)


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def number_or_block(value: float | None, why: str) -> float | ExecutionBlocker:
    """Replace a missing number with a blocker, which stops only the nodes connected to that output and says why."""
    return ExecutionBlocker(why) if value is None else value
