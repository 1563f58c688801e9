"""Measure how well restoring hides removals, on photos of 6 to 24 megapixels. docs/measurements.md explains it."""

import argparse
import json
from pathlib import Path

import numpy as np
from bench.removals import measure

from step1x_edit.engine.imaging.folders import listing_of
from step1x_edit.engine.imaging.photos.reading import read_photo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1024, help="the size that the model works at")
    args = parser.parse_args()
    photos = (np.asarray(read_photo(file).seen()) for file in listing_of(args.folder).pictures)
    print(json.dumps(measure(photos, args.size), indent=1))


if __name__ == "__main__":
    main()
