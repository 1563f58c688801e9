"""The options that choose a server and models, and what they come to."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..client.api import Server
from ..client.graphs import Models
from ..client.install import models_folder
from ..client.launch import private_server
from ..errors import Step1XError
from ..hub.catalogue import BUNDLES
from ..model.releases import MINI
from ..model_loaders.checkpoint import files_of, read_header
from ..model_loaders.parts import PARTS
from ..settings import PRECISIONS
from .arguments import add_models_dir

LOADERS = {"model": "Step1XLoadModel", "encoder": "Step1XLoadEncoder", "vae": "Step1XLoadVAE"}
USUAL_NAMES = {
    "model": [bundle.model.name for bundle in BUNDLES.values()],
    "encoder": [BUNDLES["v1.1"].encoder.name, "Qwen2.5-VL-7B-Instruct", "qwen_2.5_vl_7b_fp8_scaled.safetensors"],
    "vae": ["ae.safetensors", BUNDLES["v1.1"].vae.name],
}


@dataclass(frozen=True)
class ServerSetup:
    """What a private server needs beyond its models, such as to know the chosen judge."""

    environment: dict[str, str] = field(default_factory=dict, repr=False)
    paths: dict[str, Path] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("models", "Each is a path, or a name in ComfyUI's model folders.")
    group.add_argument("--model", metavar="FILE|FOLDER|mini", help="default: a release that has been downloaded")
    group.add_argument("--encoder", metavar="PATH", help="default: the model folder's own, else Qwen2.5-VL-7B")
    group.add_argument("--vae", metavar="PATH", help="default: the model folder's own, else the Flux VAE")
    group.add_argument("--lora", metavar="FILE", action="append", default=[], help="may be given several times")
    group.add_argument("--precision", choices=PRECISIONS, default="auto", help="default: auto")
    add_models_dir(group)
    group.add_argument("--server", metavar="URL", help="use a running ComfyUI; models are then names that it knows")


@contextmanager
def open_models(args: argparse.Namespace, setup: ServerSetup | None = None) -> Iterator[tuple[Server, Models]]:
    """A server, and the names by which it knows the chosen models."""
    chosen: dict[str, str | None] = {part: getattr(args, part) for part in LOADERS}
    if args.server:
        server = Server(args.server)
        yield server, _named(server, chosen, args.lora, args.precision)
        return
    paths = _paths(chosen)
    chosen |= {part: path.name for part, path in paths.items()}
    lora_files = {lora: Path(lora).expanduser() for lora in args.lora if Path(lora).expanduser().is_file()}
    for file in lora_files.values():
        read_header(file)
    if len({file.name for file in lora_files.values()}) < len(lora_files):
        raise Step1XError("Two of the LoRAs have the same file name. Rename one.")
    loras = [lora_files[lora].name if lora in lora_files else lora for lora in args.lora]
    entries = {PARTS[part].direct: path for part, path in paths.items()}
    setup = setup or ServerSetup()
    with private_server(
        models_folder(args.models_dir),
        entries | setup.paths,
        list(lora_files.values()),
        setup.arguments,
        setup.environment,
    ) as server:
        yield server, _named(server, chosen, loras, args.precision)


def _paths(chosen: dict[str, str | None]) -> dict[str, Path]:
    """The choices that are paths, checked now so that a bad file is reported before a server is started."""
    paths = {}
    for part, choice in chosen.items():
        path = Path(os.path.abspath(Path(choice).expanduser())) if choice and choice != MINI.name else None
        if path and path.exists():
            paths[part] = path
        elif path and Path(str(choice)).is_absolute():
            raise Step1XError(f"--{part} {choice} does not exist. Check the path.")
    if model := paths.get("model"):
        pipeline = model.parent if model.name == PARTS["model"].component else model
        paths |= {part: pipeline for part in chosen if not chosen[part] and (pipeline / PARTS[part].component).is_dir()}
    for part, path in paths.items():
        for file in files_of(path, PARTS[part].component):
            read_header(file)
        if path.name == MINI.name:  # that name is the miniature's
            paths[part] = path / PARTS[part].component
    return paths


def _named(server: Server, chosen: dict[str, str | None], loras: Sequence[str], precision: str) -> Models:
    names: dict[str, str] = {}
    for part, loader in LOADERS.items():
        known = server.choices(loader, f"{part}_name")
        choice = chosen[part]
        # The miniature and diffusers folders have all three parts under one name.
        candidates = [names["model"], *USUAL_NAMES[part]] if names else USUAL_NAMES[part]
        names[part] = _known(f"--{part}", choice, known) if choice else _default(part, candidates, known)
    known_loras = server.choices("LoraLoaderModelOnly", "lora_name")
    return Models(**names, precision=precision, loras=tuple(_known("--lora", lora, known_loras) for lora in loras))


def _known(option: str, choice: str, known: list[str]) -> str:
    for name in known:
        if name.replace("\\", "/") == choice.replace("\\", "/").rstrip("/"):
            return name
    raise Step1XError(
        f"{option} {choice} is not a name that ComfyUI knows, nor (without --server) a path. "
        f"It knows: {', '.join(known[:20]) or 'none'}."
    )


def _default(part: str, candidates: list[str], known: list[str]) -> str:
    for candidate in candidates:
        for name in sorted(known, key=len):
            if candidate in (name, name.rpartition("/")[2]):
                return name
    try_mini = ", or try the test model with --model mini" if part == "model" else ""
    raise Step1XError(
        f"No {part} was found in ComfyUI's model folders. Run `step1x download`, name one with --{part}{try_mini}."
    )
