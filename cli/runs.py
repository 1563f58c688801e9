"""The options that long runs share: which editor, and on what."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..client.api import Server
from ..client.install import models_folder
from ..client.launch import FLAT_CACHE, private_server
from ..errors import Step1XError
from ..model.releases import MINI
from ..runs.cluster import LOCAL, OnRay
from ..runs.editors import AnyWorkflow, Editor, OurModel
from ..runs.names import short_hash
from ..runs.runner import Tally
from ..runs.work import Pool
from ..runs.workflow import Workflow
from . import choosing, models, settings
from .arguments import between

_SAMPLED_BYTES = 2**20


def add_pool_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many GPUs or machines")
    group.add_argument("--ray", nargs="?", const=LOCAL, metavar="ADDRESS", help="run on Ray; default: start one here")
    group.add_argument("--workers", type=between(int, 1, 1024), metavar="N", help="default: one for each GPU")
    add_retry_option(parser)


def add_retry_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--skip-failed", action="store_true", help="do not try again the rows that have failed")


def pool(args: argparse.Namespace, usual: Pool) -> Pool:
    if args.workers and not args.ray:
        raise Step1XError("--workers goes with --ray. Add that.")
    if args.ray and getattr(args, "server", None):
        raise Step1XError("With --ray, each worker starts its own ComfyUI. Leave out --server.")
    return OnRay(args.ray, args.workers) if args.ray else usual


def our_editor(args: argparse.Namespace) -> tuple[Editor, dict[str, Any]]:
    """With all that decides its results."""
    how, setup = choosing.chosen(args)
    chosen = settings.chosen(args, how)
    choosing.check_combination(chosen)
    opener = partial(models.open_models, _portable(args), replace(setup, arguments=(FLAT_CACHE,)))
    paths = [
        Path(name).expanduser()
        for name in (args.model, args.encoder, args.vae, *args.lora)
        if name and name != MINI.name
    ]
    described = {name: value for name, value in asdict(chosen).items() if name != "seed"}
    described |= {
        "judge_model": args.judge_model,
        "files": {path.name: _glance(path) for path in paths if path.is_file()},
    }
    return Editor(opener, OurModel(chosen)), described


def workflow_editor(args: argparse.Namespace, workflow: Workflow) -> Editor:
    print(workflow.describe(), file=sys.stderr)
    return Editor(partial(_plain_server, args.server, args.models_dir), AnyWorkflow(workflow))


@contextmanager
def _plain_server(url: str | None, models_dir: Path | None) -> Iterator[tuple[Server, None]]:
    if url:
        yield Server(url), None
    else:
        with private_server(models_folder(models_dir), arguments=[FLAT_CACHE]) as server:
            yield server, None


def _portable(args: argparse.Namespace) -> argparse.Namespace:
    """What a worker on another machine needs, and no more."""
    names = ("model", "encoder", "vae", "lora", "precision", "models_dir", "server")
    return argparse.Namespace(**{name: getattr(args, name) for name in names})


def _glance(file: Path) -> str:
    """Tells a retrained file from the one that it replaced, without reading many gigabytes."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        start = stream.read(_SAMPLED_BYTES)
        stream.seek(max(0, size - _SAMPLED_BYTES))
        return short_hash(str(size), start, stream.read())


def finish(tally: Tally, journal: Path) -> None:
    if tally.failed:
        raise Step1XError(f"{tally} The causes are in {journal}. Run again to retry those rows.")
    print(tally)
