"""`step1x doctor`."""

import argparse
import importlib.util
import json
import platform
from pathlib import Path
from typing import Any

from ..client.api import Server
from ..client.install import find_comfyui, home_folder, model_folders, models_folder
from ..client.launch import private_server
from ..comfyui_support import version_in
from ..errors import EXTRAS, Step1XError
from ..hub import judge_texts, texts
from ..hub.catalogue import BUNDLES, JUDGES_FOLDER
from ..scoring.judge_settings import named_judges
from ..scoring.judges import models_in
from ..text_files import printable
from .arguments import add_models_dir
from .models import LOADERS, USUAL_NAMES

_GB = 2**30


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("doctor", help="report what is installed and missing, and what to use on this card")
    parser.set_defaults(run=run)
    parser.add_argument("--json", action="store_true", help="print one object")
    add_models_dir(parser)


def run(args: argparse.Namespace) -> None:
    """It starts ComfyUI, so that what it reports is what ComfyUI itself finds."""
    comfyui, models = find_comfyui(), models_folder(args.models_dir)
    with private_server(models) as server:
        report = examine(server, comfyui, models)
    print(json.dumps(report) if args.json else printable(as_text(report)))


def examine(server: Server, comfyui: Path, models: Path) -> dict[str, Any]:
    stats = server.request("GET", "/system_stats").json()
    device, ram = stats["devices"][0], stats["system"]["ram_total"] / _GB
    files = {part: server.choices(loader, f"{part}_name") for part, loader in LOADERS.items()}
    wanted = [*(text for bundle in BUNDLES.values() for text in bundle.published_texts), *judge_texts.ONE_OF_EACH_FILE]
    return {
        "version": 1,
        "comfyui": {"version": version_in(comfyui), "folder": str(comfyui)},
        "python": platform.python_version(),
        "torch": stats["system"]["pytorch_version"],
        "device": {"name": device["name"], "type": device["type"], "memory_gb": round(device["vram_total"] / _GB, 1)},
        "ram_gb": round(ram, 1),
        "files": files,
        "missing": {release: _missing(release, files) for release in BUNDLES},
        "texts": {text.title: texts.state_of(text, texts.folder_in(models)) for text in wanted},
        "judges": _judges(models),
        "extras": {extra: importlib.util.find_spec(module) is not None for extra, module in EXTRAS.items()},
        "advice": advice(device["type"], device["vram_total"] / _GB, ram),
    }


def _missing(release: str, files: dict[str, list[str]]) -> list[str]:
    """By the names under which they are published."""
    bundle, missing = BUNDLES[release], []
    for part, known in files.items():
        own = getattr(bundle, part).name
        names = {own} if part == "model" or len(bundle.items) == 1 else {own, *USUAL_NAMES[part]}
        missing += [] if names & {name.rpartition("/")[2] for name in known} else [own]
    return list(dict.fromkeys(missing))


def _judges(models: Path) -> list[str]:
    local = list(models_in(model_folders(models, JUDGES_FOLDER)))
    try:
        return [*named_judges(home_folder()), *local]
    except Step1XError as error:
        return [*local, f"(error: {error})"]


def advice(device: str, memory_gb: float, ram_gb: float) -> list[str]:
    """From the estimates in docs/performance.md and docs/training.md."""
    if device == "cpu":
        return ["There is no GPU. Use the miniature (--model mini): a real edit would take hours."]
    if device == "mps":
        return ["Apple devices have no fp8. Use precision bf16 with 48 GB or more, and otherwise a GGUF file."]
    lines = ["Use precision bf16, size 1024." if memory_gb >= 20 else "Use precision fp8, size 1024."]
    if memory_gb < 11:
        lines.append("Part of the model is sent to the card at each step. Speed fast, or size 768, saves much time.")
    if ram_gb < 30:
        lines.append("With this much RAM, make fp8 files of the model and the encoder with `step1x quantize`.")
    rank, size = (64, 1024) if memory_gb >= 15 else (32, 768) if memory_gb >= 11 else (8, 512)
    return [*lines, f"Train with precision fp8, rank {rank} and size {size}."]


def as_text(report: dict[str, Any]) -> str:
    device = report["device"]
    rows = [
        ("ComfyUI", f"{report['comfyui']['version']}, in {report['comfyui']['folder']}"),
        ("Python", f"{report['python']}, torch {report['torch']}"),
        ("Device", f"{device['name']}, {device['memory_gb']} GB; {report['ram_gb']} GB of RAM"),
        *((f"{part.title()}s".replace("Vae", "VAE"), ", ".join(names)) for part, names in report["files"].items()),
        *(
            (release, f"missing {', '.join(names)} (step1x download {release})" if names else "found")
            for release, names in report["missing"].items()
        ),
        *(("Text", f"{title}: {state}") for title, state in report["texts"].items()),
        ("Judges", ", ".join(report["judges"]) or "none (step1x download --judge)"),
        ("Extras", ", ".join(f"{name} {'found' if has else 'missing'}" for name, has in report["extras"].items())),
        *(("Advice", line) for line in report["advice"]),
    ]
    notes = "Missing texts are fetched at first use. The advice rests on estimates, not on runs on such a card."
    return "\n".join([*(f"{name:10}{text}" for name, text in rows), notes])
