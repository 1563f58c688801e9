"""Put users' and models' text into a prompt, where it stays text."""

import re
from collections.abc import Iterable, Mapping

_BREAK = "\u200b"  # has no width


def fill(template: str, slots: Mapping[str, str]) -> str:
    """`slots` are spelled as in the template. One pass, so a text that spells a slot is left as it is."""
    if not slots:
        return template
    return re.sub("|".join(map(re.escape, slots)), lambda slot: defused(slots[slot[0]]), template)


def defused(text: str) -> str:
    """Most chat models spell their control tokens `<|like this|>`, and servers honour them in any message."""
    return text.replace("<|", f"<{_BREAK}|")


def without_tokens(text: str, tokens: Iterable[str]) -> str:
    for token in tokens:
        if len(token) > 1 and token.strip() and token in text:
            text = text.replace(token, token[0] + _BREAK + token[1:])
    return text
