"""The options that choose a benchmark and its rows."""

import argparse

from ....engine.common.errors import Step1XError
from ...benchmarks.benchmark import Benchmark
from ...benchmarks.columns import language_code
from ...benchmarks.registry import BENCHMARKS
from ...benchmarks.selection import WORDINGS, RowFilter
from ...tables.reading import MAX_ROWS, folded
from .arguments import between, path


def add_benchmark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", choices=BENCHMARKS, help="custom is your own table of images and instructions")


def add_options(parser: argparse.ArgumentParser, count: int | None = None) -> None:
    group = parser.add_argument_group("rows")
    group.add_argument(
        "--data",
        "--dataset",
        type=path,
        metavar="PATH",
        help="the dataset; default: the one that the run used, or a download from Hugging Face",
    )
    group.add_argument(
        "--language", type=language_code, metavar="en|cn", help="only rows in this language; default: all"
    )
    group.add_argument(
        "--category",
        action="append",
        default=[],
        metavar="NAME",
        help="only rows of this group, type or dimension; can be repeated",
    )
    subsets = "; ".join(f"{name}: {', '.join(each.subsets)}" for name, each in BENCHMARKS.items() if each.subsets)
    group.add_argument("--subset", metavar="NAME", help=f"only rows of this subset ({subsets}); default: full")
    group.add_argument(
        "--instructions", choices=WORDINGS, help="which wording of i2ebench's instructions to use; default: both"
    )
    group.add_argument(
        "--count",
        "--limit",
        type=between(int, 1, MAX_ROWS),
        default=count,
        metavar="N",
        help=f"use this many rows, spread evenly over the categories; default: {count or 'all'}",
    )


def chosen(args: argparse.Namespace, benchmark: Benchmark) -> RowFilter:
    for option, is_possible in (("language", benchmark.has_languages), ("instructions", benchmark.has_two_wordings)):
        if getattr(args, option) and not is_possible:
            raise Step1XError(f"{benchmark.name} has no choice of --{option}. Leave it out.")
    subset = args.subset and _among("--subset", args.subset, ("full", *benchmark.subsets))
    categories = [_among("--category", name, benchmark.categories or (name,)) for name in args.category]
    return RowFilter(
        args.language, tuple(categories), None if subset == "full" else subset, args.instructions, args.count
    )


def _among(option: str, name: str, known: tuple[str, ...]) -> str:
    for each in known:
        if folded(each) == folded(name):
            return each
    raise Step1XError(f"There is no {option} {name!r}. Choose from {', '.join(known)}.")
