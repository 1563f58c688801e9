"""An instruction laid out as the token ids that a release's encoder was trained on."""

from dataclasses import dataclass
from itertools import groupby

from ..errors import Step1XError, TooLongError
from ..text_files import check_text
from .quotes import Piece, split_pairs, split_toggles
from .releases import Release
from .tokenizer import tokenize

END_OF_TEXT, TURN_START, TURN_END = 151643, 151644, 151645
VISION_START, VISION_END, IMAGE = 151652, 151653, 151655
MAX_PREAMBLE_TOKENS = 2048

_LABEL = "Picture 1: "
_TAIL: tuple[int | str, ...] = (TURN_END, "\n", TURN_START, "assistant\n")
_SPELLING = {TURN_START: "<|im_start|>", TURN_END: "<|im_end|>"}
_CURLY_OPEN, _CURLY_CLOSE = 2073, 854

Part = int | str | Piece
"""A control token, text that joins neighbouring text, or text that stands alone."""


@dataclass(frozen=True)
class Prompt:
    ids: tuple[int, ...]
    quoted: tuple[bool, ...]
    dropped: int
    """How many leading rows of the encoder's output the DiT never sees."""
    grid: tuple[int, int]
    """Rows and columns of the picture's vision tokens."""
    spelled_to_end: bool = False
    """An unclosed quote made the rest of the prompt be spelled out."""

    @property
    def rows(self) -> int:
        return len(self.ids) - self.dropped

    @property
    def picture(self) -> slice:
        start = self.ids.index(IMAGE)
        return slice(start, start + self.grid[0] * self.grid[1])


def build_prompt(
    release: Release,
    preamble: str,
    instruction: str,
    grid: tuple[int, int],
    apostrophe_as_letter: bool = False,
    what: str = "instruction",
) -> Prompt:
    """`what` names the text in errors."""
    check_text(preamble, "preamble", may_be_empty=True)
    check_text(instruction, what, may_be_empty=True)
    head: list[Part] = [TURN_START, "system\nYou are a helpful assistant.", TURN_END, "\n", TURN_START, "user\n"]
    head.append(preamble)
    picture: list[Part] = [_LABEL, VISION_START, *[IMAGE] * (grid[0] * grid[1]), VISION_END]
    words, unclosed = _split(release, instruction, apostrophe_as_letter)
    tail = _spell(_TAIL) if unclosed else _TAIL
    body = [*picture, *words] if release.picture_first else [" ", *words, *picture]
    tokens = _tokenize([*head, *body, *tail], wrap=release.quote_rule == "toggle")
    # The preamble's last token, its colon, is kept.
    dropped = len(_tokenize(head, wrap=False)) - 1
    prompt = Prompt(tuple(t for t, _ in tokens), tuple(q for _, q in tokens), dropped, grid, unclosed)
    _check_length(prompt, release, what)
    return prompt


def _split(release: Release, text: str, apostrophe_as_letter: bool) -> tuple[list[Part], bool]:
    pieces, unclosed = [Piece(text)], False
    if release.quote_rule == "toggle":
        pieces, unclosed = split_toggles(text, apostrophe_as_letter)
    elif release.quote_rule == "pairs":
        pieces = split_pairs(text)
    # The first and last pieces join the template's text, so an empty piece marks each inner break.
    parts: list[Part] = []
    for piece in pieces:
        parts += [piece] if piece.quoted else [piece.text, Piece("")]
    return parts[:-1], unclosed


def _spell(parts: tuple[int | str, ...]) -> tuple[Part, ...]:
    text = "".join(_SPELLING[part] if isinstance(part, int) else part for part in parts)
    return tuple(Piece(character, quoted=True) for character in text)


def _tokenize(parts: list[Part], wrap: bool) -> list[tuple[int, bool]]:
    tokens: list[tuple[int, bool]] = []
    for is_text, run in groupby(parts, key=lambda part: isinstance(part, str)):
        for part in [Piece("".join(map(str, run)))] if is_text else run:
            if isinstance(part, int):
                tokens.append((part, False))
            elif isinstance(part, Piece):
                ids = _wrapped(part.text) if wrap and part.quoted else tokenize(part.text)
                tokens += [(token, part.quoted) for token in ids]
    return tokens


def _wrapped(character: str) -> list[int]:
    # Where a curly quote merges with the character, the publisher's code leaves both quotes in.
    ids = tokenize(f"“{character}”")
    return ids[1:-1] if (ids[0], ids[-1]) == (_CURLY_OPEN, _CURLY_CLOSE) else ids


def _check_length(prompt: Prompt, release: Release, what: str) -> None:
    if prompt.dropped > MAX_PREAMBLE_TOKENS:
        raise Step1XError(
            f"The preamble takes {prompt.dropped:,} tokens; the limit is {MAX_PREAMBLE_TOKENS:,}. Shorten it."
        )
    excess = prompt.rows - release.text_rows
    if excess <= 0:
        return
    remedy = "Shorten it."
    if prompt.spelled_to_end:
        remedy = (
            "An apostrophe or unclosed quote makes every later character a token of its own: "
            "close the quote, turn on apostrophe_as_letter, or shorten it."
        )
    raise TooLongError(
        f"The {what} is {excess} token{'s' * (excess > 1)} too long: with the picture it takes {prompt.rows}, "
        f"and {release.name} reads {release.text_rows}. {remedy}"
    )
