"""An editor on a ComfyUI server, kept going for a whole run."""

import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

from PIL import Image

from ..client.api import Graph, Server
from ..client.graphs import EditSettings, Models, edit_graph, encode_only
from ..errors import Step1XError
from ..imaging.files import from_png, to_png
from .work import RunError
from .workflow import Workflow

OpenServer = Callable[[], AbstractContextManager[tuple[Server, Models | None]]]


@dataclass(frozen=True)
class Request:
    source: Image.Image
    instruction: str
    seed: int
    mask: Image.Image | None = None
    subject: str = ""
    """For a workflow that looks for something."""


class Recipe(Protocol):
    def __call__(self, models: Any, request: Request, image: str, mask: str | None) -> Graph: ...


@dataclass(frozen=True)
class OurModel:
    settings: EditSettings

    def __call__(self, models: Models, request: Request, image: str, mask: str | None) -> Graph:
        return edit_graph(models, image, request.instruction, replace(self.settings, seed=request.seed), mask=mask)


@dataclass(frozen=True)
class AnyWorkflow:
    workflow: Workflow

    def __call__(self, models: None, request: Request, image: str, mask: str | None) -> Graph:
        return self.workflow.filled(image, request.instruction, request.seed, mask, request.subject)


class Editor:
    """Until it is started, it can be sent to another machine."""

    _stack: ExitStack | None = None

    def __init__(self, open_server: OpenServer, recipe: Recipe) -> None:
        self._open_server, self._recipe = open_server, recipe

    def start(self) -> dict[str, Any]:
        self._stack = ExitStack()
        self._server, self._models = self._stack.enter_context(self._open_server())
        return {"models": asdict(self._models)} if self._models else {}

    def stop(self) -> None:
        if self._stack:
            self._stack.close()

    def prepare(self, request: Request) -> None:
        """Our encoder remembers its answer."""
        if isinstance(self._recipe, OurModel) and not self._recipe.settings.choosing.rounds:
            self._server.run(encode_only(self._graph(request)))

    def edit(self, request: Request) -> tuple[Image.Image, list[str]]:
        """The picture, and any warnings. A private server that has died is started again, once for each picture."""
        try:
            return self._edit(request)
        except Step1XError as error:
            if self._server.is_up():
                raise
            if not self._server.log:
                raise RunError(f"{error} Finished rows are kept.") from None
        self.stop()
        try:
            self.start()
        except Step1XError as error:
            raise RunError(str(error)) from None
        return self._edit(request)

    def _graph(self, request: Request) -> Graph:
        image = self._server.upload(to_png(request.source))
        mask = self._server.upload(to_png(request.mask.convert("RGB"))) if request.mask else None
        return self._recipe(self._models, request, image, mask)

    def _edit(self, request: Request) -> tuple[Image.Image, list[str]]:
        graph = self._graph(request)
        # A repeat of the last graph would be answered from ComfyUI's cache, with a file that has been tidied away.
        graph["result"]["inputs"]["step1x_call"] = uuid.uuid4().hex
        result = self._server.run(graph)
        files = result.outputs.get("result", {}).get("images", [])
        if len(files) != 1:
            raise Step1XError(f"The workflow gave {len(files)} pictures for one row. Make it give one.")
        picture = from_png(self._server.fetch(files[0]))
        self._server.tidy()
        return picture, list(dict.fromkeys(result.gathered("step1x_warnings")))
