"""Requests and responses of OpenAI's Chat Completions API, which vLLM, Ollama and LM Studio also implement."""

import base64
import io
import math
import re
from collections.abc import Mapping
from typing import Any

from PIL import Image

from ...common.notices import Notice
from ...hub.outages import retry_after
from .judge import REFUSED, NoAnswerError, Question

_IS_REFUSED = re.compile(r"unsupported|unrecognized|unknown|not (support|allowed|enabled)|invalid.value", re.I)


def request_body(question: Question) -> dict[str, Any]:
    def content(part: str | Image.Image) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        part.save(buffer := io.BytesIO(), question.picture_format)  # a JPEG at Pillow's default, as in GEdit-Bench
        data = base64.b64encode(buffer.getvalue()).decode()
        return {
            "type": "image_url",
            "image_url": {"url": f"data:image/{question.picture_format.lower()};base64,{data}"},
        }

    messages: list[dict[str, Any]] = [{"role": "system", "content": question.system}] if question.system else []
    messages.append({"role": "user", "content": [content(part) for part in question.parts]})
    sampling = question.sampling
    body = {"messages": messages, "max_tokens": sampling.max_tokens}
    if sampling.temperature is not None:
        body |= {name: getattr(sampling, name) for name in ("temperature", "top_p", "top_k", "seed")}
    return {name: value for name, value in body.items() if value is not None}


def reply_of(choice: dict[str, Any]) -> str:
    if str(choice.get("finish_reason")).startswith("content_filter") and not (choice.get("message") or {}).get(
        "content"
    ):
        raise NoAnswerError(Notice("replies.filtered"))
    message = choice["message"]
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str):
        raise TypeError("content is not text")
    if message.get("refusal") and not content:
        raise NoAnswerError(REFUSED, str(message["refusal"]))
    if not content.strip():
        _refuse_only_thinking(message)
    if choice.get("finish_reason") == "length" and not content:
        raise NoAnswerError(Notice("replies.out_of_tokens"))
    return content


def first_words_of(choice: dict[str, Any]) -> list[tuple[str, float]] | None:
    if not (message := choice.get("message") or {}).get("content"):
        _refuse_only_thinking(message)
    tokens = (choice.get("logprobs") or {}).get("content")
    if not tokens or not tokens[0].get("top_logprobs"):
        return None
    return [(str(entry["token"]), math.exp(min(0, entry["logprob"]))) for entry in tokens[0]["top_logprobs"]]


def _refuse_only_thinking(message: dict[str, Any]) -> None:
    """Ollama and vLLM call the model's thinking `reasoning`. LM Studio and llama.cpp call it `reasoning_content`."""
    if thought := message.get("reasoning") or message.get("reasoning_content"):
        raise NoAnswerError(
            Notice("replies.only_thinking"),
            str(thought),
        )


def refused_setting(text: str) -> str | None:
    """The part of a request that an error reply says the model does not take, as OpenAI's reasoning models do."""
    named = re.search(r"temperature|logprobs|top_p|top_k|reasoning_effort|reasoning\.effort", text)
    return named[0].replace(".", "_") if named and _IS_REFUSED.search(text) else None


def refuses_seed(text: str) -> bool:
    """Gemini does. A score does not depend on having a seed, so the request can be sent again without one."""
    return bool(re.search(r"\bseed\b", text) and _IS_REFUSED.search(text))


def asked_wait(headers: Mapping[str, str], body: str = "") -> float | None:
    """The seconds to wait, from Retry-After (a number or a date), OpenAI's retry-after-ms or Gemini's retryDelay."""
    if delay := re.search(r'"retryDelay"\s*:\s*"(\d{1,9}(\.\d+)?)s"', body):
        return float(delay[1])
    if milliseconds := re.fullmatch(r"\d{1,12}(\.\d+)?", headers.get("retry-after-ms", "")):
        return float(milliseconds[0]) / 1000
    return retry_after(headers)
