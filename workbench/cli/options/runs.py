"""The options that long runs share: which editor to run, and on which GPUs or machines."""

import argparse
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import file_glance, short_hash
from ....engine.releases import BUILT_IN
from ....model_loaders.parts import PARTS
from ...client.api import Server
from ...client.install import data_folder, model_folders, models_folder
from ...client.launch import FLAT_CACHE, private_server
from ...runs.cluster import LOCAL, OnRay
from ...runs.editors import AnyWorkflow, Editor, OurModel
from ...runs.runner import Tally
from ...runs.work import Pool
from ...runs.workflow import Workflow
from . import choosing, models, settings, unused
from .arguments import between


def add_pool_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many GPUs or machines")
    group.add_argument(
        "--ray",
        nargs="?",
        const=LOCAL,
        metavar="ADDRESS",
        help="run on the Ray cluster at ADDRESS, or without one, start Ray on this machine",
    )
    group.add_argument(
        "--workers",
        type=between(int, 1, 1024),
        metavar="N",
        help="the number of Ray workers; default: one for each GPU",
    )
    add_retry_option(parser)


def add_retry_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--skip-failed", action="store_true", help="do not retry rows that failed earlier")


def pool(args: argparse.Namespace, usual: Pool) -> Pool:
    if args.workers and not args.ray:
        raise Step1XError("--workers goes with --ray. Add --ray, or leave out --workers.")
    if args.ray and getattr(args, "server", None):
        raise Step1XError("With --ray, each worker starts its own ComfyUI. Leave out --server.")
    return OnRay(args.ray, args.workers) if args.ray else usual


def our_editor(args: argparse.Namespace, given: Collection[str] = ()) -> tuple[Editor, dict[str, Any]]:
    """The Step1X editor, and all the settings that affect its results. `given` names the options that were set."""
    how, setup = choosing.chosen(args)
    chosen = settings.chosen(args, how)
    choosing.check_combination(chosen)
    unused.say(unused.in_an_edit(given, chosen, args.masks))
    unused.say(unused.no_effect(given, ["negative"] * (chosen.cfg == 1), "at cfg 1"))
    opener = partial(models.open_models, _portable(args), replace(setup, arguments=(FLAT_CACHE,)))
    described = {name: value for name, value in asdict(chosen).items() if name != "seed"}
    files = {} if args.server else _weights_of(args)
    about = {"editor": described | {"judge_model": args.judge_model}} | ({"weights": files} if files else {})
    return Editor(opener, OurModel(chosen)), about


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


def workflow_editor(args: argparse.Namespace, workflow: Workflow) -> Editor:
    print(workflow.describe(), file=sys.stderr)
    return Editor(
        partial(_plain_server, args.server, args.models_dir and args.models_dir.absolute()), AnyWorkflow(workflow)
    )


@contextmanager
def _plain_server(url: str | None, models_dir: Path | None) -> Iterator[tuple[Server, None]]:
    if url:
        with Server(url) as server:
            yield server, None
    else:
        with private_server(models_folder(models_dir), arguments=[FLAT_CACHE]) as server:
            yield server, None


def _portable(args: argparse.Namespace) -> argparse.Namespace:
    """Only the arguments that a worker on another machine needs, with paths made absolute."""

    def absolute(name: str | None) -> str | None:
        is_path = name and name not in BUILT_IN and not args.server and Path(name).expanduser().exists()
        return os.path.abspath(os.path.expanduser(str(name))) if is_path else name

    paths = {part: absolute(getattr(args, part)) for part in PARTS}
    folder = args.models_dir and args.models_dir.absolute()
    others = {"precision": args.precision, "server": args.server, "models_dir": folder}
    others["lora_strength"] = args.lora_strength
    return argparse.Namespace(**paths, lora=[*map(absolute, args.lora)], **others)


def finish(tally: Tally, journal: Path) -> None:
    if tally.failed:
        raise Step1XError(f"{tally} The causes are in {journal}. Run again to retry those rows.")
    print(tally)
