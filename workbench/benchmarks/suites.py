"""Keeps programs working that use version 0.1.0's `Suite`. New code uses `Benchmark` and `registry.BENCHMARKS`."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .benchmark import Benchmark
from .registry import BENCHMARKS
from .reports import build
from .reports.report import Findings, Report
from .scores import Scored


@dataclass(frozen=True)
class Suite:
    benchmark: Benchmark
    tabulate: Callable[[Sequence[Scored]], Findings]
    official_files: Callable[[Scored], dict[str, bytes]] = lambda scored: {}
    read_official: Callable[[Path, Callable[[Path], bool]], Iterable[Scored]] = lambda folder, wanted: ()


SUITES = {name: Suite(b, b.tabulate, b.official_files, b.read_official) for name, b in BENCHMARKS.items()}


def _as_benchmark(suite: Suite) -> Benchmark:
    benchmark = copy.copy(suite.benchmark)
    vars(benchmark).update(tabulate=suite.tabulate, read_official=suite.read_official)
    return benchmark


def scored_in(suite: Suite, folder: Path) -> list[Scored]:
    return build.scored_in(_as_benchmark(suite), folder)


def build_report(suite: Suite, paths: Sequence[Path], human_ranks: Path | None = None) -> Report:
    return build.build_report(_as_benchmark(suite), paths, human_ranks)
