"""The options that choose a server and models, and the functions that open them."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.options import MAX_LORA_STRENGTH, PRECISIONS
from ....engine.releases import BUILT_IN
from ....model_loaders.checkpoint import files_of, read_header
from ....model_loaders.lora.peft_config import config_beside
from ....model_loaders.parts import PARTS
from ...client.api import Server
from ...client.graphs import Models
from ...client.install import models_folder
from ...client.launch import private_server
from .arguments import add_models_dir, between
from .default_models import USUAL_NAMES as USUAL_NAMES
from .default_models import default_name, found_files

LOADERS = {"model": "Step1XLoadModel", "encoder": "Step1XLoadEncoder", "vae": "Step1XLoadVAE"}


@dataclass(frozen=True)
class ServerSetup:
    """Extra settings for a private server, such as the environment variables that describe the chosen judge."""

    environment: dict[str, str] = field(default_factory=dict, repr=False)
    paths: dict[str, Path] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()


def add_file_options(parser: argparse.ArgumentParser) -> Any:
    """Adds --model, --encoder and --vae, and returns their argument group."""
    group = parser.add_argument_group("models", "Give each model as a path, or as a name in ComfyUI's model folders.")
    group.add_argument(
        "--model",
        metavar="FILE|FOLDER|mini",
        help="the diffusion model, or mini for the small test model; default: a downloaded release",
    )
    group.add_argument(
        "--encoder",
        metavar="PATH",
        help="the text encoder; default: the one in the model's folder, or else Qwen2.5-VL-7B",
    )
    group.add_argument(
        "--vae", metavar="PATH", help="the VAE; default: the one in the model's folder, or else the Flux VAE"
    )
    return group


def add_options(parser: argparse.ArgumentParser) -> None:
    group = add_file_options(parser)
    group.add_argument("--lora", metavar="FILE", action="append", default=[], help="a LoRA to apply; can be repeated")
    group.add_argument(
        "--lora-strength",
        type=between(float, -MAX_LORA_STRENGTH, MAX_LORA_STRENGTH),
        metavar="X",
        action="append",
        default=[],
        help="the LoRA's strength; give it once for all LoRAs, or once for each in the same order; default: 1",
    )
    group.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="auto",
        help="the number format of the weights; auto chooses one that suits the GPU; default: auto",
    )
    add_models_dir(group)
    group.add_argument(
        "--server",
        metavar="URL",
        help="use the ComfyUI running at this address instead of starting one; name models as it lists them",
    )


@contextmanager
def open_models(args: argparse.Namespace, setup: ServerSetup | None = None) -> Iterator[tuple[Server, Models]]:
    """Yields a server, and the names under which that server lists the chosen models."""
    chosen: dict[str, str | None] = {part: getattr(args, part) for part in LOADERS}
    strengths = _strengths(args.lora, getattr(args, "lora_strength", []))
    if args.server:
        with Server(args.server) as server:
            yield server, replace(_named(server, chosen, args.lora, args.precision), lora_strengths=strengths)
        return
    paths = _paths(chosen)
    chosen |= {part: path.name for part, path in paths.items()}
    loras, lora_files = _lora_files(args.lora)
    spare, is_own_encoder = found_files(args, chosen)
    entries = {PARTS[part].direct: path for part, path in (spare | paths).items()}
    setup = setup or ServerSetup()
    with private_server(
        models_folder(args.models_dir),
        entries | setup.paths,
        lora_files,
        setup.arguments,
        setup.environment,
    ) as server:
        names = {part: path.name for part, path in spare.items()}
        named = _named(server, chosen, loras, args.precision, names)
        if is_own_encoder and named.model == names["model"]:
            named = replace(named, encoder=names["encoder"])
        yield server, replace(named, lora_strengths=strengths)


def _lora_files(choices: Sequence[str]) -> tuple[list[str], dict[str, Path]]:
    """Returns each LoRA's name on a private server, and the files to put in that server's LoRA folder."""
    names, files = list[str](), dict[str, Path]()
    for choice in choices:
        name, file = choice, Path(os.path.abspath(Path(choice).expanduser()))
        if file.is_file():
            read_header(file)
            name = file.name
            if config := config_beside(file):  # PEFT gives every LoRA the same two file names, so each gets a folder
                folder = f"{len(names) + 1} {file.parent.name}"
                name, files[f"{folder}/{config.name}"] = f"{folder}/{file.name}", config
            if files.setdefault(name, file) != file:
                raise Step1XError("Two of the LoRAs have the same file name. Rename one.")
        names.append(name)
    return names, files


def lora_stamps(args: argparse.Namespace) -> list[tuple[int, int, int]]:
    """A private server gets links to or copies of the LoRAs' files, which do not follow a file that is replaced."""
    files = () if args.server else _lora_files(args.lora)[1].values()
    return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in map(Path.stat, files)]


def _strengths(loras: Sequence[str], given: Sequence[float]) -> tuple[float, ...] | None:
    if given and not loras:
        raise Step1XError("--lora-strength goes with --lora. Name the LoRA too.")
    if len(given) not in (0, 1, len(loras)):
        raise Step1XError(
            f"--lora-strength was given {len(given)} times and --lora {len(loras)}. "
            "Give one strength for all the LoRAs, or one for each."
        )
    if all(strength == 1 for strength in given):
        return None
    return tuple(given) if len(given) > 1 else (given[0],) * len(loras)


def _paths(chosen: dict[str, str | None]) -> dict[str, Path]:
    """Returns the choices that are paths.

    They are checked now, so that a bad file is reported before a server starts.
    """
    paths = {}
    for part, choice in chosen.items():
        path = Path(os.path.abspath(Path(choice).expanduser())) if choice and choice not in BUILT_IN else None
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
        if path.name in BUILT_IN:  # the folder's name would otherwise select the built-in miniature
            paths[part] = path / PARTS[part].component
    return paths


def _named(
    server: Server,
    chosen: dict[str, str | None],
    loras: Sequence[str],
    precision: str,
    spare: dict[str, str] | None = None,
) -> Models:
    """A part that is not chosen gets a file with a usual name, or else the one that `spare` names."""
    names: dict[str, str] = {}
    for part, loader in LOADERS.items():
        known = server.choices(loader, f"{part}_name")
        choice = chosen[part]
        if choice:
            names[part] = _known(f"--{part}", choice, known)
        else:
            names[part] = default_name(part, names.get("model"), (spare or {}).get(part), known)
    known_loras = server.choices("LoraLoaderModelOnly", "lora_name")
    loras = tuple(_known("--lora", lora, known_loras) for lora in loras)
    return Models(names["model"], names["encoder"], names["vae"], precision, loras)


def _known(option: str, choice: str, known: list[str]) -> str:
    for name in known:
        if name.replace("\\", "/") == choice.replace("\\", "/").rstrip("/"):
            return name
    raise Step1XError(
        f"{option} {choice} is not a name that ComfyUI knows, nor (without --server) a path. "
        f"It knows: {', '.join(known[:20]) or 'none'}."
    )
