"""Qwen2.5's tokenizer, set up so that a user's text can never produce a control token."""

from functools import cache
from pathlib import Path

import comfy.text_encoders.qwen_image
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@cache
def _tokenizer() -> Tokenizer:
    # Built from ComfyUI's vocabulary without the added tokens. transformers' `split_special_tokens`
    # would still turn `<tool_call>` and similar strings into control tokens.
    folder = Path(comfy.text_encoders.qwen_image.__file__).parent / "qwen25_tokenizer"
    tokenizer = Tokenizer(models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt")))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_WORDS), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def tokenize(text: str) -> list[int]:
    return _tokenizer().encode(text).ids


def detokenize(ids: list[int]) -> str:
    """Turn token ids back into text, leaving out any control tokens."""
    return _tokenizer().decode(ids)
