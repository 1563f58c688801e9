"""`step1x doctor`."""

import argparse
import importlib.util
import json
import platform
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....engine.common.comfyui_support import version_in
from ....engine.common.errors import ADDED_PACKAGES, EXTRAS, PHOTO_PACKAGES, Step1XError, pip_command
from ....engine.common.options import MAX_LEVEL, MAX_STEPS, MIN_LEVEL
from ....engine.common.text_files import printable
from ....engine.common.version import VERSION
from ....engine.hub import judge_texts, texts
from ....engine.hub.catalogue import BUNDLES, JUDGES_FOLDER
from ....engine.releases import BUILT_IN, MINI
from ....engine.scoring.judges.registry import models_in
from ....engine.scoring.judges.settings import named_judges
from ...api.models import LOADERS
from ...api.unused import flag
from ...client.api import MACHINE_ROUTE, Server
from ...client.install import PACK, find_comfyui, home_folder, model_folders, models_folder
from ...client.launch import private_server
from ...client.weights import releases_on
from ..options import flags
from ..options.arguments import add_number
from . import trial, trial_report

_GB = 2**30
_NO_CHARDET = f"Text files need another package. Run: {pip_command(ADDED_PACKAGES['chardet'])}"
_TRIAL_OPTIONS = (*LOADERS, "size", "steps", "preamble_file")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("doctor", help="report what is installed or missing, and which settings suit this GPU")
    parser.set_defaults(run=run)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    flags.add(parser, ["models_dir"])
    group = parser.add_argument_group("self-test")
    group.add_argument(
        "--trial",
        action="store_true",
        help="run a small edit in each precision that fits, and compare speed and quality",
    )
    add_number(
        group, "--size", (MIN_LEVEL, MAX_LEVEL), f"edit at about N x N pixels in the self-test; default: {trial.SIZE}"
    )
    add_number(
        group, "--steps", (2, MAX_STEPS), f"the number of sampling steps in the self-test; default: {trial.STEPS}"
    )
    flags.add(group, ["preamble_file"])
    flags.add_models(parser, LOADERS)


def run(args: argparse.Namespace) -> None:
    """Starts ComfyUI, so that the report shows what ComfyUI itself finds."""
    if not args.trial and (given := [name for name in _TRIAL_OPTIONS if getattr(args, name)]):
        raise Step1XError(f"{flag(given[0])} goes with --trial. Add --trial.")
    comfyui, models = find_comfyui(), models_folder(args.models_dir)
    with private_server(models) as server:
        report = examine(server, comfyui, models)
    if not args.trial:
        print(json.dumps(report) if args.json else printable(as_text(report)))
        return
    report = _with_trial(args, report)
    folders = [Path(name).expanduser().absolute().parent for part in LOADERS if (name := getattr(args, part))]
    private = [comfyui, models, PACK, Path.home(), Path(tempfile.gettempdir()), *folders]
    text = json.dumps(trial_report.without_paths(report, private)) if args.json else trial_report.trial_as_text(report)
    print(printable(text))
    if report["trial"]["most_exact"] is None:
        raise Step1XError("No precision gave a usable image. The report above says what went wrong with each.")


def _with_trial(args: argparse.Namespace, found: dict[str, Any]) -> dict[str, Any]:
    """Runs the self-test and returns only what a bug report needs, without the user's folders, files or judges."""
    machine, notes = found["machine"], []
    if not args.model and all(found["missing"].values()):
        notes.append("No complete release was found (`step1x download` fetches one), so the miniature was used.")
    elif not args.model and machine["card_bytes"] is None:
        notes.append("There is no GPU, so the miniature was used. --model names a real release, which may take hours.")
    if notes:
        args = argparse.Namespace(**vars(args) | dict.fromkeys(LOADERS, MINI.name))
    result = trial.run_trial(args, machine)
    if args.model in BUILT_IN:
        notes.append("The miniature shows which precisions work here, but not how fast the real model will be.")
        lines = found["advice"]
    else:
        lines = [*trial_report.settings_to_use(result), *machine["advice"]]
    kept = {
        key: found[key]
        for key in ("version", "pack_version", "python", "torch", "device", "ram_gb", "machine", "extras")
    }
    comfyui = {"version": found["comfyui"]["version"]}
    return kept | {"system": platform.system(), "comfyui": comfyui, "trial": result | {"notes": notes}, "advice": lines}


