"""What happens around every gRPC call: its token is checked, and its outcome sent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from lookalike.errors import LookalikeError
from lookalike_services.server.outcome import observed
from lookalike_services.server.service import Service

# Probes carry no token, and would drown the metrics.
_OPEN = "/grpc.health.v1.Health/"


class AuthInterceptor(grpc.ServerInterceptor):
    def __init__(self, service: Service) -> None:
        self._settings, self._authenticator = service.settings, service.authenticator

    def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], grpc.RpcMethodHandler[Any, Any] | None],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> grpc.RpcMethodHandler[Any, Any] | None:
        handler: Any = continuation(handler_call_details)
        if handler is None or handler_call_details.method.startswith(_OPEN):
            return handler  # type: ignore[no-any-return]
        method = handler_call_details.method.rpartition("/")[2]
        given = dict(handler_call_details.invocation_metadata).get("authorization", "")

        def unary(request: object, context: grpc.ServicerContext) -> object:
            with self._call(method, context):
                return (handler.unary_unary or handler.stream_unary)(request, context)

        def stream(requests: object, context: grpc.ServicerContext) -> Iterator[object]:
            with self._call(method, context):
                yield from handler.stream_stream(requests, context)

        def refuse(requests: object, context: grpc.ServicerContext) -> Iterator[object]:
            with self._call(method, context):
                raise refusal

        try:
            self._authenticator.grant(str(given))
        except LookalikeError as error:
            refusal = error
            # As a stream, the request is never read, however large it is.
            return grpc.stream_stream_rpc_method_handler(refuse)
        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(stream, *codecs)
        if handler.request_streaming:
            return grpc.stream_unary_rpc_method_handler(unary, *codecs)
        return grpc.unary_unary_rpc_method_handler(unary, *codecs)

    @contextmanager
    def _call(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        with observed(method, self._settings) as outcome:
            yield
        if outcome.code is not grpc.StatusCode.OK:
            context.abort(outcome.code, outcome.message)
