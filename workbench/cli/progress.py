"""Shows a run's progress and messages on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from ...engine.common.text_files import printable
from ..client.api import Graph, Listener, Result
from ..client.messages import print_warnings_and_notes

_STAGES = {
    "Step1XLoadModel": "loading the model",
    "Step1XLoadEncoder": "loading the encoder",
    "Step1XEncode": "reading the instruction",
    "Step1XConnector": "encoding the image",
    "Step1XSampler": "sampling",
    "Step1XDecode": "decoding",
    "Step1XTrainLoRA": "training",
    "Step1XThink": "thinking",
    "Step1XBestOf": "judging",
    "Step1XReflect": "editing and reflecting",
}


@contextmanager
def showing(graph: Graph) -> Iterator[Listener]:
    with tqdm(desc="queued", leave=False, disable=None) as bar:

        def listen(kind: str, data: dict[str, Any]) -> None:
            if kind == "executing" and (stage := _STAGES.get(graph.get(data["node"], {}).get("class_type", ""))):
                bar.set_description(stage, refresh=False)
                bar.reset(total=1)
            elif kind == "progress":
                bar.total = data["max"]
                bar.update(data["value"] - bar.n)

        yield listen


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
