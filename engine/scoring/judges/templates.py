"""Insert a user's or a model's text into a prompt, so that it cannot act as a control token or a placeholder."""

import re
from collections.abc import Iterable, Mapping

_BREAK = "\u200b"  # zero-width space
_CONTROL = re.compile(
    r"<(?=[|\uff5c])"  # Qwen, Llama and GPT; DeepSeek's bar is the wide one
    r"|<(?=(?:start|end)_of_\w+>|/?(?:s|bos|eos|image|img|img_context|image_soft_token)>)"  # Gemma, LLaVA, InternVL
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|IMG|IMG_BREAK|IMG_END)])",  # Mistral
    re.IGNORECASE,
)


def fill(template: str, slots: Mapping[str, str]) -> str:
    """`slots` maps each placeholder, with its brackets, to its text. Placeholders in that text are not replaced."""
    if not slots:
        return template
    return re.sub("|".join(map(re.escape, slots)), lambda slot: defused(slots[slot[0]]), template)


def defused(text: str) -> str:
    """Break up the common control tokens. Servers obey them in any message, and do not say which ones they use."""
    return _CONTROL.sub(lambda opening: opening[0] + _BREAK, text)


def without_tokens(text: str, tokens: Iterable[str]) -> str:
    for token in tokens:
        if len(token) > 1 and token.strip() and token in text:
            text = text.replace(token, token[0] + _BREAK + token[1:])
    return text
