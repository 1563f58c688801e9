"""The publisher's two rules for splitting quoted text into characters, so that the model can draw each letter."""

import re
from typing import NamedTuple


class Piece(NamedTuple):
    """Text that is tokenized on its own."""

    text: str
    quoted: bool = False


_PAIR = re.compile(r'"[^"]*"|“[^”]*”|["“].*', re.DOTALL)
_CLOSERS = {'"': '"', "“": "”"}
_FIRST_CJK = 0x2E80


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


def split_toggles(text: str, apostrophe_as_letter: bool) -> tuple[list[Piece], bool]:
    """Apply the rule of v1.0 and v1.1: every quotation mark or apostrophe opens or closes a quote.

    Returns the pieces, and whether the text ends inside an unclosed quote.
    """
    pieces, plain, inside = [], "", False
    for index, character in enumerate(text):
        is_mark = character in "\"“”'"
        if character == "'" and apostrophe_as_letter:
            is_mark = not _belongs_to_word(text, index, inside)
        if is_mark:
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


def _belongs_to_word(text: str, index: int, inside: bool) -> bool:
    # A quote never opens straight after a letter. So outside a quote, the apostrophe in "dogs' bowls" is also part of
    # its word.
    return _is_letter(text[index - 1 : index]) and (not inside or _is_letter(text[index + 1 : index + 2]))


def _is_letter(character: str) -> bool:
    # Chinese has no spaces, so a mark between two of its characters is a real quote.
    return character.isalnum() and ord(character) < _FIRST_CJK
