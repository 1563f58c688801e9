"""The publisher's two rules for spelling quoted text out, so that the model can draw it letter by letter."""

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
    """v1.2: characters between a straight or a curly pair stand alone. An unclosed quote is plain text."""
    pieces, start = [], 0
    for match in _PAIR.finditer(text):
        span = match.group()
        if len(span) > 1 and span[-1] == _CLOSERS[span[0]]:
            pieces.append(Piece(text[start : match.start() + 1]))
            pieces += [Piece(character, quoted=True) for character in span[1:-1]]
            start = match.end() - 1
    return [*pieces, Piece(text[start:])]


def split_toggles(text: str, apostrophe_as_letter: bool) -> tuple[list[Piece], bool]:
    """v1.0 and v1.1: every quote mark and apostrophe opens or closes a quote.

    Also returns whether the text ends inside one.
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
    # No quote opens straight after a letter, so outside one "dogs' bowls" counts too.
    return _is_letter(text[index - 1 : index]) and (not inside or _is_letter(text[index + 1 : index + 2]))


def _is_letter(character: str) -> bool:
    # Chinese has no spaces, so a mark between two of its characters is a real quote.
    return character.isalnum() and ord(character) < _FIRST_CJK
