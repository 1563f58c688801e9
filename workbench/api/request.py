"""One edit's way to a server and back: upload the image, run the workflow, and fetch the result."""

import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from ...engine.imaging.arrays import Array, by_strips
from ...engine.imaging.files import Photo, from_png, pixels_to_png, read_photo
from ...engine.imaging.layers import faded
from ..client.api import Graph, Listener, Result, Server
from ..client.graphs import EditSettings, Models, edit_graph, for_photo
from .results import EditResult


@dataclass(frozen=True)
class Request:
    photo: Photo
    instruction: str
    mask: bytes | None = None
    """A PNG file that is white where to edit."""
    strength: float = 1.0
    fill_transparent: bool = False
    with_mask: bool = True
    with_latent: bool = False
    uploads: list[str] = field(default_factory=list)
    """The files that `send` has put in the server's temp folder."""

    def send(self, server: Server, models: Models, settings: EditSettings, owner: str = "") -> Graph:
        """Uploads the pixels in sRGB. The metadata, which can say where a photo was taken, stays on this machine."""
        image = server.upload(pixels_to_png(self.photo.view()), owner)
        mask = server.upload(self.mask, owner) if self.mask else None
        self.uploads.extend(filter(None, (image, mask)))
        graph = edit_graph(models, image, self.instruction, settings, self.with_latent, mask)
        graph = for_photo(graph, self.fill_transparent, self.with_mask)
        if self.fill_transparent and "reflect" not in graph:  # the transparent parts are then a mask
            (reader,) = (node for node in graph.values() if "fill_transparent" in node["inputs"])
            reader["inputs"] |= {f"mask_{name}": value for name, value in asdict(settings.masking).items()}
        return graph

    def run(self, server: Server, graph: Graph, listener: Listener) -> tuple[EditResult, Result]:
        """Returns the edit, and the nodes' own outputs."""
        shown = [name for name in ("result", "changed") if name in graph]
        for name in shown:  # or ComfyUI would answer a repeated workflow from its cache, with a file that is deleted
            graph[name]["inputs"]["step1x_call"] = uuid.uuid4().hex
        outputs = server.run(graph, listener, allows_calls=True).outputs
        result = Result({name: outputs[name] for name in graph if name in outputs})  # cached nodes report last
        files = [result.outputs[name]["images"][0] for name in shown]
        image, *mask = (server.fetch(file) for file in files)
        server.discard(file["filename"] for file in files)
        latent = server.fetch(result.outputs["save_latent"]["latents"][0]) if self.with_latent else None
        edited, changed = read_photo(Path("the server's result"), image).stored(), None
        if mask:
            changed = _changed(self.photo.view(), edited, np.asarray(from_png(mask[0]))[..., 0])
            changed *= np.float32(self.strength)
        # It is faded here, so that a judge on the server scores the edit at its full strength.
        edited = edited if self.strength == 1 else faded(self.photo.view(), edited, self.strength)
        notes, warnings = (*self.photo.notes, *result.notes), result.warnings
        cards = tuple(entry for card in result.gathered("step1x_cards") for entry in card["entries"])
        return EditResult(self.photo, edited, changed, notes, tuple(dict.fromkeys(warnings)), cards, latent), result


def _changed(source: Array, edited: Array, mask: Array) -> Array:
    """Preview Image rounds the faintest part of the mask down to 0, although pixels of 16 bits can change there."""
    return by_strips(
        lambda old, new, level: np.maximum(level, (old != new).any(axis=-1)) / np.float32(255), source, edited, mask
    )
