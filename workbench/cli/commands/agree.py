"""`step1x agree`."""

import argparse
import json
from typing import Any

from .. import atomic
from ..errors import Step1XError
from ..settings import CLIP_MODEL
from ..tables.writing import csv_bytes
from ..text_files import printable
from . import metric_models
from .arguments import add_models_dir, between, check_distinct, path


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("agree", help="how well scorers agree with people; or train a scorer on ratings")
    parser.set_defaults(run=run)
    parser.add_argument("ratings", type=path, nargs="+", metavar="RATINGS", help="tables with item, rater and rating")
    parser.add_argument(
        "--scores",
        type=path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="tables with item and numbers, or scored runs",
    )
    parser.add_argument("--no-screening", action="store_true", help="keep erratic raters")
    parser.add_argument("--mos-out", type=path, metavar="FILE", help="also write the mean opinion scores as CSV")
    parser.add_argument("--json", action="store_true", help="print one object")
    about = "RATINGS is then `iebench`, a copy of IE-Bench-4k, or a table with source, edited, instruction and rating."
    group = parser.add_argument_group("an IE-QA-style assessor", about)
    group.add_argument("--train", action="store_true", help="train one, and cross-validate it")
    group.add_argument("-o", "--output", type=path, metavar="FILE", help="save it; the node looks in models/assessors")
    group.add_argument("--ablations", action="store_true", help="also without each branch, and with attention fusion")
    group.add_argument("--folds", type=between(int, 2, 100), default=10, metavar="N", help="default: 10")
    group.add_argument("--epochs", type=between(int, 1, 1000), default=20, metavar="N", help="default: 20")
    group.add_argument("--seed", type=between(int, 0, 2**32 - 1), default=42, metavar="N", help="default: 42")
    metric_models.add_option(group, "clip", CLIP_MODEL)
    add_models_dir(group)


def run(args: argparse.Namespace) -> None:
    from ..benchmarks import agreement, opinion_files  # these need SciPy's statistics, which are slow to import
    from ..scoring.opinion import opinion_scores

    check_distinct([*args.ratings, *args.scores], [args.output, args.mos_out])
    for file in filter(None, (args.output, args.mos_out)):
        atomic.check_writable(file)
    if args.train:
        opinions, scores = _train(args)
    elif args.output or args.ablations:
        raise Step1XError("-o and --ablations go with --train. Add that.")
    else:
        opinions = opinion_files.read_ratings(list(dict.fromkeys(args.ratings)))
        scores = [each for file in args.scores for each in opinion_files.read_scores(file)]
    result = agreement.compare(opinions, scores, not args.no_screening)
    if args.mos_out:
        mos = opinion_scores(opinions.aspects[opinion_files.OVERALL], not args.no_screening).scores
        atomic.write_bytes(
            args.mos_out, csv_bytes(["editor", "item", "mos"], ([*item, mos[item]] for item in sorted(mos)))
        )
    print(json.dumps(result) if args.json else printable(agreement.as_text(result)))


def _train(args: argparse.Namespace) -> tuple[Any, Any]:
    from ..benchmarks.assessing import train_assessor
    from ..benchmarks.iebench import read_rated
    from ..scoring.assessor.fitting import Schedule
    from ..scoring.assessor.network import VARIANTS

    if len(args.ratings) > 1 or args.scores:
        raise Step1XError("--train takes one table or dataset, and no --scores. Leave the others out.")
    if args.output and args.output.suffix != ".safetensors":
        raise Step1XError(f"Cannot write {args.output}. End its name with .safetensors.")
    rated, clip = read_rated(args.ratings[0]), metric_models.open_model(args, "clip")
    variants, schedule = (
        list(VARIANTS) if args.ablations else ["full"],
        Schedule(args.epochs, args.seed, str(clip.model.device)),
    )
    return rated.opinions, train_assessor(
        rated, clip, variants, args.folds, schedule, args.output, not args.no_screening
    )
