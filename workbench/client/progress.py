"""Shows a run's progress as a bar, or passes it on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from .api import Graph, Listener

_STAGES = {
    "Step1XLoadModel": "loading the model",
    "Step1XLoadEncoder": "loading the encoder",
    "Step1XEditImage": "editing",
    "Step1XTrainLoRA": "training",
    "Step1XChoose": "editing and judging",
    "Step1XReflect": "editing and reflecting",
}


@dataclass(frozen=True)
class Progress:
    stage: str
    """What is being done, such as "loading the model" or "editing"."""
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
