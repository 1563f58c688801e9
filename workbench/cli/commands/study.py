"""`step1x study make` and `collect`."""

import argparse
import json
from dataclasses import asdict, replace
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.text_files import printable
from ...api.saving import check_distinct
from ...benchmarks.ratings.study import FORMAT_VERSION, key_file, make_study
from ...benchmarks.ratings.study_results import collect, preferences, ratings_csv
from ...benchmarks.registry import BENCHMARKS
from ...benchmarks.reports.report import table_text
from ...benchmarks.results import results_in
from ...benchmarks.selection import selected
from ..options import selection
from ..options.arguments import path


def add_parser(commands: Any) -> None:
    steps = commands.add_parser("study", help="compare several editors in a blind user study").add_subparsers(
        required=True, metavar="STEP"
    )
    parser = steps.add_parser("make", help="write a rating page to send out, and a key to keep")
    parser.set_defaults(run=_make)
    selection.add_benchmark(parser)
    parser.add_argument("folders", type=path, nargs="+", metavar="RUN", help="results of two or more editors")
    parser.add_argument("-o", "--output", type=path, required=True, metavar="PAGE", help="the .html file to write")
    parser.add_argument("--title", default="Grade these edits", help="the page's heading")
    selection.add_options(parser, count=50)

    parser = steps.add_parser("collect", help="turn the returned files into preference scores")
    parser.set_defaults(run=_collect)
    parser.add_argument("key", type=path, metavar="KEY", help="the .key.json that was written beside the page")
    parser.add_argument(
        "files", type=path, nargs="+", metavar="FILE", help="the files that participants saved, or a folder of them"
    )
    parser.add_argument("-o", "--output", type=path, metavar="CSV", help="write every rating, for `step1x agree`")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _make(args: argparse.Namespace) -> None:
    benchmark = BENCHMARKS[args.benchmark]
    if args.output.suffix.lower() != ".html":
        raise Step1XError(f"Cannot write {args.output}. End its name with .html.")
    editors = [results for folder in args.folders for results in results_in(benchmark, folder)]
    ours = next((each for each in editors if each.run), editors[0])  # a run records where its dataset is
    rows = selected(ours.dataset(args.data), [replace(selection.chosen(args, benchmark), count=None)])
    count = make_study([each.matched(rows) for each in editors], rows, args.count, args.output, args.title)
    print(f"Send out {args.output}, which has {count} cases. Keep {key_file(args.output)} to yourself.")


def _collect(args: argparse.Namespace) -> None:
    files = [file for given in args.files for file in (sorted(given.glob("[!.]*.json")) if given.is_dir() else [given])]
    files = [file for file in files if file.resolve() != args.key.resolve()]
    check_distinct([args.key, *files], [args.output])
    grades = collect(args.key, files)
    table, raters = preferences(grades), len({grade.rater for grade in grades})
    if args.output:
        atomic.write_bytes(args.output, ratings_csv(grades))
    scores = {row.name: dict(zip(table.columns, map(asdict, row.cells), strict=True)) for row in table.rows}
    result = {"version": FORMAT_VERSION, "participants": raters, "grades": len(grades), "preference": scores}
    print(
        json.dumps(result)
        if args.json
        else printable(f"{table_text(table)}{len(grades):,} grades from {raters} people.")
    )
