"""A ComfyUI server with the user's models, which is started when it is first needed and again if it has to be."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from ...engine.common.errors import Step1XError
from ...engine.common.notices import warn
from ..client.api import Server
from ..client.exchange import Reply, Watch, exchange
from ..client.graphs import Models, Request, edit_graph, encoding_graph
from ..client.install import HOME_VARIABLE, home_folder
from .models import ServerSetup, lora_stamps, names_on, open_server
from .options import ModelOptions


class Session:
    """It can be pickled and sent to another machine, but only while it is not connected."""

    def __init__(self, chosen: ModelOptions, setup: ServerSetup | None = None, follows_loras: bool = False) -> None:
        """`setup` is for a private server. If it is changed, the server is started again where that is needed.

        Without `follows_loras`, every edit has the same models, as the records of a folder or a run say.
        """
        self.chosen, self.setup, self._follows_loras = chosen, setup or ServerSetup(), follows_loras
        self._resources = ExitStack()
        self._running: tuple[Server, ServerSetup, list[tuple[int, int, int]]] | None = None
        self._models: Models | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._running = self._models = None
        self._resources.close()

    @property
    def is_open(self) -> bool:
        return self._running is not None

    def server(self) -> Server:
        if self._running:
            server, setup, loras = self._running
            knows, is_same = setup.covers(self.setup), loras == lora_stamps(self.chosen)
            if self.chosen.server or (knows and (is_same or not self._follows_loras) and server.is_up()):
                return server
            if not (is_same or self._follows_loras):
                raise Step1XError("ComfyUI has stopped, and a LoRA's file has changed since it started. Run again.")
            reason = "it had stopped" if is_same else "a LoRA's file has changed"
            warn(f"ComfyUI is started again, because {reason if knows else 'it does not know this judge'}.")
            self._running = None
            self._resources.close()
        loras = lora_stamps(self.chosen)
        setup = replace(self.setup, environment={HOME_VARIABLE: str(home_folder())} | self.setup.environment)
        server = self._resources.enter_context(open_server(self.chosen, setup))
        self._running = server, setup, loras
        return server

    def connect(self) -> tuple[Server, Models]:
        """Returns the server and its names for the models."""
        server = self.server()
        self._models = self._models or names_on(server, self.chosen)
        return server, self._models

    def edit(self, request: Request, watch: Watch | None = None) -> Reply:
        server, models = self.connect()
        return exchange(server, request, partial(edit_graph, models), watch)

    def encode_ahead(self, request: Request) -> None:
        """Do this for several images and then edit them, so that a GPU with little VRAM swaps models only once."""
        if request.can_be_encoded_ahead:
            server, models = self.connect()
            exchange(server, request, partial(encoding_graph, models))
