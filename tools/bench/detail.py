"""Detail transfer against other ways to enlarge an edit, on edits whose full-size result is known.

Run it by itself to use your own photos: `PYTHONPATH=tools python -m bench.detail PHOTO...`.
"""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

from bench import upsamplers
from bench.known_edits import EDITS, KnownEdit, as_a_model_would
from step1x_edit.engine.imaging.arrays import Array, size_of
from step1x_edit.engine.imaging.photos.reading import read_photo
from step1x_edit.engine.imaging.restoring.restore import restore

_SAMPLES = ("astronaut", "coffee", "chelsea", "stereo_motorcycle")


def sample_photos() -> list[Array]:
    loaded = [getattr(skimage.data, name)() for name in _SAMPLES]
    return [each[0] if isinstance(each, tuple) else each for each in loaded]


def gains_of(photo: Array, known: KnownEdit, size: int, with_rivals: bool = True) -> dict[str, float]:
    """Returns each method's PSNR against the true result, less that of bicubic enlargement, in dB."""
    source, truth = known.pair(photo)
    edit = as_a_model_would(truth, size)

    def psnr(result: Array) -> float:
        return float(peak_signal_noise_ratio(truth, result))

    def enlarged(picture: Image.Image) -> Array:
        return np.asarray(picture.resize(size_of(source), Image.Resampling.BICUBIC))

    scores = {"ours": psnr(restore(source, edit).pixels)}
    if with_rivals:
        # The other methods cannot align, so they get the edit without its shift.
        still = as_a_model_would(truth, size, shift=(0, 0))
        small = np.asarray(Image.fromarray(source).resize(still.size, Image.Resampling.LANCZOS))
        inputs = [np.asarray(each, np.float32) / 255 for each in (source, small, still)]
        scores["bicubic, not shifted"] = psnr(enlarged(still))
        for method in (upsamplers.bilateral_guided, upsamplers.guided_linear):
            scores[method.__name__] = psnr((method(*inputs).clip(0, 1) * 255).round().astype(np.uint8))
    baseline = psnr(enlarged(edit))
    return {name: score - baseline for name, score in scores.items()}


def measure(photos: Iterable[Array], size: int, with_rivals: bool = True) -> dict[str, Any]:
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in EDITS}
    for photo in photos:
        for name, known in EDITS.items():
            rows[name].append(gains_of(photo, known, size, with_rivals))
            print(f"photo {len(rows[name])}, {name}: {rows[name][-1]}", file=sys.stderr)
    every = [row for each in rows.values() for row in each]
    kept = [row["ours"] for name, each in rows.items() for row in each if EDITS[name].keeps_structure]

    def means(some: list[dict[str, float]]) -> dict[str, float]:
        return {method: round(float(np.mean([row[method] for row in some])), 1) for method in some[0]}

    return {
        "mean_gain_db": means(every),
        "least_gain_db": round(min(kept), 1),
        "edits": {name: means(each) | {"each": [round(row["ours"], 1) for row in each]} for name, each in rows.items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=1024, help="the size that the model works at")
    parser.add_argument("--ours-only", action="store_true", help="skip the two published methods, which are slow")
    args = parser.parse_args()
    photos = (np.asarray(read_photo(file).seen()) for file in args.photos)
    print(json.dumps(measure(photos, args.size, not args.ours_only), indent=1))
