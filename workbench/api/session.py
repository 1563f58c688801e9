"""A ComfyUI server with the user's models, which is started when it is first needed and again if it has to be."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from ...engine.common.notices import warn
from ..client.api import Server
from ..client.exchange import Recipe, Reply, Watch, exchange
from ..client.graphs import Models, Request, edit_graph, encoding_graph
from ..client.install import HOME_VARIABLE, home_folder
from .models import ServerSetup, lora_stamps, names_on, open_server
from .options import ModelOptions


class Session:
    """It can be pickled and sent to another machine, but only while it is not connected."""

    def __init__(self, chosen: ModelOptions, setup: ServerSetup | None = None) -> None:
        """`setup` is for a private server. If it is changed, the server is started again where that is needed."""
        self.chosen, self.setup = chosen, setup or ServerSetup()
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
        loras = lora_stamps(self.chosen)
        if self._running:
            server, setup, known_loras = self._running
            knows = setup.covers(self.setup)
            if self.chosen.server or (knows and loras == known_loras and server.is_up()):
                return server
            reason = "a LoRA's file has changed" if loras != known_loras else "it had stopped"
            warn(f"ComfyUI is started again, because {reason if knows else 'it does not know this judge'}.")
            self.close()
        setup = replace(self.setup, environment={HOME_VARIABLE: str(home_folder())} | self.setup.environment)
        server = self._resources.enter_context(open_server(self.chosen, setup))
        self._running = server, setup, loras
        return server

    def connect(self) -> tuple[Server, Models]:
        """Returns the server and its names for the models."""
        server = self.server()
        self._models = self._models or names_on(server, self.chosen)
        return server, self._models

    def edit(self, request: Request, watch: Watch | None = None, workflow: Recipe | None = None) -> Reply:
        """A `workflow` of the user's own takes the place of ours, and loads its own models."""
        if workflow:
            return exchange(self.server(), request, workflow, watch, is_ours=False)
        server, models = self.connect()
        return exchange(server, request, partial(edit_graph, models), watch)

    def encode_ahead(self, request: Request) -> None:
        """Do this for several images and then edit them, so that a GPU with little VRAM swaps models only once."""
        if request.can_be_encoded_ahead:
            server, models = self.connect()
            exchange(server, request, partial(encoding_graph, models))
