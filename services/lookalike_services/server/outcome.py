"""How a call ended, be it gRPC's or the page's: its status, its metrics and its line in the log."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import grpc

from lookalike.errors import LookalikeError
from lookalike.settings import Settings
from lookalike.wire.status import status_code
from lookalike_services.server.telemetry import CALLS, SECONDS, log_event

# A status message travels in a header, and clients drop those past 8 KB.
_LONGEST_MESSAGE = 600
_ALWAYS_LOGGED = (grpc.StatusCode.DATA_LOSS, grpc.StatusCode.UNAVAILABLE)


@dataclass
class Outcome:
    code: grpc.StatusCode = grpc.StatusCode.OK
    message: str = ""


@contextmanager
def observed(method: str, settings: Settings) -> Iterator[Outcome]:
    """Whatever the block raises ends up in the outcome, and goes no further."""
    start, outcome = time.perf_counter(), Outcome()
    try:
        yield outcome
    except LookalikeError as error:
        outcome.code, outcome.message = status_code(error), str(error)[:_LONGEST_MESSAGE]
    except grpc.RpcError:  # The caller has left a stream.
        outcome.code = grpc.StatusCode.CANCELLED
    except Exception:
        log_event("fault", method=method, traceback=traceback.format_exc())
        outcome.code = grpc.StatusCode.INTERNAL
        outcome.message = "The server failed. Its log has the cause."
    seconds, code = time.perf_counter() - start, outcome.code.name
    CALLS.labels(method, code).inc()
    SECONDS.labels(method).observe(seconds)
    if settings.log_calls or outcome.code in _ALWAYS_LOGGED:
        log_event(
            "call", method=method, code=code, seconds=round(seconds, 4), message=outcome.message
        )
