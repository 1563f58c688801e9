"""A judge that is reached through an OpenAI-compatible API."""

import json
import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import unquote_plus, urlsplit

import requests
from requests.adapters import HTTPAdapter

from ...common.errors import Step1XError
from ...common.notices import Notice, Words, note, sentences
from ...hub.stream import waiting_for
from .cache import digest
from .chat_api import asked_wait, first_words_of, refused_setting, refuses_seed, reply_of, request_body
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
_NOT_FOR_ASK = Notice("endpoint.not_for_ask")
_REMEDIES = {
    "logprobs": _NOT_FOR_ASK,
    "temperature": sentences(_NOT_FOR_ASK, Notice("endpoint.use_gpt_for_scoring")),
    "reasoning_effort": Notice("endpoint.always_thinks"),
}
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


class _Connections(HTTPAdapter):
    """Trusts the system's certificates as well as those of requests. A company or an antivirus adds its own there.

    It is used without a session, which would keep cookies, read redirects, and send a password from .netrc.
    """

    def init_poolmanager(self, *given: Any, **named: Any) -> None:
        super().init_poolmanager(*given, **named, ssl_context=ssl.create_default_context())

    def proxy_manager_for(self, proxy: str, **named: Any) -> Any:
        return super().proxy_manager_for(proxy, **named, ssl_context=self.poolmanager.connection_pool_kw["ssl_context"])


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
        self.notes: list[Notice] = []  # what the server turned out not to support
        self._connections = _Connections(pool_maxsize=settings.concurrency)
        self.meter = Meter(settings.input_price, settings.output_price)

    def __repr__(self) -> str:  # ComfyUI writes a failed node's inputs into its history
        return f"<judge {self.identity.name}>"

    def ask(self, question: Question, check: Check = never_cancel) -> str:
        return self._complete(request_body(question), reply_of, check)

    def first_words(self, question: Question, check: Check = never_cancel) -> list[tuple[str, float]]:
        body = request_body(question) | {"logprobs": True, "top_logprobs": 20}
        if words := self._complete(body, first_words_of, check):
            return words
        raise self._error(Notice("endpoint.no_probabilities"))

    def _error(self, trouble: Notice, remedy: Words = "") -> Step1XError:
        return Step1XError(sentences(Notice("endpoint.failed", judge=self.identity.name, trouble=trouble), remedy))

    def _complete(self, body: dict[str, Any], read: Callable[[dict[str, Any]], Answer], check: Check) -> Answer:
        text = self._send(body, check)
        try:
            completion = json.loads(text)
            self.meter.count(completion.get("usage"))
            return read(completion["choices"][0])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._error(Notice("endpoint.no_completion", reply=_excerpt(text))) from None

    def _send(self, body: dict[str, Any], check: Check) -> str:
        while not self._slots.acquire(timeout=POLL_SECONDS):
            check()
        try:
            return self._with_retries(body, check)
        finally:
            self._slots.release()

    def _with_retries(self, body: dict[str, Any], check: Check) -> str:
        """urllib3's Retry would go on after a Cancel, and does not read the body, which says if and when to retry."""
        failures, retry_at = 0, 0.0
        while True:
            check()
            if time.monotonic() < max(retry_at, self._not_before):
                time.sleep(POLL_SECONDS)
                continue
            wait, sent = None, self._as_taken(body)
            try:
                status, headers, text = self._post(sent, check)
            except requests.Timeout:
                trouble = Notice("endpoint.timed_out", seconds=self._settings.timeout)
            except (OSError, ValueError) as error:  # its message may contain the URL, so only its type is shown
                trouble = Notice("endpoint.unreachable", error=type(error).__name__)
            else:
                if status == 200:
                    return text
                if self._adapts(sent, status, text):
                    continue
                trouble = Notice("endpoint.answered", status=status, reply=_excerpt(text))
                self._raise_unless_passing(status, text, trouble)
                wait = asked_wait(headers, text)
            failures += 1
            if wait is not None and wait > MAX_WAIT:
                raise self._error(trouble, Notice("endpoint.long_wait", minutes=wait / 60))
            if failures > self._settings.retries:
                tries = Notice("endpoint.tries", count=failures) if failures > 1 else Notice("endpoint.one_try")
                raise self._error(Notice("endpoint.gave_up", trouble=trouble, tries=tries), Notice("endpoint.check_it"))
            if wait is None:
                retry_at = time.monotonic() + min(30, 2 ** (failures - 2)) * random.uniform(0.75, 1)
            else:
                self._not_before = max(self._not_before, time.monotonic() + wait)

    def _as_taken(self, body: dict[str, Any]) -> dict[str, Any]:
        """The request as this server is known to take it."""
        settings, left_out = self._settings, ["max_tokens"] if self._takes_seed else ["max_tokens", "seed"]
        sent = {name: value for name, value in body.items() if name not in left_out}
        sent |= {"model": settings.model, self._limit_name: settings.max_tokens or body["max_tokens"]}
        return sent | ({} if settings.thinking else {"reasoning_effort": "none"})

    def _adapts(self, sent: dict[str, Any], status: int, text: str) -> bool:
        """Whether the server refused something that requests can do without from now on."""
        if status == 400 and "max_tokens" in sent and "max_completion_tokens" in text and "supported" in text:
            self._limit_name = "max_completion_tokens"  # OpenAI's reasoning models take only this
            return True
        if status in (400, 422) and "seed" in sent and refuses_seed(text):
            if self._takes_seed:
                self._takes_seed, self.notes = False, [Notice("endpoint.takes_no_seed", judge=self.identity.name)]
                note(*self.notes)
            return True
        return False

    def _raise_unless_passing(self, status: int, text: str, answered: Notice) -> None:
        if status in (400, 403, 422) and _ABOUT_CONTENT.search(text):
            raise NoAnswerError(Notice("replies.request_refused", status=status), text[:2000])
        if status in (400, 403, 422) and (setting := refused_setting(text)):
            remedy = _REMEDIES.get(setting, Notice("endpoint.use_gpt"))
            raise self._error(Notice("endpoint.refused_setting", setting=setting, answered=answered), remedy)
        if status in (401, 403):
            what = Notice("endpoint.the_key") if self._key else Notice("endpoint.no_key")
            raise self._error(Notice("endpoint.refused", what=what, status=status))
        if "insufficient_quota" in text:
            raise self._error(answered, Notice("endpoint.add_credit"))
        if 300 <= status < 400:
            raise self._error(Notice("endpoint.redirects", status=status))
        if status < 500 and status not in _PASSING:
            raise self._error(answered, Notice("endpoint.check_model"))

    def _post(self, sent: dict[str, Any], check: Check) -> tuple[int, Mapping[str, str], str]:
        url, timeout = self._settings.url, self._settings.timeout
        headers = requests.utils.default_headers()
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        proxies = {} if urlsplit(url).hostname in _LOOPBACK else requests.utils.get_environ_proxies(url)
        request, deadline = requests.Request("POST", url, headers, json=sent).prepare(), time.monotonic() + timeout

        def exchange() -> tuple[int, Mapping[str, str], str]:
            with self._connections.send(request, stream=True, timeout=timeout, proxies=proxies) as response:
                data = b""
                for chunk in response.iter_content(2**16):
                    if len(data := data + chunk) > _MAX_BYTES:
                        raise self._error(Notice("endpoint.too_large", megabytes=_MAX_BYTES // 2**20))
                return response.status_code, response.headers, self._redacted(data.decode(errors="replace"))

        def tick() -> None:
            check()
            if time.monotonic() > deadline:  # requests limits only each pause, and some servers send blanks meanwhile
                raise requests.Timeout

        return waiting_for(exchange, tick)

    def _redacted(self, text: str) -> str:
        """Hide secrets, since servers quote the request in errors. A short key, such as Ollama's, is a placeholder."""
        query = urlsplit(self._settings.url).query
        secrets = [self._key, json.dumps(self._key)[1:-1], self._key.replace("/", "\\/"), query]
        secrets += [spell(pair.partition("=")[2]) for pair in query.split("&") for spell in (str, unquote_plus)]
        for secret in secrets:
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        return text


def _excerpt(text: str) -> str:
    try:
        reply = json.loads(text)
        error = (reply[0] if isinstance(reply, list) else reply)["error"]  # Gemini sends a list
        text = str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass  # not in OpenAI's form, so it is shown as it came
    return repr(" ".join(text.split())[:300])
