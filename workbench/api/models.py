"""Opens the server that the user chose, and finds out what it calls the chosen models."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...engine.common.errors import Step1XError
from ...engine.releases import BUILT_IN
from ...model_loaders.checkpoint import files_of, read_header
from ...model_loaders.lora.peft_config import config_beside
from ...model_loaders.parts import PARTS
from ..client.api import Server
from ..client.graphs import Models
from ..client.install import models_folder
from ..client.launch import private_server
from ..client.weights import releases_on
from .options import ModelOptions
from .unused import no_effect

LOADERS = {"model": "Step1XLoadModel", "encoder": "Step1XLoadEncoder", "vae": "Step1XLoadVAE"}


@dataclass(frozen=True)
class ServerSetup:
    """Extra settings for a private server, such as the environment variables that describe the chosen judge."""

    environment: dict[str, str] = field(default_factory=dict, repr=False)
    paths: dict[str, Path] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()

    def covers(self, other: "ServerSetup") -> bool:
        return other.environment.items() <= self.environment.items() and other.paths.items() <= self.paths.items()


@contextmanager
def open_server(chosen: ModelOptions, setup: ServerSetup) -> Iterator[Server]:
    _strengths(chosen.lora, chosen.lora_strength)  # so that a mistake is reported before a server starts
    if chosen.server:
        no_effect(chosen.given(), ["models_dir"], "with --server, which uses its own models folder")
        with Server(chosen.server) as server:
            yield server
        return
    paths = {PARTS[part].direct: path for part, path in _paths(chosen).items()} | setup.paths
    folder, loras = models_folder(chosen.models_dir), _lora_files(chosen.lora)[1]
    with private_server(folder, paths, loras, setup.arguments, setup.environment) as server:
        yield server


def names_on(server: Server, chosen: ModelOptions) -> Models:
    """A part that was not chosen is the one in the model's folder, or else the one that Step1X Load Release takes."""
    paths, loras = ({}, list(chosen.lora)) if chosen.server else (_paths(chosen), _lora_files(chosen.lora)[0])
    names: dict[str, str] = {}
    for part, loader in LOADERS.items():
        known = server.choices(loader, f"{part}_name")
        if choice := paths[part].name if part in paths else getattr(chosen, part):
            names[part] = _known(f"--{part}", choice, known)
        elif names.get("model") in known:  # a test model or a diffusers folder has all three parts under one name
            names[part] = names["model"]
    if len(names) < len(LOADERS):
        releases = releases_on(server, chosen.precision, names.get("model")).values()
        found = next((each for each in releases if "model" in each["names"]), next(iter(releases)))
        names = found["names"] | names
        for part in (part for part in LOADERS if part not in names):
            remedy = f"Run `step1x download`, name one with --{part}" + ", or try the test model with --model mini" * (
                part == "model"
            )
            raise Step1XError(
                " ".join([f"No {part} was found in ComfyUI's model folders.", *found["passed_over"], f"{remedy}."])
            )
    known = server.choices("LoraLoaderModelOnly", "lora_name")
    tuning = tuple(_known("--lora", lora, known) for lora in loras), _strengths(loras, chosen.lora_strength)
    return Models(names["model"], names["encoder"], names["vae"], chosen.precision, *tuning)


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


def lora_stamps(chosen: ModelOptions) -> list[tuple[int, int, int]]:
    """A private server gets links to or copies of the LoRAs' files, which do not follow a file that is replaced."""
    files = () if chosen.server else _lora_files(chosen.lora)[1].values()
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


def _paths(options: ModelOptions) -> dict[str, Path]:
    """Returns the choices that are paths.

    They are checked now, so that a bad file is reported before a server starts.
    """
    paths, chosen = {}, {part: getattr(options, part) for part in LOADERS}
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


def _known(option: str, choice: str, known: list[str]) -> str:
    for name in known:
        if name.replace("\\", "/") == choice.replace("\\", "/").rstrip("/"):
            return name
    raise Step1XError(
        f"{option} {choice} is not a name that ComfyUI knows, nor (without --server) a path. "
        f"It knows: {', '.join(known[:20]) or 'none'}."
    )
