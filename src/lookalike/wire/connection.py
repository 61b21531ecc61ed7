"""A client's channel: its token, its deadlines, and repeating a call."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import grpc
import tenacity
from google.protobuf.message import Message

from lookalike.errors import InvalidInputError, OverloadedError, UnavailableError
from lookalike.limits import MAX_MESSAGE_BYTES
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike.wire.arguments import check_types
from lookalike.wire.status import read_error

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # Calls are spread over all the addresses that a name resolves to.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)


class Connection:
    def __init__(
        self,
        address: str,
        timeout: float | None,
        token: str | None,
        tls: bool | str | os.PathLike[str],
        retries: int,
    ) -> None:
        check_types(address=address, timeout=timeout, token=token, tls=tls, retries=retries)
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInputError("A token has only ASCII letters, digits and signs, on a line.")
        self._timeout, self._retries = timeout, retries
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()
        if tls is False:
            self._channel = grpc.insecure_channel(address, _OPTIONS)
        else:
            trusted = grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
            self._channel = grpc.secure_channel(address, trusted, _OPTIONS)
        self.stub = LookalikeServiceStub(self._channel)

    def call[In: Message, Out](
        self, method: grpc.UnaryUnaryMultiCallable[In, Out], request: In, timed: bool = True
    ) -> Out:
        """Every call of the API is safe to repeat."""
        if (size := request.ByteSize()) > MAX_MESSAGE_BYTES:
            raise InvalidInputError(
                f"This call has {size / 2**20:.0f} MiB. The limit is {MAX_MESSAGE_BYTES // 2**20} "
                "MiB. Send less at a time, as `put_many` does."
            )
        limit, start = self._timeout if timed else None, time.monotonic()

        @tenacity.retry(
            retry=tenacity.retry_if_exception_type((UnavailableError, OverloadedError)),
            wait=tenacity.wait_exponential(0.2, 4) + tenacity.wait_random(0, 0.1),
            stop=tenacity.stop_after_attempt(self._retries + 1)
            | tenacity.stop_before_delay(limit or math.inf),
            reraise=True,
        )
        def attempt() -> Out:
            with translated():
                return method(request, limit and start + limit - time.monotonic(), self.metadata)

        return attempt()

    def close(self) -> None:
        self._channel.close()


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise read_error(error.code().name, error.details() or "") from error
