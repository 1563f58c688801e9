"""Triplets that replace or remove a word, by drawing it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageStat

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ...runs.rows import Row
from ...runs.work import Check, Outcome, PlainWorker, Task
from .making import Made, limited, outcome_of, picture_rows, random_for, variant_of

WORDS = ("OPEN", "CLOSED", "SALE", "EXIT", "Bakery", "Hotel", "Museum", "Welcome", "Fresh", "Summer", "2049", "No. 17")
MAX_WORD = 40
_REMOVED = 0.2  # the share of triplets that remove the word


def _font(data: bytes | None, size: float) -> Any:
    try:
        return ImageFont.truetype(io.BytesIO(data), size) if data else ImageFont.load_default(size)
    except OSError:
        raise Step1XError("A --font is not a TrueType or OpenType font. Name a .ttf, .otf or .ttc file.") from None


def _can_draw(data: bytes | None, word: str) -> bool:
    """Whether the font has every character of the word. A font draws the same box for each character that it lacks."""
    font = _font(data, 24)
    missing = bytes(font.getmask("\U0010ffff"))
    return all(character.isspace() or bytes(font.getmask(character)) != missing for character in word)


@dataclass(frozen=True)
class TextMaker(PlainWorker):
    folder: Path
    words: tuple[str, ...]
    fonts: tuple[bytes | None, ...]
    """The contents of the font files. None stands for Pillow's built-in font."""
    per_picture: int
    seed: int

    def __post_init__(self) -> None:
        if len(set(self.words)) < 2 or max(map(len, self.words)) > MAX_WORD or any('"' in word for word in self.words):
            raise Step1XError(
                f"Give two or more words, one per line, each without quotes and at most {MAX_WORD} characters long."
            )
        for word in self.words:
            if not all(_can_draw(font, word) for font in self.fonts):
                raise Step1XError(f"A font has no letters for {word!r}. Name only fonts that have them, with --font.")

    @property
    def settings(self) -> dict[str, Any]:
        return {"seed": self.seed, "words": short_hash(*self.words), "fonts": [f and short_hash(f) for f in self.fonts]}

    def tasks(self) -> Iterator[Task]:
        return (
            variant_of(row, str(number)) for _, row in picture_rows(self.folder) for number in range(self.per_picture)
        )

    def work(self, job: Row, check: Check) -> Outcome:
        picture, random = limited(job.photo().seen()), random_for(job.id, self.seed)
        old, new = map(str, random.choice(sorted(set(self.words)), 2, replace=False))
        style = _Style.drawn(picture, (old, new), self.fonts[random.randint(len(self.fonts))], random)
        if random.rand() < _REMOVED and style.plate is None:
            target, texts = picture, (f'Remove the text "{old}".', f"删除文字“{old}”。")
        else:
            target = style.on(picture, new)
            texts = f'Replace the text "{old}" with "{new}".', f"把文字“{old}”改成“{new}”。"
        return outcome_of(job, [Made(style.on(picture, old), target, "text_change", *texts)])


@dataclass(frozen=True)
class _Style:
    font: Any
    box: tuple[int, int, int, int]
    """A box that is large enough for either word."""
    ink: tuple[int, ...]
    plate: tuple[int, ...] | None

    @classmethod
    def drawn(
        cls, picture: Image.Image, words: tuple[str, str], font: bytes | None, random: np.random.RandomState
    ) -> "_Style":
        length = max(_font(font, 100).getlength(word) for word in words) / 100
        size = max(4, min(random.uniform(0.07, 0.18) * picture.height, 0.8 * picture.width / (length + 0.6)))
        width, height = round(size * (length + 0.6)), round(size * 1.5)
        left, top = (int(random.rand() * max(0, room)) for room in (picture.width - width, picture.height - height))
        box = left, top, left + width, top + height
        dark, light = (tuple(map(int, random.randint(low, low + 70, 3))) for low in (0, 186))
        if random.rand() < 0.5:
            return cls(_font(font, size), box, *((dark, light) if random.rand() < 0.5 else (light, dark)))
        is_bright = ImageStat.Stat(picture.crop(box).convert("L")).mean[0] > 128
        return cls(_font(font, size), box, dark if is_bright else light, None)

    def on(self, picture: Image.Image, word: str) -> Image.Image:
        draw, (left, top, right, bottom) = ImageDraw.Draw(picture := picture.copy()), self.box
        if self.plate:
            draw.rounded_rectangle(self.box, (bottom - top) // 6, self.plate)
        draw.text(((left + right) / 2, (top + bottom) / 2), word, self.ink, self.font, anchor="mm")
        return picture
