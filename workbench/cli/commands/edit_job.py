"""The steps of editing one image on a server: read it, upload it, run the workflow and save the result."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ....engine.common import atomic
from ....engine.imaging.arrays import Array, by_strips
from ....engine.imaging.files import Photo, from_png, pixels_to_png, read_photo, to_png
from ....engine.imaging.folders import own_instruction
from ....engine.imaging.layers import faded
from ....engine.imaging.mask_files import read_mask
from ...client.api import Graph, Result, Server
from ...client.graphs import EditSettings, Models, edit_graph, for_photo
from .. import progress
from .saving import Outputs


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    instruction: str | None
    """If None, the instruction is read from the .txt file beside the source."""
    mask: Path | None = None
    latent: Path | None = None
    layer_out: Path | None = None
    mask_out: Path | None = None
    strength: float = 1.0
    fill_transparent: bool = False
    quality: int | None = None

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.output, self.layer_out, self.mask_out, self.quality)


@dataclass(frozen=True)
class Loaded:
    job: Job
    photo: Photo
    instruction: str
    mask: bytes | None
    uploads: list[str] = field(default_factory=list)
    """The files that `send` has put in the server's temp folder."""


def load(job: Job) -> Loaded:
    """Reads the job's files, and raises every error that can be found without a server."""
    photo = read_photo(job.source)
    job.outputs.check(photo, job.fill_transparent)
    if job.latent:
        atomic.check_writable(job.latent)
    mask = to_png(read_mask(job.mask, photo.rgb).convert("RGB")) if job.mask else None
    return Loaded(job, photo, job.instruction or own_instruction(job.source), mask)


def send(server: Server, models: Models, settings: EditSettings, loaded: Loaded, owner: str = "") -> Graph:
    """Uploads the pixels in sRGB. The metadata, which can say where a photo was taken, stays on this machine."""
    job, image = loaded.job, server.upload(pixels_to_png(loaded.photo.view()), owner)
    mask = server.upload(loaded.mask, owner) if loaded.mask else None
    loaded.uploads.extend(filter(None, (image, mask)))
    graph = edit_graph(models, image, loaded.instruction, settings, job.latent is not None, mask)
    return for_photo(graph, job.fill_transparent, with_changed=bool(job.layer_out or job.mask_out))


def finish(server: Server, graph: Graph, loaded: Loaded) -> Result:
    job, shown = loaded.job, [name for name in ("result", "changed") if name in graph]
    for name in shown:  # or ComfyUI would answer a repeated workflow from its cache, with a file that is deleted
        graph[name]["inputs"]["step1x_call"] = uuid.uuid4().hex
    with progress.showing(graph) as listener:
        result = server.run(graph, listener)
    files = [result.outputs[name]["images"][0] for name in shown]
    image, *mask = (server.fetch(file) for file in files)
    server.discard(file["filename"] for file in files)
    if job.latent:
        atomic.write_bytes(job.latent, server.fetch(result.outputs["save_latent"]["latents"][0]))
    edited, changed = read_photo(Path("the server's result"), image).stored(), None
    if mask:
        changed = _changed(loaded.photo.view(), edited, np.asarray(from_png(mask[0]))[..., 0]) * np.float32(
            job.strength
        )
    # It is faded here, so that a judge on the server scores the edit at its full strength.
    edited = edited if job.strength == 1 else faded(loaded.photo.view(), edited, job.strength)
    warnings = job.outputs.save(loaded.photo, edited, changed)
    return Result({"file": {"step1x_warnings": warnings, "step1x_notes": list(loaded.photo.notes)}, **result.outputs})


def _changed(source: Array, edited: Array, mask: Array) -> Array:
    """Preview Image rounds the faintest part of the mask down to 0, although pixels of 16 bits can change there."""
    return by_strips(
        lambda old, new, level: np.maximum(level, (old != new).any(axis=-1)) / np.float32(255), source, edited, mask
    )
