"""Makes the benchmark's files from a real photo."""

from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageOps

from bench import known_removals as known
from bench.known_edits import as_a_model_would

SIZE, DEEP_SIZE = (6000, 4000), (5472, 3648)


def write_inputs(photo: Path, folder: Path, copies: int) -> None:
    """Each copy of the JPEG differs in a corner, so that no cache has seen it before."""
    original = Image.open(photo).convert("RGB")
    truth = np.asarray(ImageOps.fit(original, SIZE))
    source, at = truth.copy(), known.candidates(truth, 0.4)[0]
    known.paint_object(source, known.blob(truth, at, SIZE[1] / 10))
    as_a_model_would(truth, 1024).save(folder / "edit.png")
    Image.fromarray(source).reduce(10).save(folder / "small.jpg")
    for number in range(copies):
        source[:8, :8] = number
        Image.fromarray(source).save(folder / f"{number}.jpg", quality=92)
    tifffile.imwrite(folder / "deep_24.tif", source * np.uint16(257), photometric="rgb")

    deep = np.array(ImageOps.fit(original, DEEP_SIZE))
    mask = known.blob(deep, (DEEP_SIZE[0] // 3, DEEP_SIZE[1] // 2), 150)
    known.paint_object(deep, mask)
    finer = np.random.default_rng(0).integers(256, size=deep.shape, dtype=np.uint8)
    tifffile.imwrite(folder / "deep.tif", deep * np.uint16(256) + finer, photometric="rgb")
    Image.fromarray(mask).convert("L").save(folder / "mask.png")
