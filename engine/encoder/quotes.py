"""The publisher's two rules for splitting quoted text into characters, so that the model can draw each letter."""

import re
from typing import NamedTuple


class Piece(NamedTuple):
    """Text that is tokenized on its own."""

    text: str
    quoted: bool = False


_PAIR = re.compile(r'"[^"]*"|“[^”]*”|["“].*', re.DOTALL)
_CLOSERS = {'"': '"', "“": "”"}
# Chinese has no spaces, so its characters do not count as letters, and a mark between two of them is a real quote.
_LETTER = r"[^\W_\u2e80-\U0010ffff]"
_MARKS = "\"“”'"
# A quote opens neither in a word (dog's, dogs'), nor after a number (27"), nor for a decade ('90s).
_CLOSED_QUOTE = re.compile(
    rf"""(?:(?<!\d)"|[“”])[^"“”]*["“”]|(?<!{_LETTER})'(?!\d\ds)(?:[^']|(?<={_LETTER})'(?={_LETTER}))*'(?!{_LETTER})"""
)


def split_pairs(text: str) -> list[Piece]:
    """Apply v1.2's rule: each character between a pair of straight or curly double quotes is a separate piece.

    An unclosed quote is treated as plain text.
    """
    pieces, start = [], 0
    for match in _PAIR.finditer(text):
        span = match.group()
        if len(span) > 1 and span[-1] == _CLOSERS[span[0]]:
            pieces.append(Piece(text[start : match.start() + 1]))
            pieces += [Piece(character, quoted=True) for character in span[1:-1]]
            start = match.end() - 1
    return [*pieces, Piece(text[start:])]


def depends_on_apostrophes(text: str) -> bool:
    return split_toggles(text, apostrophe_as_letter=True) != split_toggles(text, apostrophe_as_letter=False)


def split_toggles(text: str, apostrophe_as_letter: bool) -> tuple[list[Piece], bool]:
    """Apply the rule of v1.0 and v1.1: every quotation mark or apostrophe opens or closes a quote.

    With `apostrophe_as_letter`, only the two ends of a closed quote count, as in v1.2.
    Returns the pieces, and whether the text ends inside an unclosed quote.
    """
    ends = {end for quote in _CLOSED_QUOTE.finditer(text) for end in (quote.start(), quote.end() - 1)}
    pieces, plain, inside = [], "", False
    for index, character in enumerate(text):
        if index in ends if apostrophe_as_letter else character in _MARKS:
            plain += '"'
            if not inside:
                pieces.append(Piece(plain))
                plain = ""
            inside = not inside
        elif inside:
            pieces.append(Piece(character, quoted=True))
        else:
            plain += character
    return [*pieces, Piece(plain)], inside
