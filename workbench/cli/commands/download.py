"""`step1x download`."""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.notices import note, warn
from ....engine.common.options import FORMAT_NAMES, PRECISIONS
from ....engine.hub import judge_texts, texts
from ....engine.hub.catalogue import BUNDLES, DEFAULT_JUDGE, DEFAULT_RELEASE, JUDGES, METRIC_MODELS
from ....engine.hub.meter import DownloadMeter
from ....engine.releases import RELEASES
from ....model_loaders.parts import PARTS
from ....model_loaders.release.finding import Shelves, find_release
from ...client.api import MACHINE_ROUTE
from ...client.install import data_folder, find_comfyui, model_folders, models_folder
from ...client.launch import private_server
from ..options import flags


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("download", help="download a release into ComfyUI's model folders")
    parser.set_defaults(run=run)
    parser.add_argument(
        "release",
        nargs="?",
        choices=BUNDLES,
        default=DEFAULT_RELEASE,
        help="the release to download; default: %(default)s",
    )
    parser.add_argument(
        "--texts-only", action="store_true", help="download only the published prompts (under 1 MB), not the weights"
    )
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        help="download what Step1X Load Release lacks at this precision; in 8 bits a release takes about 23 GB of "
        "disk, and in bf16 42 GB; default: auto",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--judge",
        nargs="?",
        choices=JUDGES,
        const=DEFAULT_JUDGE,
        help="download a local judge model instead of a release; without a name: %(const)s",
    )
    choice.add_argument(
        "--rubrics", action="store_true", help="download the published prompts of all judges instead of a release"
    )
    choice.add_argument(
        "--metrics", action="store_true", help="download CLIP and DINO, for Step1X Measure, instead of a release"
    )
    flags.add(parser, ["models_dir"])


def run(args: argparse.Namespace) -> None:
    from ....engine.hub.download import deliver, download, lacking  # slow to import, and no other command needs them

    is_release = not (args.judge or args.rubrics or args.metrics)
    if args.precision and not is_release:
        raise Step1XError("--precision is for a release, and other files are downloaded as they are. Remove it.")
    if args.texts_only and args.metrics:
        raise Step1XError("CLIP and DINO have no texts. Remove --texts-only or --metrics.")
    name, bundle = args.judge or args.release, JUDGES[args.judge] if args.judge else BUNDLES[args.release]
    models = (models_folder if is_release else data_folder)(args.models_dir)
    if args.texts_only or args.rubrics:
        for text in judge_texts.ONE_OF_EACH_FILE if args.rubrics else bundle.published_texts:
            texts.load(text, texts.folder_in(models))
        print(f"The texts for {'the judges' if args.rubrics else name} are in {texts.folder_in(models)}")
        return
    folders = partial(model_folders, models)
    with DownloadMeter() as meter:
        if args.metrics:
            fetched = deliver(lacking(list(METRIC_MODELS.values()), folders, meter), meter)
        elif args.judge:
            fetched = download(bundle, folders, texts.folder_in(models), meter)
        else:
            fetched = _download_lacking(args.release, args.precision or "auto", models, meter)
    for file in fetched:
        print(file)
    print("CLIP and DINO are ready." if args.metrics else f"{name} is ready.")


def _machine(models: Path) -> Any:
    try:
        find_comfyui()
    except Step1XError:
        raise Step1XError(
            "ComfyUI was not found, and only it can tell which files suit your GPU. Set COMFYUI_PATH to its folder. "
            "Or choose yourself: --precision bf16 for the published files, or int8 for half their size."
        ) from None
    with private_server(models) as server:
        return server.request("GET", MACHINE_ROUTE).json()


def _download_lacking(name: str, precision: str, models: Path, meter: DownloadMeter) -> list[Path]:
    from ....engine.hub.download import deliver, fetch_texts, listed
    from ....model_loaders.release.fetching import plan_download  # imports torch, which is slow

    models.mkdir(parents=True, exist_ok=True)
    shelves = Shelves(partial(model_folders, models), precision if precision in FORMAT_NAMES else None)
    if precision == "auto" or sys.platform == "darwin":  # only ComfyUI can tell what the GPU supports
        machine = _machine(models)
        wanted = machine["download_format"] if precision == "auto" else shelves.weight_format
        shelves = replace(shelves, weight_format=wanted, holds_fp8=machine["holds_fp8"])
    found, passed_over = find_release(RELEASES[name], shelves)
    for part, each in found.items():
        note(f"The {part.replace('vae', 'VAE')} is already there: {each.path}")
    plan = listed(partial(plan_download, RELEASES[name], PARTS.keys() - found.keys(), shelves), meter)
    warn(*passed_over, *plan.warnings)
    fetched = deliver(plan.deliveries, meter)
    fetch_texts(BUNDLES[name].published_texts, texts.folder_in(models), meter, is_unattended=bool(fetched))
    return fetched
