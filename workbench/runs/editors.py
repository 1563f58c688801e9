"""Edits a run's rows on a ComfyUI server, which stays up for the whole run."""

from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from PIL import Image

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Message, tell, texts
from ...engine.imaging.files import from_png
from ..api.session import Session
from ..client.api import Server
from ..client.exchange import Recipe, exchange
from ..client.graphs import Request, edit_graph
from ..client.weights import weights_in, weights_of
from .work import MODEL_FILES, MODELS, RunError
from .workflow import Workflow


@dataclass(frozen=True)
class RowEditor:
    session: Session
    workflow: Workflow | None = None
    """The user's own, to run in place of Step1X-Edit."""
    _told: set[Message] = field(default_factory=set)

    def start(self) -> dict[str, Any]:
        if self.workflow:
            settings, files = {}, weights_in(self.session.server(), self.workflow.graph)
        else:
            server, models = self.session.connect()
            settings, files = {MODELS: asdict(models)}, weights_of(server, models)
        return settings | ({MODEL_FILES: files} if files else {})

    def stop(self) -> None:
        self.session.close()

    def prepare(self, request: Request) -> None:
        if not self.workflow:
            self.session.encode_ahead(request)

    def edit(self, request: Request, may_retry: bool = True) -> tuple[Image.Image, list[str]]:
        """Returns the image and any warnings. A private server that has died is restarted, once for each image."""
        try:
            server, recipe = self._connect()  # only once, because asking again may give another server
        except Step1XError as error:
            raise RunError(str(error)) from None
        try:
            reply = exchange(server, request, recipe, is_ours=not self.workflow)
        except Step1XError as error:
            if server.is_up() or not may_retry:
                raise
            if not server.log:
                raise RunError(f"{error} Finished rows are kept.") from None
            return self.edit(request, may_retry=False)
        server.tidy()
        tell(message for message in reply.of_loaders if message not in self._told)
        self._told.update(reply.of_loaders)
        warnings = texts([*reply.of_loaders, *reply.outputs.messages], "warning")
        return from_png(reply.files["result"]), list(dict.fromkeys(warnings))

    def _connect(self) -> tuple[Server, Recipe]:
        if self.workflow:  # it loads its own models
            return self.session.server(), self.workflow.filled
        server, models = self.session.connect()
        return server, partial(edit_graph, models)
