"""The interface that every judge implements, and the protocols for asking it about images."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from PIL import Image

from ...common.errors import Step1XError
from ...common.notices import Notice, Words

Check = Callable[[], None]
"""A callback that is called often during slow work. It raises an exception to cancel the work."""
PictureFormat = Literal["JPEG", "PNG"]


def never_cancel() -> None:
    pass


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float | None = None
    """0 is greedy. None leaves all sampling to an endpoint, which is then sent no seed either."""
    top_p: float | None = None
    top_k: int | None = None
    seed: int = 42


@dataclass(frozen=True)
class Question:
    parts: tuple[str | Image.Image, ...]
    sampling: Sampling
    system: str = ""
    picture_format: PictureFormat = "PNG"

    @property
    def pictures(self) -> list[Image.Image]:
        return [part for part in self.parts if isinstance(part, Image.Image)]


@dataclass(frozen=True)
class Manner:
    """How a published scoring protocol asks its questions: sampling, image format, and order of text and images."""

    name: str
    sampling: Sampling
    text_first: bool = False
    picture_format: PictureFormat = "PNG"
    numbers_pictures: bool = False
    is_editscore: bool = False

    def question(self, text: str, pictures: list[Image.Image], sampling: Sampling) -> Question:
        shown: list[str | Image.Image] = []
        for number, picture in enumerate(pictures, 1):
            shown += [f"<img{number}>: ", picture] if self.numbers_pictures else [picture]
        return Question((text, *shown) if self.text_first else (*shown, text), sampling, "", self.picture_format)


_EDITSCORE = Sampling(512, temperature=0.7, top_p=0.9, top_k=20)
PROTOCOLS = {
    manner.name: manner
    for manner in (
        Manner("gpt", Sampling(1400), text_first=True, picture_format="JPEG"),
        Manner("qwen", Sampling(512, temperature=0)),
        Manner("editscore", _EDITSCORE, numbers_pictures=True, is_editscore=True),
        Manner("editscore-qwen3", _EDITSCORE, is_editscore=True),
    )
}


@dataclass(frozen=True)
class Identity:
    """Describes a judge in saved results, so it must contain no URL and no API key."""

    name: str
    model: str
    manner: Manner
    fingerprint: str
    """A digest that changes whenever the judge's answers might."""
    weights: str = ""
    """A hash that distinguishes local judges with the same name. It is the same on every machine."""

    def as_json(self) -> dict[str, str]:
        about = {"name": self.name, "model": self.model, "protocol": self.manner.name}
        return about | ({"weights": self.weights} if self.weights else {})


class Judge(Protocol):
    identity: Identity
    concurrency: int

    def ask(self, question: Question, check: Check = never_cancel) -> str: ...

    def first_words(self, question: Question, check: Check = never_cancel) -> list[tuple[str, float]]:
        """The likeliest first tokens of the answer, with their probabilities."""
        ...


REFUSED = Notice("replies.refused")


class NoAnswerError(Step1XError):
    """One question got no usable answer, but others may. A judge that cannot work at all raises Step1XError."""

    def __init__(self, cause: Words, reply: str = "") -> None:
        super().__init__(cause)
        self.cause, self.reply = cause, reply
