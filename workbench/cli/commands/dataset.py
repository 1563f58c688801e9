"""`step1x dataset make`, `filter` and `caption`."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import Step1XError
from ..runs.folder import writing_in
from ..runs.pools import in_turn
from ..runs.runner import Tally
from ..text_files import printable, read_lines
from ..training.triplets import overview
from ..training.triplets.captioning import MAX_DRAFTS, Captioner, run_captions
from ..training.triplets.dataset import Dataset, skipped_in
from ..training.triplets.filtering import DEFAULT_MIN_SCORE, run_checks, run_judge, scores_of
from . import judges, makers, runs
from .arguments import add_models_dir, between, path


def add_parser(commands: Any) -> None:
    about = "make, filter and caption triplets to train on; run any step again to resume"
    steps = commands.add_parser("dataset", help=about).add_subparsers(required=True, metavar="STEP")
    kinds = steps.add_parser("make", help="add triplets to a dataset").add_subparsers(
        required=True, metavar="KIND", dest="kind"
    )
    for parser in makers.add_parsers(kinds):
        parser.set_defaults(run=_make)
        parser.add_argument(
            "-o", "--output", dest="dataset", type=path, required=True, metavar="DATASET", help="a folder"
        )
        parser.add_argument("--name", help="keeps these apart from others of their kind; default: the kind")
        parser.add_argument("--json", action="store_true", help="print one object")
        runs.add_pool_options(parser)

    parser = _judged_step(
        steps, "filter", _filter, "drop unchanged, misaligned and duplicate pairs; with a judge, poor ones"
    )
    group = parser.add_argument_group("what a judge keeps", "Naming a judge, or either of these, has the pairs scored.")
    group.add_argument("--min-score", type=between(float, 0, 10), metavar="X", help=f"default: {DEFAULT_MIN_SCORE:g}")
    group.add_argument(
        "--keep", type=between(float, 0.001, 1), metavar="SHARE", help="the best of each category, such as 0.25"
    )

    parser = _judged_step(steps, "caption", _caption, "have a judge model write instructions in English and Chinese")
    parser.add_argument("--rounds", type=between(int, 1, MAX_DRAFTS), default=2, metavar="N", help="default: 2")
    parser.add_argument("--examples", type=path, metavar="FILE", help="instructions in the wanted style, one on a line")
    parser.add_argument("--rewrite", action="store_true", help="also rewrite the instructions that are there")


def _judged_step(steps: Any, name: str, run: Callable[[argparse.Namespace], None], about: str) -> Any:
    parser = steps.add_parser(name, help=about)
    parser.set_defaults(run=run)
    parser.add_argument("dataset", type=path, metavar="DATASET", help="from `step1x dataset make`")
    parser.add_argument("--json", action="store_true", help="print one object")
    runs.add_retry_option(parser)
    judges.add_cache_option(judges.add_options(parser, scores=name == "filter"))
    add_models_dir(parser)
    return parser


def _change(args: argparse.Namespace, work: Callable[[Dataset], list[Tally]], may_be_new: bool = False) -> None:
    Dataset(args.dataset, may_be_new)
    with writing_in(args.dataset):
        dataset = Dataset(args.dataset, may_be_new)
        tallies = work(dataset)
        counts = overview.publish(dataset)
    if failed := sum(tally.failed for tally in tallies):
        print(printable(overview.as_text(counts)), file=sys.stderr)
        raise Step1XError(f"{failed} rows failed; the rest are in the dataset. Run again to retry them.")
    result = {"version": 1, "categories": counts}
    print(json.dumps(result) if args.json else printable(f"{overview.as_text(counts)}{args.dataset / overview.SHEET}"))


def _make(args: argparse.Namespace) -> None:
    if not args.input.exists():
        raise Step1XError(f"{args.input} does not exist. Check the path.")
    if args.dataset.exists() and args.dataset.samefile(args.input):
        raise Step1XError("The dataset cannot be the folder that it is made from. Name another with -o.")
    args.input = Path(os.path.abspath(args.input))
    maker, pool = makers.chosen(args), runs.pool(args, in_turn)

    def work(dataset: Dataset) -> list[Tally]:
        run, tally = dataset.make(args.kind, args.name or args.kind, maker, pool, args.skip_failed)
        for reason, count in skipped_in(run).most_common():
            print(f"{count} gave no triplet, because {reason}.", file=sys.stderr)
        if retired := len(run.manifest["retired"]):
            print(f"{retired} made earlier are left out, because their input has changed since.", file=sys.stderr)
        return [tally]

    _change(args, work, may_be_new=True)


def _filter(args: argparse.Namespace) -> None:
    is_judged = judges.is_given(args) or args.min_score is not None or args.keep is not None
    usual = 0 if args.keep else DEFAULT_MIN_SCORE
    rule = {"share": args.keep or 1, "min_score": usual if args.min_score is None else args.min_score}

    def work(dataset: Dataset) -> list[Tally]:
        scorer = judges.open_scorer(args) if is_judged else None
        tallies = [run_checks(dataset), *([run_judge(dataset, scorer, args.skip_failed)] if scorer else [])]
        dataset.note(keep=rule | {"scores": scores_of(scorer)} if scorer else None)
        if not scorer:
            print("No judge was named, so only the cheap checks apply.", file=sys.stderr)
        return tallies

    _change(args, work)


def _caption(args: argparse.Namespace) -> None:
    examples = tuple(read_lines(args.examples)) if args.examples else ()
    captioner = Captioner(judges.open_examiner(args), args.rounds, examples, args.rewrite)
    _change(args, lambda dataset: [run_captions(dataset, captioner, args.skip_failed)])
