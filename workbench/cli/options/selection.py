"""The options that choose a benchmark and its rows."""

import argparse

from ..benchmarks.benchmark import Benchmark
from ..benchmarks.custom import language_code
from ..benchmarks.i2ebench import SUFFIXES
from ..benchmarks.selection import Selection
from ..benchmarks.suites import SUITES
from ..errors import Step1XError
from ..tables.reading import MAX_ROWS, folded
from .arguments import between, path


def add_benchmark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", choices=SUITES, help="custom is your own table of pictures and instructions")


def add_options(parser: argparse.ArgumentParser, count: int | None = None) -> None:
    group = parser.add_argument_group("rows")
    group.add_argument(
        "--data", "--dataset", type=path, metavar="PATH", help="the dataset; default: the run's own, or the hub's"
    )
    group.add_argument("--language", type=language_code, metavar="en|cn", help="default: all")
    group.add_argument(
        "--category", action="append", default=[], metavar="NAME", help="a group, type or dimension; repeatable"
    )
    subsets = "; ".join(
        f"{name}: {', '.join(s.benchmark.subsets)}" for name, s in SUITES.items() if s.benchmark.subsets
    )
    group.add_argument("--subset", metavar="NAME", help=f"default: full. For {subsets}")
    group.add_argument("--instructions", choices=SUFFIXES, help="i2ebench's wording; default: both")
    group.add_argument(
        "--count",
        "--limit",
        type=between(int, 1, MAX_ROWS),
        default=count,
        metavar="N",
        help=f"this many rows, spread over the categories; default: {count or 'all'}",
    )


def chosen(args: argparse.Namespace, benchmark: Benchmark) -> Selection:
    for option, is_possible in (("language", benchmark.has_languages), ("instructions", benchmark.has_two_wordings)):
        if getattr(args, option) and not is_possible:
            raise Step1XError(f"{benchmark.name} has no choice of --{option}. Leave it out.")
    subset = args.subset and _among("--subset", args.subset, ("full", *benchmark.subsets))
    categories = [_among("--category", name, benchmark.categories or (name,)) for name in args.category]
    return Selection(
        args.language, tuple(categories), None if subset == "full" else subset, args.instructions, args.count
    )


def _among(option: str, name: str, known: tuple[str, ...]) -> str:
    for each in known:
        if folded(each) == folded(name):
            return each
    raise Step1XError(f"There is no {option} {name!r}. Choose from {', '.join(known)}.")
