"""`step1x dataset make`, `filter` and `caption`."""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.notices import note
from ....engine.common.text_files import printable, read_lines
from ...api import judges
from ...api.options import OF_SCORING, JudgeOptions
from ...api.unused import no_effect
from ...runs.folder import writing_in
from ...runs.pools import in_turn
from ...runs.runner import Tally
from ...training.triplets import overview
from ...training.triplets.captioning import MAX_DRAFTS, Captioner, run_captions
from ...training.triplets.dataset import Dataset, skipped_in
from ...training.triplets.filtering import DEFAULT_MIN_SCORE, run_checks, run_judge, scores_of
from ..options import flags, runs
from ..options.arguments import add_number, add_output, add_path
from ..options.flags import given_in
from . import dataset_makers


def add_parser(commands: Any) -> None:
    about = "make, filter and caption training triplets (source, instruction, target); rerun a step to resume it"
    steps = commands.add_parser("dataset", help=about).add_subparsers(required=True, metavar="STEP")
    kinds = steps.add_parser("make", help="add triplets to a dataset").add_subparsers(
        required=True, metavar="KIND", dest="kind"
    )
    for parser in dataset_makers.add_parsers(kinds):
        parser.set_defaults(run=_make)
        add_output(parser, "the dataset folder to create or add to", "DATASET", dest="dataset")
        parser.add_argument(
            "--name", help="a name for this set of triplets, to add several sets of one kind; default: the kind"
        )
        parser.add_argument("--json", action="store_true", help="print the triplet counts as JSON")
        runs.add_pool_options(parser)

    parser = _judged_step(
        steps, "filter", _filter, "drop unchanged, misaligned, duplicate and (with a judge) low-scoring pairs"
    )
    group = parser.add_argument_group(
        "filtering by score", "Pairs are scored if you name a judge or give either of these options."
    )
    add_number(
        group,
        "--min-score",
        (0, 10),
        f"drop pairs that score below this, out of 10; default: {DEFAULT_MIN_SCORE:g}, or 0 with --keep",
        float,
        metavar="X",
    )
    add_number(
        group,
        "--keep",
        (0.001, 1),
        "keep only this best-scoring fraction of each category, such as 0.25",
        float,
        metavar="SHARE",
    )

    parser = _judged_step(steps, "caption", _caption, "have a judge model write instructions in English and Chinese")
    add_number(
        parser,
        "--rounds",
        (1, MAX_DRAFTS),
        "how many drafts the judge writes, each improving on the last",
        default=Captioner.rounds,
    )
    add_path(parser, "--examples", "a text file of example instructions whose style to copy, one per line")
    parser.add_argument(
        "--rewrite", action="store_true", help="also rewrite existing instructions, which are otherwise only translated"
    )


def _judged_step(steps: Any, name: str, run: Callable[[argparse.Namespace], None], about: str) -> Any:
    parser = steps.add_parser(name, help=about)
    parser.set_defaults(run=run)
    add_path(parser, "dataset", "a folder made by `step1x dataset make`")
    parser.add_argument("--json", action="store_true", help="print the triplet counts as JSON")
    runs.add_retry_option(parser)
    flags.add_judge(parser, scores=name == "filter")
    flags.add(parser, ["models_dir"])
    return parser


def _change(args: argparse.Namespace, work: Callable[[Dataset], list[Tally]], may_be_new: bool = False) -> None:
    Dataset(args.dataset, may_be_new)  # rejects a wrong folder before anything is written in it
    with writing_in(args.dataset):
        dataset = Dataset(args.dataset, may_be_new)
        tallies = work(dataset)
        counts = overview.publish(dataset)
    if failed := sum(tally.failed for tally in tallies):
        note(overview.as_text(counts))
        raise Step1XError(f"{failed} rows failed; the rest are in the dataset. Run again to retry them.")
    result = {"version": 1, "categories": counts}
    print(json.dumps(result) if args.json else printable(f"{overview.as_text(counts)}{args.dataset / overview.SHEET}"))


def _make(args: argparse.Namespace) -> None:
    if not args.input.exists():
        raise Step1XError(f"{args.input} does not exist. Check the path.")
    if args.dataset.exists() and args.dataset.samefile(args.input):
        raise Step1XError("The dataset folder cannot be the input folder. Name another folder with -o.")
    args.input = Path(os.path.abspath(args.input))
    name, has_sides = args.name or args.kind, args.kind in ("pairs", "import")
    if has_sides and not (args.source or args.target):
        args.source, args.target = Dataset(args.dataset, may_be_new=True).named_sides(name, args.input)
    maker, pool = dataset_makers.chosen(args), runs.pool(args, in_turn)

    def work(dataset: Dataset) -> list[Tally]:
        run, tally = dataset.make(args.kind, name, maker, pool, args.skip_failed)
        if has_sides and (args.source or args.target):
            dataset.remember_sides(name, args.input, [args.source, args.target])
        for reason, count in skipped_in(run).most_common():
            note(f"{count} of the inputs gave no triplet, because {reason}.")
        if retired := len(run.manifest["retired"]):
            note(f"{retired} earlier results are left out, because their input has changed.")
        return [tally]

    _change(args, work, may_be_new=True)


def _filter(args: argparse.Namespace) -> None:
    is_judged = judges.is_given(JudgeOptions.of(vars(args))) or args.min_score is not None or args.keep is not None
    if not is_judged:
        given = [*given_in(args), *given_in(args, ["skip_failed"])]
        no_effect(given, [*OF_SCORING, "skip_failed", "models_dir"], "without a judge")
    usual = 0 if args.keep else DEFAULT_MIN_SCORE
    rule = {"share": args.keep or 1, "min_score": usual if args.min_score is None else args.min_score}

    def work(dataset: Dataset) -> list[Tally]:
        scorer = judges.open_scorer(JudgeOptions.of(vars(args))) if is_judged else None
        tallies = [run_checks(dataset), *([run_judge(dataset, scorer, args.skip_failed)] if scorer else [])]
        dataset.note(keep=rule | {"scores": scores_of(scorer)} if scorer else None)
        if not scorer:
            note("No judge was named, so only the checks that need no judge were run.")
        return tallies

    _change(args, work)


def _caption(args: argparse.Namespace) -> None:
    examples = tuple(read_lines(args.examples)) if args.examples else ()
    captioner = Captioner(judges.open_examiner(JudgeOptions.of(vars(args))), args.rounds, examples, args.rewrite)

    def work(dataset: Dataset) -> list[Tally]:
        written = (row.fields["as_made"] for row in dataset.triplets())
        if not args.rewrite and all(each["instruction"] or each["instruction_cn"] for each in written):
            given = [*given_in(args, ["examples"]), *["rounds"] * (args.rounds != Captioner.rounds)]
            no_effect(given, given, "without --rewrite, because every triplet has an instruction")
        return [run_captions(dataset, captioner, args.skip_failed)]

    _change(args, work)
