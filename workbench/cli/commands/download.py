"""`step1x download`."""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.options import FORMAT_NAMES, PRECISIONS
from ....engine.common.text_files import printable
from ....engine.hub import judge_texts, texts
from ....engine.hub.catalogue import BUNDLES, DEFAULT_JUDGE, DEFAULT_RELEASE, JUDGES
from ....engine.hub.meter import DownloadMeter
from ....engine.releases import RELEASES
from ....model_loaders.parts import PARTS
from ....model_loaders.release.finding import Shelves, find_release
from ...client.api import MACHINE_ROUTE
from ...client.install import data_folder, model_folders, models_folder
from ...client.launch import private_server
from ..options.arguments import add_models_dir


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
        help="download only what Step1X Load Release lacks at this precision; in 8 bits a release takes about 23 GB "
        "of disk; default: all the published files, 42 GB",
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
    add_models_dir(parser)


def run(args: argparse.Namespace) -> None:
    from ....engine.hub.download import download  # slow to import, and no other command needs it

    if args.precision and args.judge:
        raise Step1XError("--precision is for a release, and judges are downloaded as they are. Remove it.")
    name, bundle = args.judge or args.release, JUDGES[args.judge] if args.judge else BUNDLES[args.release]
    models = (data_folder if args.judge or args.rubrics else models_folder)(args.models_dir)
    if args.texts_only or args.rubrics:
        for text in judge_texts.ONE_OF_EACH_FILE if args.rubrics else bundle.published_texts:
            texts.load(text, texts.folder_in(models))
        print(f"The texts for {'the judges' if args.rubrics else name} are in {texts.folder_in(models)}")
        return
    with DownloadMeter() as meter:
        if args.precision:
            fetched = _download_lacking(args.release, args.precision, models, meter)
        else:
            fetched = download(bundle, partial(model_folders, models), texts.folder_in(models), meter)
    for file in fetched:
        print(file)
    print(f"{name} is ready.")


def _download_lacking(name: str, precision: str, models: Path, meter: DownloadMeter) -> list[Path]:
    from ....engine.hub.download import deliver
    from ....model_loaders.release.fetching import plan_download  # imports torch, which is slow

    for text in BUNDLES[name].published_texts:
        texts.load(text, texts.folder_in(models))
    shelves = Shelves(partial(model_folders, models), precision if precision in FORMAT_NAMES else None)
    if precision == "auto" or sys.platform == "darwin":  # only ComfyUI can tell what the GPU supports
        with private_server(models) as server:
            machine = server.request("GET", MACHINE_ROUTE).json()
        wanted = machine["download_format"] if precision == "auto" else shelves.weight_format
        shelves = replace(shelves, weight_format=wanted, holds_fp8=machine["holds_fp8"])
    found, passed_over = find_release(RELEASES[name], shelves)
    for part, each in found.items():
        print(printable(f"The {part.replace('vae', 'VAE')} is already there: {each.path}"), file=sys.stderr)
    plan = plan_download(RELEASES[name], PARTS.keys() - found.keys(), shelves)
    for warning in (*passed_over, *plan.warnings):
        print(printable(f"warning: {warning}"), file=sys.stderr)
    return deliver(plan.deliveries, meter)
