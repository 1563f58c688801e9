"""`step1x agree`: compares scores with people's ratings, or trains an assessor on the ratings."""

import argparse
import json
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.text_files import printable
from ...api.saving import check_distinct
from ...api.unused import no_effect
from ...tables.writing import csv_bytes
from ..options import metric_models
from ..options.arguments import between, path
from ..options.flags import given_in


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "agree", help="measure how well scorers agree with people, or train a scorer on ratings"
    )
    parser.set_defaults(run=run)
    parser.add_argument(
        "ratings", type=path, nargs="+", metavar="RATINGS", help="tables with the columns item, rater and rating"
    )
    parser.add_argument(
        "--scores",
        type=path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="scored runs, or tables with an item column and a column of numbers for each scorer",
    )
    parser.add_argument(
        "--raters",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="the raters' columns, in a table that has one for each rater; default: found by their names and values",
    )
    parser.add_argument(
        "--no-screening", action="store_true", help="keep raters whose ratings are erratic, who are otherwise left out"
    )
    parser.add_argument("--mos-out", type=path, metavar="FILE", help="also write the mean opinion scores as CSV")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    about = (
        "With --train, RATINGS is `iebench` (which downloads IE-Bench-4k), the path of a copy of it, "
        "or a table with the columns source, edited, instruction and rating."
    )
    group = parser.add_argument_group("an IE-QA-style assessor", about)
    group.add_argument("--train", action="store_true", help="train an assessor, and cross-validate it")
    group.add_argument(
        "-o",
        "--output",
        type=path,
        metavar="FILE",
        help="save the assessor; put it in models/assessors to use it in ComfyUI",
    )
    group.add_argument(
        "--ablations",
        action="store_true",
        help="also test variants that lack one branch, and one with attention fusion",
    )
    group.add_argument(
        "--folds", type=between(int, 2, 100), default=10, metavar="N", help="cross-validation folds; default: 10"
    )
    group.add_argument(
        "--epochs", type=between(int, 1, 1000), default=20, metavar="N", help="training epochs; default: 20"
    )
    group.add_argument(
        "--seed", type=between(int, 0, 2**32 - 1), default=42, metavar="N", help="random seed; default: 42"
    )
    metric_models.add_options(group, "clip")
    for_training = ("folds", "epochs", "seed", "clip", "models_dir")
    parser.set_defaults(usual={name: parser.get_default(name) for name in for_training})


def run(args: argparse.Namespace) -> None:
    # These need scipy.stats, which is too slow to import at start-up.
    from ....engine.scoring.metrics.opinion import opinion_scores
    from ...benchmarks.ratings import agreement, opinion_files

    check_distinct([*args.ratings, *args.scores], [args.output, args.mos_out])
    for file in filter(None, (args.output, args.mos_out)):
        atomic.check_writable(file)
    if args.train:
        no_effect(given_in(args, ["raters"]), ["raters"], "with --train")
        opinions, scores = _train(args)
    elif args.output or args.ablations:
        raise Step1XError("-o and --ablations go with --train. Add --train, or leave them out.")
    else:
        given = [name for name, usual in args.usual.items() if getattr(args, name) != usual]
        no_effect(given, given, "without --train")
        opinions = opinion_files.read_ratings(list(dict.fromkeys(args.ratings)), args.raters)
        scores = [each for file in args.scores for each in opinion_files.read_scores(file)]
    result = agreement.compare(opinions, scores, not args.no_screening)
    if args.mos_out:
        mos = opinion_scores(opinions.aspects[opinion_files.OVERALL], not args.no_screening).scores
        atomic.write_bytes(
            args.mos_out, csv_bytes(["editor", "item", "mos"], ([*item, mos[item]] for item in sorted(mos)))
        )
    print(json.dumps(result) if args.json else printable(agreement.as_text(result)))


def _train(args: argparse.Namespace) -> tuple[Any, Any]:
    from ....engine.scoring.assessor.fitting import Schedule
    from ....engine.scoring.assessor.network import VARIANTS
    from ...benchmarks.ratings.assessing import train_assessor
    from ...benchmarks.ratings.iebench import read_rated

    if len(args.ratings) > 1 or args.scores:
        raise Step1XError("--train takes one table or dataset, and no --scores. Leave the others out.")
    if args.output and args.output.suffix != ".safetensors":
        raise Step1XError(f"Cannot write {args.output}. End its name with .safetensors.")
    rated, clip = read_rated(args.ratings[0]), metric_models.open_model(args, "clip")
    variants = list(VARIANTS) if args.ablations else ["full"]
    schedule = Schedule(args.epochs, args.seed, str(clip.model.device))
    scores = train_assessor(rated, clip, variants, args.folds, schedule, args.output, not args.no_screening)
    return rated.opinions, scores
