"""Shows a run's progress and messages on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from ...engine.common.notices import OUTPUT_KEY, Message
from ...engine.common.text_files import printable
from ..api.results import EditResult
from ..api.saving import Saved
from ..client.api import Graph, Listener, Result
from ..client.messages import print_warnings_and_notes

_STAGES = {
    "Step1XLoadModel": "loading the model",
    "Step1XLoadEncoder": "loading the encoder",
    "Step1XEncode": "reading the instruction",
    "Step1XConnector": "encoding the image",
    "Step1XSampler": "sampling",
    "Step1XDecode": "decoding",
    "Step1XEditImage": "editing",
    "Step1XDraft": "drafting",
    "Step1XFinishDraft": "finishing the draft",
    "Step1XTrainLoRA": "training",
    "Step1XThink": "thinking",
    "Step1XBestOf": "judging",
    "Step1XReflect": "editing and reflecting",
}


@dataclass(frozen=True)
class Progress:
    stage: str
    """What is being done, such as "loading the model" or "sampling"."""
    done: int
    total: int


@contextmanager
def showing(graph: Graph, report: Callable[[Progress], None] | None = None) -> Iterator[Listener]:
    """Yields a listener that shows a bar, or calls `report` instead."""
    now = Progress("queued", 0, 1)
    with tqdm(desc=now.stage, leave=False, disable=True if report else None) as bar:

        def listen(kind: str, data: dict[str, Any]) -> None:
            nonlocal now
            if kind == "executing" and (stage := _STAGES.get(graph.get(data["node"], {}).get("class_type", ""))):
                now = Progress(stage, 0, 1)
                bar.set_description(stage, refresh=False)
                bar.reset(total=1)
            elif kind == "progress":
                now = Progress(now.stage, data["value"], data["max"])
                bar.total = now.total
                bar.update(now.done - bar.n)
            else:
                return
            if report:
                report(now)

        yield listen


def as_output(warnings: list[str], notes: list[str]) -> dict[str, list[Any]]:
    said = [*(Message("warning", each) for each in warnings), *(Message("note", each) for each in notes)]
    return {OUTPUT_KEY: [each.as_json() for each in said]}


def print_edit(edit: EditResult, saved: Saved) -> None:
    said = as_output([*saved.warnings, *edit.warnings], [*edit.notes, *saved.notes])
    print_messages(Result({"edit": {**said, "step1x_cards": [{"entries": edit.cards}]}}))


def print_messages(result: Result, prefix: str = "") -> None:
    print_warnings_and_notes(result, prefix)
    for line in _card_lines(result):
        tqdm.write(printable(prefix + line), file=sys.stderr)


def _card_lines(result: Result) -> Iterator[str]:
    for entry in (entry for card in result.gathered("step1x_cards") for entry in card["entries"]):
        parts = [entry["title"] + " (kept)" * entry["best"]]
        parts += [f"{bar['label'].lower()} {bar['value']:.2f}" for bar in entry["bars"]]
        parts += [f"{label.lower()}: {text}" for label, text in entry["lines"] if label in ("Rewritten", "Asked")]
        yield ", ".join(filter(None, [*parts, *entry["alerts"]]))
