"""Every download goes through huggingface_hub's own session, so that all trust the same certificates and proxies.

That session is from requests before huggingface_hub 1.0, and from httpx or its successor after. Users have all of them.
"""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

import huggingface_hub
import requests
from huggingface_hub.errors import OfflineModeIsEnabled

from ..common.errors import first_line
from ..common.notices import Notice, Words, sentences
from .outages import NoHubError, OutageError, rate_limit_reset, retry_after

_CHUNK = 2**18
_TIMEOUT = 30
# The libraries share no exception classes, and only the one that huggingface_hub uses need be installed.
_LOST_CONNECTION = {"ConnectionError", "Timeout", "ChunkedEncodingError"}
_LOST_CONNECTION |= {"NetworkError", "TimeoutException", "RemoteProtocolError", "ProxyError"}


@contextmanager
def opened(url: str, headers: Mapping[str, str]) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Yields the status and the body of a successful GET."""
    session = huggingface_hub.get_session()
    if isinstance(session, requests.Session):
        with session.get(url, headers=headers, timeout=_TIMEOUT, stream=True) as response:
            response.raise_for_status()
            yield response.status_code, response.iter_content(_CHUNK)
    else:
        with session.stream("GET", url, headers=headers, timeout=_TIMEOUT, follow_redirects=True) as reply:
            reply.raise_for_status()
            yield reply.status_code, reply.iter_bytes(_CHUNK)


@contextmanager
def explaining(url: str, failed: Words = "", remedy: Words = "", has_connected: bool = False) -> Iterator[None]:
    """Turns the library's errors into a NoHubError, which is an OutageError if waiting may help.

    A wrong certificate is there to stay, unless the download `has_connected`: then a router that has lost its line is
    probably answering in the server's place.
    """
    try:
        yield
    except Exception as error:
        host, response = urlsplit(url).hostname, getattr(error, "response", None)
        status = None if response is None else response.status_code
        asked, passes = 0.0, False
        if isinstance(error, OfflineModeIsEnabled):
            reason, remedy = Notice("downloads.offline"), Notice("downloads.go_online")
        elif response is not None and status:
            reason = Notice("downloads.http_status", host=host, status=status)
            passes = status in (408, 429) or status >= 500
            asked = max(retry_after(response.headers) or 0, rate_limit_reset(response.headers))
            remedy = Notice("downloads.log_in") if status in (401, 403) else remedy
        elif any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error)):
            reason, remedy = Notice("downloads.untrusted", host=host), Notice("downloads.trust_it")
            passes = has_connected
        elif _LOST_CONNECTION & {kind.__name__ for kind in type(error).__mro__}:
            reason, passes = Notice("downloads.no_connection", host=host), True
        else:
            reason = Notice("downloads.other_error", error=first_line(error).rstrip("."))
        message = sentences(failed, reason, remedy)
        raise (OutageError(message, reason, asked) if passes else NoHubError(message, reason)) from None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
