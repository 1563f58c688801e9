"""Checks a dataset's triplets, groups them by aspect ratio and orders them into batches. It does not need ComfyUI."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count

from PIL import Image, ImageOps

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.common.notices import Notice, sentences
from ....engine.common.text_files import check_text
from ....engine.imaging.pairs import check_shapes
from ....engine.imaging.sizing import Size, working_size
from ...runs.rows import Row
from ..triplets.making import random_for

_WIDE = ((1, 1), (5, 4), (4, 3), (3, 2), (16, 9), (2, 1), (5, 2), (3, 1), (4, 1))
_SHAPES = (*_WIDE, *(shape[::-1] for shape in _WIDE[1:]))
_SHOWN_FAULTS = 20


@dataclass(frozen=True)
class Example:
    """A triplet with one of its instructions."""

    row: Row
    instruction: str
    shape: Size
    pair_key: str
    """A hash of both images."""
    picture_keys: tuple[str, ...]
    """A hash of the source's pixels, one of the target's, and a key for each file that they were made from."""

    @property
    def key(self) -> str:
        return short_hash(self.pair_key, self.instruction)

    def pictures(self, size: int) -> list[Image.Image]:
        """Returns the source and the target, both resized and cropped to their bucket's aspect ratio."""
        working = working_size(self.shape, size)
        return [
            ImageOps.fit(self.row.photo(role).seen(), working, Image.Resampling.LANCZOS)
            for role in ("source", "target")
        ]


def bucket_of(size: Size) -> Size:
    return min(_SHAPES, key=lambda shape: abs(math.log(shape[0] * size[1] / (shape[1] * size[0]))))


def examples_of(rows: Iterable[Row], language: str, check: Callable[[], None] = lambda: None) -> list[Example]:
    """Reads every image, and raises one error that reports all the rows that cannot be used."""
    examples, faults = [], []
    for row in rows:
        check()
        try:
            examples += _examples(row, language)
        except Step1XError as error:
            faults.append(fault_in(row, error))
    raise_faults(faults)
    return examples


def fault_in(row: Row, error: Step1XError) -> Notice:
    """Keeps only the error's words, because its traceback would keep the row's images in memory."""
    return Notice("common.about", subject=row.id, what=sentences(error))


def raise_faults(faults: Sequence[Notice]) -> None:
    if not faults:
        return
    head = Notice("training.bad_rows", count=len(faults)) if len(faults) > 1 else Notice("training.bad_row")
    lines = [head, *faults[:_SHOWN_FAULTS]]
    if len(faults) > _SHOWN_FAULTS:
        lines.append(Notice("training.more_bad_rows", count=len(faults) - _SHOWN_FAULTS))
    raise Step1XError(reduce(lambda first, second: Notice("training.lines", first=first, second=second), lines))


def _examples(row: Row, language: str) -> list[Example]:
    names = {"en": ["instruction"], "cn": ["instruction_cn"]}.get(language, ["instruction", "instruction_cn"])
    if not (texts := list(dict.fromkeys(filter(None, map(row.fields.get, names))))):
        raise Step1XError(Notice("training.no_instruction", column=names[0]))
    for text in texts:
        check_text(text)
    fetched = row.fetched()
    source, target = (fetched.photo(role).seen() for role in ("source", "target"))
    check_shapes(source, target)
    key = short_hash(*(data for data in fetched.pictures.values() if isinstance(data, bytes)))
    made = row.fields.get("made", {})
    originals = made.get("originals")
    if not originals and "file" in made and made.get("by") != "pairs":  # such as the frames of one video
        originals = [f"file {made['file']}"]
    own = short_hash(source.tobytes()), short_hash(target.tobytes())
    keys = (*own, *map(str, originals)) if isinstance(originals, list) else own
    return [Example(row, text, bucket_of(source.size), key, keys) for text in texts]


def batches(examples: Sequence[Example], size: int, seed: int) -> Iterator[list[Example]]:
    """Yields batches of one aspect ratio each, epoch after epoch.

    The same arguments give the same order, which lets a run resume.
    """
    for epoch in count():
        random, buckets = random_for(f"epoch {epoch}", seed), defaultdict(list)
        for index in random.permutation(len(examples)):
            buckets[examples[index].shape].append(examples[index])
        found = [own[start : start + size] for own in buckets.values() for start in range(0, len(own), size)]
        yield from (found[index] for index in random.permutation(len(found)))
