"""One picture's way through a server: read, send, edit, write."""

from dataclasses import dataclass
from pathlib import Path

from .. import atomic
from ..client.api import Graph, Result, Server
from ..client.graphs import EditSettings, Models, edit_graph
from ..imaging.files import Photo, check_writable, from_png, read_photo, to_png, write_photo
from ..imaging.folders import own_instruction
from ..imaging.mask_files import read_mask
from . import progress


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    instruction: str | None
    """None means the one in the text file beside the source."""
    mask: Path | None = None
    latent: Path | None = None


@dataclass(frozen=True)
class Loaded:
    job: Job
    photo: Photo
    instruction: str
    mask: bytes | None


def load(job: Job) -> Loaded:
    """Finds every fault that needs no server to find."""
    photo = read_photo(job.source)
    check_writable(job.output, photo)
    if job.latent:
        atomic.check_writable(job.latent)
    mask = to_png(read_mask(job.mask, photo.rgb).convert("RGB")) if job.mask else None
    return Loaded(job, photo, job.instruction or own_instruction(job.source), mask)


def send(server: Server, models: Models, settings: EditSettings, loaded: Loaded) -> Graph:
    image, mask = server.upload(to_png(loaded.photo.rgb)), server.upload(loaded.mask) if loaded.mask else None
    return edit_graph(models, image, loaded.instruction, settings, loaded.job.latent is not None, mask)


def finish(server: Server, graph: Graph, loaded: Loaded) -> Result:
    with progress.showing(graph) as listener:
        result = server.run(graph, listener)
    edited = from_png(server.fetch(result.outputs["result"]["images"][0]))
    if loaded.job.latent:
        atomic.write_bytes(loaded.job.latent, server.fetch(result.outputs["save_latent"]["latents"][0]))
    write_photo(loaded.job.output, loaded.photo.with_pixels(edited))
    return result