def examine(server: Server, comfyui: Path, models: Path) -> dict[str, Any]:
    stats = server.request("GET", "/system_stats").json()
    device, ram = stats["devices"][0], stats["system"]["ram_total"] / _GB
    machine = server.request("GET", MACHINE_ROUTE).json()
    files = {part: server.choices(loader, f"{part}_name") for part, loader in LOADERS.items()}
    wanted = [*(text for bundle in BUNDLES.values() for text in bundle.published_texts), *judge_texts.ONE_OF_EACH_FILE]
    return {
        "version": 1,
        "pack_version": VERSION,
        "comfyui": {"version": version_in(comfyui), "folder": str(comfyui)},
        "python": platform.python_version(),
        "torch": stats["system"]["pytorch_version"],
        "device": {"name": device["name"], "type": device["type"], "memory_gb": round(device["vram_total"] / _GB, 1)},
        "ram_gb": round(ram, 1),
        "machine": machine,
        "files": files,
        "missing": {release: _missing(release, found["names"]) for release, found in releases_on(server).items()},
        "texts": {str(text.title): texts.state_of(text, texts.folder_in(models)) for text in wanted},
        "judges": _judges(models),
        "extras": {extra: importlib.util.find_spec(module) is not None for extra, module in EXTRAS.items()},
        "photo_packages": {package: importlib.util.find_spec(package) is not None for package in PHOTO_PACKAGES},
        "reads_text_files": importlib.util.find_spec("chardet") is not None,
        "advice": advice(device["type"], device["vram_total"] / _GB, ram, machine),
    }


def _missing(release: str, found: Mapping[str, str]) -> list[str]:
    """Returns the published names of the release's files that ComfyUI does not have."""
    return list(dict.fromkeys(getattr(BUNDLES[release], part).name for part in LOADERS if part not in found))


def _judges(models: Path) -> list[str]:
    local = list(models_in(model_folders(models, JUDGES_FOLDER)))
    try:
        return [*named_judges(home_folder()), *local]
    except Step1XError as error:
        return [*local, f"(error: {error})"]


def advice(device: str, memory_gb: float, ram_gb: float, machine: Mapping[str, Any] | None = None) -> list[str]:
    """Suggests settings, based on the estimates in docs/measurements.md.

    `machine` is the server's reply to `MACHINE_ROUTE`.
    """
    if device == "cpu":
        return ["There is no GPU. Use the miniature (--model mini): a real edit would take hours."]
    if device == "mps":
        return ["Apple devices have no fp8. Use precision bf16 with 48 GB or more, and otherwise an int8 or GGUF file."]
    machine = machine or {}
    small = "int8" if "int8" in machine.get("kernels", ()) else "fp8"
    chosen = "16 bits" if small == "fp8" and memory_gb >= 20 else small
    lines = [f"Use precision auto and size 1024. The model runs best in {chosen} on this GPU."]
    if memory_gb < 11:
        lines.append("Part of the model is copied to the GPU at each step. Speed fast or size 768 saves much time.")
    if ram_gb < 30:
        lines.append(
            f"RAM is limited, so convert the model and the encoder once with `step1x quantize --format {small}`."
        )
    rank, size = (64, 1024) if memory_gb >= 15 else (32, 768) if memory_gb >= 11 else (8, 512)
    return [*lines, *machine.get("advice", ()), f"Train with precision {small}, rank {rank} and size {size}."]


def as_text(report: dict[str, Any]) -> str:
    device = report["device"]
    rows = [
        ("Pack", f"Step1X-Edit for ComfyUI {report['pack_version']}"),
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
        ("Photos", _photo_formats(report["photo_packages"])),
        ("Captions", "Text files can be read" if report["reads_text_files"] else _NO_CHARDET),
        ("Extras", ", ".join(f"{name} {'found' if has else 'missing'}" for name, has in report["extras"].items())),
        *(("Advice", line) for line in report["advice"]),
    ]
    notes = "Missing texts are downloaded on first use. The advice is estimated: `step1x doctor --trial` measures it."
    return "\n".join([*(f"{name:10}{text}" for name, text in rows), notes])


def _photo_formats(packages: dict[str, bool]) -> str:
    if missing := [package.replace("_", "-") for package, is_there in packages.items() if not is_there]:
        return f"TIFF, HEIC and RAW files need more packages. Run: {pip_command(*missing)}"
    return "TIFF, HEIC and RAW files can be read"
