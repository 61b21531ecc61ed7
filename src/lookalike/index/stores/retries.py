"""Calling a Qdrant server that may be restarting, busy or moving a shard."""

from collections.abc import Callable
from urllib.parse import urlsplit

import tenacity
from qdrant_client.common.client_exceptions import QdrantException, ResourceExhaustedResponse
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from lookalike.errors import UnavailableError

_PASSING = 408, 429, 500, 502, 503, 504
_backoff = tenacity.wait_exponential(0.1, max=10) + tenacity.wait_random(0, 0.1)


def persist[T](call: Callable[[], T], url: str, seconds: float) -> T:
    """Repeat a call that is safe to repeat, for as long as its failure may pass."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=_pause,
        stop=tenacity.stop_before_delay(seconds),
        reraise=True,
    )
    try:
        return retrying(call)
    except (ApiException, QdrantException) as error:
        raise UnavailableError(f"The Qdrant server at {url} {_describe(error, url)}") from error


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, UnexpectedResponse):
        return error.status_code in _PASSING
    return isinstance(error, ApiException | QdrantException)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after_s if isinstance(error, ResourceExhaustedResponse) else 0
    return max(asked, _backoff(state))


def _describe(error: Exception, url: str) -> str:
    if isinstance(error, UnexpectedResponse):
        return f"refused a call ({error.status_code} {error.content[:200]!r})."
    if isinstance(error, QdrantException):
        return f"refused a call (429 {error})."
    hint = "" if urlsplit(url).port else " The URL names no port, and Qdrant's own is 6333."
    return f"is out of reach ({error}).{hint}"
