"""A judge that is reached through an OpenAI-compatible API."""

import asyncio
import json
import logging
import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote_plus, urlsplit

import aiohttp
import certifi
import requests.utils

from ...common.errors import Step1XError
from .cache import digest
from .chat_api import asked_wait, first_words_of, refused_setting, refuses_seed, reply_of, request_body
from .http_client import HttpClient
from .judge import PROTOCOLS, Check, Identity, NoAnswerError, Question, never_cancel
from .settings import EndpointSettings
from .usage import Meter
from .workers import POLL_SECONDS

Answer = TypeVar("Answer")
MAX_WAIT = 300
_MAX_BYTES = 4 * 2**20
_PASSING = {408, 409, 429}  # temporary errors, which are retried, as is every status from 500 up
_ABOUT_CONTENT = re.compile(
    r"content[_ ](filter|policy|management)|safety|moderation|invalid_prompt|inappropriate", re.I
)
_USE_GPT = "Set its protocol to gpt, which sends no sampling settings."
_NOT_FOR_ASK = (
    "Step1X Ask needs token probabilities, which reasoning models do not give: use a model such as gpt-4.1 there."
)
_REMEDIES = {
    "logprobs": _NOT_FOR_ASK,
    "temperature": f"{_NOT_FOR_ASK} For scoring, set its protocol to gpt, which sends no temperature.",
    "reasoning_effort": "Its thinking cannot be turned off, so remove `thinking: false` from its settings.",
}
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


