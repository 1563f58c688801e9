"""Builds the data for the score card, the results panel on each scoring node. `js/score_card.js` draws it."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from comfy_api.latest import ui
from comfy_execution.graph_utils import ExecutionBlocker
from PIL import Image, ImageOps

from ..engine.common.notices import LANGUAGES, Notice, Words, listed, text_of
from ..engine.common.version import VERSION
from ..engine.imaging.restoring.faults import MESSAGES, Fault
from ..engine.imaging.tensors import to_tensor
from ..engine.scoring.viescore.score import FORMAT_VERSION, Score
from .editor.leftovers import is_commands_run

_THUMBNAIL = (192, 192)
_SHOWN_CHARACTERS = 2000
_NAMES = {"sc": Notice("cards.consistency"), "pq": Notice("cards.quality")}
_PARTS = {
    "instruction": Notice("cards.instruction"),
    "preservation": Notice("cards.preservation"),
    "naturalness": Notice("cards.naturalness"),
    "cleanness": Notice("cards.cleanness"),
}
_RUBRICS = {"published": Notice("cards.published"), "builtin": Notice("cards.builtin")}


def bar(label: Words, value: float | None, top: float = 10) -> dict[str, Any]:
    return {"label": label, "value": value, "top": top}


def entry(
    title: Words,
    picture: Image.Image | None = None,
    bars: Iterable[dict[str, Any]] = (),
    lines: Iterable[tuple[Words, Words]] = (),
    alerts: Iterable[Words] = (),
    is_best: bool = False,
) -> dict[str, Any]:
    picture = None if is_commands_run() else picture  # nobody would see the copy, or delete it
    small = picture and ui.PreviewImage(to_tensor(ImageOps.contain(picture, _THUMBNAIL))[None]).values[0]
    return {
        "title": title,
        "thumbnail": small,
        "bars": list(bars),
        "lines": [[label, _shortened(text)] for label, text in lines if text],
        "alerts": list(alerts),
        "best": is_best,
    }


def _shortened(text: Words) -> Words:
    return text[:_SHOWN_CHARACTERS] if isinstance(text, str) else text


def scored_entry(
    title: Words,
    picture: Image.Image,
    score: Score | None,
    fault: Fault | None,
    lines: Iterable[tuple[Words, Words]] = (),
    is_best: bool = False,
) -> dict[str, Any]:
    alerts: list[Words] = [MESSAGES[fault]] if fault else []
    if score is None:
        return entry(title, picture, (), lines, alerts, is_best)
    bars = [bar(Notice("cards.overall"), score.overall), bar(_NAMES["sc"], score.sc), bar(_NAMES["pq"], score.pq)]
    known = {name: value for name, value in score.sub_scores.items() if value is not None}
    parts = listed(Notice("cards.part", name=_PARTS[name], value=value) for name, value in known.items())
    lines = [*lines, (Notice("cards.parts"), parts), *((_NAMES[call], text) for call, text in score.reasons.items())]
    alerts += [Notice("cards.not_scored", name=_NAMES[each.call], failure=each.words) for each in score.failures]
    return entry(title, picture, bars if score.passes else (), lines, alerts, is_best)


def footer_for(setup: dict[str, Any]) -> Notice:
    judge, passes = setup["judge"], setup.get("settings", {}).get("passes", 1)
    who = judge["name"] if judge["name"] in judge["model"] else f"{judge['name']} ({judge['model']})"
    footer = Notice("cards.footer", judge=who, rubric=_RUBRICS[setup["rubric"]["name"]])
    return Notice("cards.with_passes", footer=footer, passes=passes) if passes > 1 else footer


def shown(entries: Sequence[dict[str, Any]], footer: Words, report: dict[str, Any]) -> dict[str, list[Any]]:
    """Build a scoring node's `ui` output. It includes the full report as `step1x_reports`, for API clients.

    The card is in English, for the commands and Python. A translation of it is under its language's code.
    """
    card = {"entries": list(entries), "footer": footer}
    translations = {language: _worded(card, language) for language in LANGUAGES}
    return {"step1x_cards": [translations.pop("en") | translations], "step1x_reports": [report]}


def _worded(value: Any, language: str) -> Any:
    if isinstance(value, dict):
        return {key: _worded(each, language) for key, each in value.items()}
    if isinstance(value, list):
        return [_worded(each, language) for each in value]
    return text_of(value, language) if isinstance(value, Notice) else value


def report_of(**contents: Any) -> dict[str, Any]:
    return {"version": FORMAT_VERSION, "pack_version": VERSION, **contents}


def as_text(report: dict[str, Any]) -> str:
    return json.dumps(report, ensure_ascii=False, indent=1, allow_nan=False)


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def number_or_block(value: float | None, why: str) -> float | ExecutionBlocker:
    """Replace a missing number with a blocker, which stops only the nodes connected to that output and says why."""
    return ExecutionBlocker(why) if value is None else value
