"""Measure how long a large photo takes beside the model, and its RAM. docs/measurements.md explains the figures."""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from bench.waiting import memory, processes, retouching, workflows
from bench.waiting.inputs import write_inputs

from step1x_edit.workbench.client.install import PACK


def show(name: str, figures: dict[str, Any]) -> None:
    print(name, json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 2)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a camera's photo of about 24 megapixels")
    parser.add_argument("--earlier", type=Path, help="another checkout of the pack, to compare the Python API with")
    parser.add_argument("--results", type=Path, help="folders that each hold source.jpg and editors' results for it")
    parser.add_argument("--memory", action="store_true", help="also measure the RAM of other kinds of photos and edits")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # which would have every process compile the pack again
    with tempfile.TemporaryDirectory() as name:
        write_inputs(args.photo, inputs := Path(name), args.rounds + 1)
        show("workflow", workflows.measure(PACK, inputs, args.rounds))
        show("retouching", retouching.measure(PACK, inputs))
        show("command", processes.command_over_pillow(PACK, inputs, args.rounds))
        if args.memory:
            show("memory", memory.measure(PACK, inputs))
        if earlier := args.earlier and args.earlier.resolve():
            show("masked", processes.masked_over_earlier(PACK, earlier, inputs, args.rounds))
            if args.results:
                show("restoring", processes.restoring_over_earlier(PACK, earlier, args.results.resolve(), args.rounds))


if __name__ == "__main__":
    main()