class Endpoint:
    def __init__(self, settings: EndpointSettings) -> None:
        self._settings, self._key = settings, settings.read_key()
        fingerprint = digest(
            settings.url, settings.model, settings.max_tokens, *["no thinking"] * (not settings.thinking)
        )
        self.identity = Identity(settings.name, settings.model, PROTOCOLS[settings.protocol], fingerprint)
        self.concurrency, self.ask_after = settings.concurrency, settings.ask_after
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._not_before = 0.0  # a wait that is asked for delays every call, not only the one that received it
        self._limit_name, self._takes_seed = "max_tokens", True
        self.notes: list[str] = []
        self._client = HttpClient()
        self.meter = Meter(settings.input_price, settings.output_price)

    def __repr__(self) -> str:  # ComfyUI writes a failed node's inputs into its history
        return f"<judge {self.identity.name}>"

    def ask(self, question: Question, check: Check = never_cancel) -> str:
        return self._complete(request_body(question), reply_of, check)

    def first_words(self, question: Question, check: Check = never_cancel) -> list[tuple[str, float]]:
        body = request_body(question) | {"logprobs": True, "top_logprobs": 20}
        if words := self._complete(body, first_words_of, check):
            return words
        raise self._error("gives no token probabilities. Use a local judge, or a server that supports logprobs.")

    def _error(self, text: str) -> Step1XError:
        return Step1XError(f"The judge {self.identity.name!r} {text}")

    def _complete(self, body: dict[str, Any], read: Callable[[dict[str, Any]], Answer], check: Check) -> Answer:
        text = self._send(body, check)
        try:
            completion = json.loads(text)
            self.meter.count(completion.get("usage"))
            return read(completion["choices"][0])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._error(
                f"answered with something other than a chat completion: {_excerpt(text)}. Check that its url is "
                "the API's base URL, which usually ends in /v1."
            ) from None

    def _send(self, body: dict[str, Any], check: Check) -> str:
        while not self._slots.acquire(timeout=POLL_SECONDS):
            check()
        try:
            check()
            return self._client.run(self._with_retries(body), check)
        finally:
            self._slots.release()

    async def _with_retries(self, body: dict[str, Any]) -> str:
        failures = 0
        while True:
            while (pause := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            wait, limit_name = None, self._limit_name
            body = {name: value for name, value in body.items() if name != "seed" or self._takes_seed}
            try:
                status, headers, text = await self._post(body, limit_name)
            except asyncio.TimeoutError:
                trouble = f"gave no answer in {self._settings.timeout:g} seconds"
            except aiohttp.ClientError as error:  # its message may contain the URL, so only its type is shown
                trouble = f"cannot be reached ({type(error).__name__})"
            else:
                if status == 200:
                    return text
                if status == 400 and limit_name == "max_tokens" and _wants_other_limit(text):
                    self._limit_name = "max_completion_tokens"  # OpenAI's reasoning models take only this
                    continue
                if status in (400, 422) and "seed" in body and refuses_seed(text):
                    self._leave_out_seed()
                    continue
                self._raise_unless_passing(status, text)
                trouble, wait = f"answered HTTP {status}: {_excerpt(text)}", asked_wait(headers, text)
            failures += 1
            if wait is not None and wait > MAX_WAIT:
                raise self._error(f"{trouble}. It asks for a wait of {wait / 60:.0f} minutes: run again after that.")
            if failures > self._settings.retries:
                raise self._error(
                    f"{trouble}, in {failures} {'try' if failures == 1 else 'tries'}. "
                    "Check that it is running, and its url, timeout and concurrency in your judge settings."
                )
            if wait is None:
                await asyncio.sleep(min(30, 2 ** (failures - 2)) * random.uniform(0.75, 1))
            else:
                self._not_before = max(self._not_before, time.monotonic() + wait)

    def _leave_out_seed(self) -> None:
        if self._takes_seed:
            self.notes.append(f"The judge {self.identity.name} takes no seed, so its replies may not be repeatable.")
            logging.warning("Step1X-Edit: %s", self.notes[-1])
        self._takes_seed = False

    def _raise_unless_passing(self, status: int, text: str) -> None:
        said = f"answered HTTP {status}: {_excerpt(text)}."
        if status in (400, 403, 422) and _ABOUT_CONTENT.search(text):
            raise NoAnswerError(f"The endpoint refused this request (HTTP {status}).", text[:2000])
        if status in (400, 403, 422) and (setting := refused_setting(text)):
            raise self._error(f"does not take the setting {setting}. It {said} {_REMEDIES.get(setting, _USE_GPT)}")
        if status in (401, 403):
            raise self._error(
                f"refused {'the key' if self._key else 'a call without a key'} (HTTP {status}). Check it."
            )
        if "insufficient_quota" in text:
            raise self._error(f"{said} Add credit to the account.")
        if 300 <= status < 400:
            raise self._error(f"redirects (HTTP {status}), which is never followed. Give the final address as its url.")
        if status < 500 and status not in _PASSING:
            raise self._error(f"{said} Check its url, and that its model exists and accepts images.")

    async def _post(self, body: dict[str, Any], limit_name: str) -> tuple[int, Mapping[str, str], str]:
        settings, sent = self._settings, {name: value for name, value in body.items() if name != "max_tokens"}
        sent |= {"model": settings.model, limit_name: settings.max_tokens or body["max_tokens"]}
        sent |= {} if settings.thinking else {"reasoning_effort": "none"}
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        async with self._client.session.post(
            settings.url,
            json=sent,
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            allow_redirects=False,
            proxy=_proxy(settings.url),
            ssl=_tls(),
        ) as response:
            data = b""
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > _MAX_BYTES:
                    raise self._error(f"answered with over {_MAX_BYTES // 2**20} MB. Check its url.")
            return response.status, response.headers, self._redacted(data.decode(errors="replace"))

    def _redacted(self, text: str) -> str:
        """Hide secrets, since servers quote the request in errors. A short key, such as Ollama's, is a placeholder."""
        query = urlsplit(self._settings.url).query
        secrets = [self._key, json.dumps(self._key)[1:-1], self._key.replace("/", "\\/"), query]
        secrets += [spell(pair.partition("=")[2]) for pair in query.split("&") for spell in (str, unquote_plus)]
        for secret in secrets:
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        return text


def _wants_other_limit(text: str) -> bool:
    return "max_completion_tokens" in text and "supported" in text


def _excerpt(text: str) -> str:
    try:
        reply = json.loads(text)
        error = (reply[0] if isinstance(reply, list) else reply)["error"]  # Gemini sends a list
        text = str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass  # not in OpenAI's form, so it is shown as it came
    return repr(" ".join(text.split())[:300])


def _proxy(url: str) -> str | None:
    if urlsplit(url).hostname in _LOOPBACK:
        return None
    proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # some Python builds cannot find the system's certificates
    return context
