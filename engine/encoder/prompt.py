"""Turn an instruction into token ids, in the layout that a release was trained on."""

from dataclasses import dataclass
from itertools import groupby

from ..common.errors import Step1XError, TooLongError
from ..common.notices import Notice, Words
from ..common.text_files import INSTRUCTION, check_text
from ..releases import Release
from .quotes import Piece, split_pairs, split_toggles
from .tokenizer import tokenize

END_OF_TEXT, TURN_START, TURN_END = 151643, 151644, 151645
VISION_START, VISION_END, IMAGE = 151652, 151653, 151655
MAX_PREAMBLE_TOKENS = 2048

_LABEL = "Picture 1: "
_TAIL: tuple[int | str, ...] = (TURN_END, "\n", TURN_START, "assistant\n")
_SPELLING = {TURN_START: "<|im_start|>", TURN_END: "<|im_end|>"}
_CURLY_OPEN, _CURLY_CLOSE = 2073, 854

Part = int | str | Piece
"""A control token's id, a string that is tokenized with the strings next to it, or a `Piece` tokenized on its own."""


@dataclass(frozen=True)
class Prompt:
    ids: tuple[int, ...]
    quoted: tuple[bool, ...]
    dropped: int
    """How many tokens at the start (the chat template and the preamble) are cut from the output before the DiT."""
    grid: tuple[int, int]
    """The number of rows and columns of vision tokens for the image."""
    spelled_to_end: bool = False
    """Whether an unclosed quote caused the rest of the prompt to be tokenized one character at a time."""

    @property
    def rows(self) -> int:
        """The number of tokens that the DiT receives."""
        return len(self.ids) - self.dropped

    @property
    def picture(self) -> slice:
        """Where the image's vision tokens are in `ids`."""
        start = self.ids.index(IMAGE)
        return slice(start, start + self.grid[0] * self.grid[1])


def build_prompt(
    release: Release,
    preamble: str,
    instruction: str,
    grid: tuple[int, int],
    apostrophe_as_letter: bool = True,
    what: Words = INSTRUCTION,
) -> Prompt:
    """Tokenize an instruction, and check that it fits. `what` is the name that error messages use for the text."""
    check_text(preamble, Notice("encoder.preamble"), may_be_empty=True)
    check_text(instruction, what, may_be_empty=True)
    head: list[Part] = [TURN_START, "system\nYou are a helpful assistant.", TURN_END, "\n", TURN_START, "user\n"]
    head.append(preamble)
    picture: list[Part] = [_LABEL, VISION_START, *[IMAGE] * (grid[0] * grid[1]), VISION_END]
    words, unclosed = _split(release, instruction, apostrophe_as_letter)
    tail = _spell(_TAIL) if unclosed else _TAIL
    body = [*picture, *words] if release.picture_first else [" ", *words, *picture]
    tokens = _tokenize([*head, *body, *tail], wrap=release.quote_rule == "toggle")
    # The DiT does receive the preamble's last token, which is its closing colon.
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
    # The first and last pieces must be tokenized together with the template's text, so unquoted pieces become strings.
    # An empty `Piece` between two strings keeps them from being joined.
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
    # The publisher's code tokenizes each character between curly quotes, and then removes the quotes. If a quote merges
    # with the character into one token, it keeps both quotes.
    ids = tokenize(f"“{character}”")
    return ids[1:-1] if (ids[0], ids[-1]) == (_CURLY_OPEN, _CURLY_CLOSE) else ids


def _check_length(prompt: Prompt, release: Release, what: Words) -> None:
    if prompt.dropped > MAX_PREAMBLE_TOKENS:
        raise Step1XError(Notice("encoder.preamble_too_long", count=prompt.dropped, limit=MAX_PREAMBLE_TOKENS))
    excess = prompt.rows - release.text_rows
    if excess <= 0:
        return
    remedy = Notice("encoder.close_the_quote") if prompt.spelled_to_end else Notice("encoder.shorten")
    raise TooLongError(
        Notice(
            "encoder.too_long",
            what=what,
            excess=Notice("encoder.tokens", count=excess) if excess > 1 else Notice("encoder.one_token"),
            count=prompt.rows,
            release=release.name,
            limit=release.text_rows,
            remedy=remedy,
        )
    )
