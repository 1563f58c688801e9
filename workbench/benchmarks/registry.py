"""The benchmarks that `step1x bench` and `step1x study` offer.

To add one, create a folder whose `benchmark.py` has a subclass of `Benchmark`, and list that class here.
"""

from .benchmark import Benchmark
from .custom.benchmark import Custom
from .gedit.benchmark import GEdit
from .humanedit.benchmark import HumanEdit
from .i2ebench.benchmark import I2EBench

BENCHMARKS: dict[str, Benchmark] = {each.name: each for each in (GEdit(), HumanEdit(), I2EBench(), Custom())}
