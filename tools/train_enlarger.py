"""Train the small network that enlarges outlines. It needs only a CPU, which should support bfloat16."""

import argparse
from pathlib import Path

from enlarger.training import trained
from safetensors.torch import save

from step1x_edit.engine.common.atomic import write_bytes
from step1x_edit.engine.imaging.texture.enlarger import WEIGHTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=18_000)
    parser.add_argument("--into", type=Path, default=WEIGHTS, help="a file other than the one that the pack uses")
    args = parser.parse_args()
    write_bytes(args.into, save({str(index): layer.half() for index, layer in enumerate(trained(args.steps))}))


if __name__ == "__main__":
    main()
