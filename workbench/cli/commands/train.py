"""`step1x train`."""

import argparse
import os
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.notices import tell
from ....engine.common.text_files import read_text
from ....engine.releases import defaults_for
from ....model_loaders.checkpoint import read_metadata
from ...api.models import ServerSetup
from ...api.options import ModelOptions
from ...api.session import Session
from ...api.unused import flag
from ...client.api import INTERIM_EVENT, Listener, Result
from ...client.graphs import model_nodes, node
from ...client.progress import showing
from ...runs.names import is_plain
from ...training.lora.description import write_workflow
from ...training.lora.examples import examples_of
from ...training.lora.settings import DATASET_KEY, MINI_SETTINGS, STATE, WORK_KEY, TrainSettings
from ...training.triplets.reading import read_triplets
from ..options import flags
from ..options.arguments import add_output, add_path

_WITH_FLAGS = {name: option for name, option in TrainSettings.options().items() if name != "preamble"}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a LoRA on triplets; run it again to resume")
    parser.set_defaults(run=run)
    add_path(
        parser,
        "dataset",
        "a folder made by `step1x dataset`, a metadata.json, a table of triplets, or a HumanEdit folder",
    )
    add_output(parser, "the .safetensors file to write", "LORA")
    flags.add_models(parser)
    group = parser.add_argument_group("settings")
    for name, option in _WITH_FLAGS.items():  # the flags have no defaults, because those depend on the model
        usual, small = option.default, getattr(MINI_SETTINGS, name)
        spellings = [flag(name), *["--lr"] * (name == "learning_rate")]
        about = f"{option.help} Default: {usual}" + f", and {small} for mini" * (small != usual)
        group.add_argument(*spellings, **flags.traits_of(name, replace(option, help=f"{about}."), None))
    flags.add(group, ["preamble_file"])


def run(args: argparse.Namespace) -> None:
    given = {name: value for name in _WITH_FLAGS if (value := getattr(args, name)) is not None}
    given |= {"preamble": read_text(args.preamble_file)} if args.preamble_file else {}
    settings = replace(TrainSettings.for_release(defaults_for(args.model)), **given)
    output, dataset = Path(os.path.abspath(args.output)), Path(os.path.abspath(args.dataset))
    if output.suffix != ".safetensors" or not is_plain(output.stem):
        raise Step1XError(f"Cannot write {args.output}. Give it a plain name that ends in .safetensors.")
    atomic.check_writable(output)
    work = output.with_suffix(".training")
    # With --server, the state is on the server.
    may_resume = work.exists() and (work / STATE).is_file() != bool(args.server)
    if output.exists() and not may_resume:
        raise Step1XError(f"{args.output} already exists, and its training cannot be resumed. Choose another name.")
    if not args.server:  # a running server reads its own dataset of that name, which cannot be checked here
        rows = tqdm(read_triplets(dataset), "checking", unit="row", leave=False, disable=None)
        examples_of(rows, settings.language)
    with Session(
        ModelOptions.of(vars(args)), ServerSetup(paths={DATASET_KEY: dataset, WORK_KEY: output.parent})
    ) as session:
        server, chosen = session.connect()
        graph, wires = model_nodes(chosen)
        name = args.dataset.as_posix() if args.server else dataset.name
        graph["train"] = node("Step1XTrainLoRA", **wires, name=output.stem, dataset=name, **asdict(settings))
        with showing(graph) as listener:
            result = server.run(graph, partial(_listen, listener))
        work.mkdir(parents=True, exist_ok=True)
        atomic.write_bytes(output, server.fetch(result.gathered("step1x_loras")[0]))
        write_workflow(output, read_metadata(output))
    tell(result.messages)
    print(args.output)


def _listen(show_progress: Listener, kind: str, data: dict[str, Any]) -> None:
    if kind == INTERIM_EVENT:
        tell(Result({data["node"]: data["output"]}).messages)
    show_progress(kind, data)
