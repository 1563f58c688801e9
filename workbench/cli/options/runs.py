"""The options that long runs share: which editor to run, and on which GPUs or machines."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import file_glance, short_hash
from ....engine.common.notices import note
from ....engine.releases import BUILT_IN
from ....model_loaders.parts import PARTS
from ...api.models import ServerSetup
from ...api.options import ModelOptions
from ...api.plan import Plan
from ...api.session import Session
from ...benchmarks.editing import settings_of
from ...client.install import data_folder, model_folders
from ...client.launch import FLAT_CACHE
from ...runs.cluster import LOCAL, OnRay
from ...runs.editors import RowEditor
from ...runs.runner import Tally
from ...runs.work import Pool
from ...runs.workflow import Workflow
from .arguments import add_number


def add_pool_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many GPUs or machines")
    group.add_argument(
        "--ray",
        nargs="?",
        const=LOCAL,
        metavar="ADDRESS",
        help="run on the Ray cluster at ADDRESS, or without one, start Ray on this machine",
    )
    add_number(group, "--workers", (1, 1024), "the number of Ray workers; default: one for each GPU")
    add_retry_option(parser)


def add_retry_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--skip-failed", action="store_true", help="do not retry rows that failed earlier")


def pool(args: argparse.Namespace, usual: Pool) -> Pool:
    if args.workers and not args.ray:
        raise Step1XError("--workers goes with --ray. Add --ray, or leave out --workers.")
    if args.ray and getattr(args, "server", None):
        raise Step1XError("With --ray, each worker starts its own ComfyUI. Leave out --server.")
    return OnRay(args.ray, args.workers) if args.ray else usual


def our_editor(args: argparse.Namespace, plan: Plan) -> tuple[RowEditor, dict[str, Any]]:
    """The Step1X editor, and all the settings that affect its results."""
    files = {} if args.server else _weights_of(args)
    session = Session(_portable(args), replace(plan.setup, arguments=(FLAT_CACHE,)))
    return RowEditor(session), {"editor": settings_of(plan)} | ({"weights": files} if files else {})


def _weights_of(args: argparse.Namespace) -> dict[str, str]:
    """A fingerprint of each weights file found on this machine, to notice one that was replaced under the same name."""
    choices = [(part, getattr(args, part), kind.folder) for part, kind in PARTS.items()]
    choices += [(f"lora {number}", name, "loras") for number, name in enumerate(args.lora, 1)]
    found = {}
    for part, name, kind in (choice for choice in choices if choice[1] not in (None, *BUILT_IN)):
        folders = [
            folder for each in (kind, "diffusers") for folder in model_folders(data_folder(args.models_dir), each)
        ]
        for place in [each for each in (Path(name).expanduser(), *(f / name for f in folders)) if each.exists()][:1]:
            found[part] = short_hash(
                *map(file_glance, sorted(place.rglob("*.safetensors")) if place.is_dir() else [place])
            )
    return found


def workflow_editor(args: argparse.Namespace, workflow: Workflow) -> RowEditor:
    note(workflow.describe())
    return RowEditor(Session(_portable(args), ServerSetup(arguments=(FLAT_CACHE,))), workflow)


def _portable(args: argparse.Namespace) -> ModelOptions:
    """With paths made absolute, for a worker on another machine."""

    def absolute(name: str | None) -> str | None:
        is_path = name and name not in BUILT_IN and not args.server and Path(name).expanduser().exists()
        return os.path.abspath(os.path.expanduser(str(name))) if is_path else name

    chosen = ModelOptions.of(vars(args))
    paths = {part: absolute(getattr(chosen, part)) for part in PARTS} | {"lora": [*map(absolute, chosen.lora)]}
    return ModelOptions.of(vars(args) | paths | {"models_dir": chosen.models_dir and chosen.models_dir.absolute()})


def finish(tally: Tally, journal: Path) -> None:
    if tally.failed:
        raise Step1XError(f"{tally} The causes are in {journal}. Run again to retry those rows.")
    print(tally)
