"""Put users' and models' text into a prompt, where it stays text."""

import re
from collections.abc import Iterable, Mapping

_BREAK = "\u200b"  # has no width
_CONTROL = re.compile(
    r"<(?=[|\uff5c])"  # Qwen, Llama and GPT; DeepSeek's bar is the wide one
    r"|<(?=(?:start|end)_of_\w+>|/?(?:s|bos|eos|image|img|img_context|image_soft_token)>)"  # Gemma, LLaVA, InternVL
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|IMG|IMG_BREAK|IMG_END)])",  # Mistral
    re.IGNORECASE,
)


def fill(template: str, slots: Mapping[str, str]) -> str:
    """`slots` are spelled as in the template. One pass, so a text that spells a slot is left as it is."""
    if not slots:
        return template
    return re.sub("|".join(map(re.escape, slots)), lambda slot: defused(slots[slot[0]]), template)


def defused(text: str) -> str:
    """Servers honour their model's control tokens in any message, and do not say what they are."""
    return _CONTROL.sub(lambda opening: opening[0] + _BREAK, text)


def without_tokens(text: str, tokens: Iterable[str]) -> str:
    for token in tokens:
        if len(token) > 1 and token.strip() and token in text:
            text = text.replace(token, token[0] + _BREAK + token[1:])
    return text
