"""Starting and stopping the server."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from lookalike.errors import InvalidInputError, UnavailableError
from lookalike.limits import MAX_MESSAGE_BYTES
from lookalike.settings import Settings
from lookalike.v1 import lookalike_pb2, lookalike_pb2_grpc
from lookalike_services.grpc.auth import AuthInterceptor
from lookalike_services.grpc.servicer import Servicer
from lookalike_services.http.run import serving_page
from lookalike_services.server.listening import bracketed, is_loopback, tls_files
from lookalike_services.server.service import Service
from lookalike_services.server.telemetry import CollectionMetrics, log_event

SERVICE = lookalike_pb2.DESCRIPTOR.services_by_name["LookalikeService"].full_name
# Beyond the queues' capacity: for probes, and the calls that are being refused.
_SPARE_THREADS = 256
_GRACE_SECONDS = 25


@contextmanager
def serving(settings: Settings) -> Iterator[str]:
    """Serve while the block runs, and yield the address. Calls under way are then finished."""
    service, status = Service(settings), health.HealthServicer()
    if not service.authenticator.is_required() and not is_loopback(settings.host):
        raise InvalidInputError(
            f"{settings.host} is no loopback address, so it needs an access token. "
            "Set LOOKALIKE_TOKEN, or run `lookalike tokens create NAME`."
        )
    server = _server(service, status, settings)
    address = _bind(server, settings)
    with ExitStack() as stack:
        metrics = _serve_metrics(service, stack)
        if (own := service.collection(settings.collection)).folder.exists():
            own.snapshot()  # Nothing answers, probes included, until a query has.
        stack.enter_context(service.following())
        page = stack.enter_context(serving_page(service))
        status.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
        server.start()
        log_event(
            "serving", address=address, page=page, tls=bool(settings.tls), metrics_port=metrics
        )
        try:
            yield address
        finally:
            log_event("draining")
            status.enter_graceful_shutdown()
            server.stop(_GRACE_SECONDS).wait()


def _server(service: Service, status: health.HealthServicer, settings: Settings) -> grpc.Server:
    # With port reuse on, a second server would silently share a busy port.
    options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES), ("grpc.so_reuseport", 0)]
    if settings.connection_seconds:
        options.append(("grpc.max_connection_age_ms", 1000 * settings.connection_seconds))
    threads = service.capacity + _SPARE_THREADS
    server = grpc.server(
        ThreadPoolExecutor(threads),
        interceptors=[AuthInterceptor(service)],
        options=options,
        maximum_concurrent_rpcs=threads,
    )
    lookalike_pb2_grpc.add_LookalikeServiceServicer_to_server(Servicer(service), server)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    names = SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME
    reflection.enable_server_reflection(names, server)
    return server


def _bind(server: grpc.Server, settings: Settings) -> str:
    host = bracketed(settings.host)
    wanted = f"{host}:{settings.port}"
    try:
        if settings.tls:
            key, chain = (path.read_bytes() for path in tls_files(settings.tls))
            credentials = grpc.ssl_server_credentials([(key, chain)])
            return f"{host}:{server.add_secure_port(wanted, credentials)}"
        return f"{host}:{server.add_insecure_port(wanted)}"
    except RuntimeError as error:
        raise UnavailableError(
            f"Cannot listen on {wanted}: the port is busy or reserved, or the address is not this "
            "machine's. Check --port and --host."
        ) from error


def _serve_metrics(service: Service, stack: ExitStack) -> int | None:
    settings = service.settings
    if settings.metrics_port is None:
        return None
    try:
        http, _ = prometheus_client.start_http_server(settings.metrics_port, settings.host)
    except OSError as error:
        raise UnavailableError(
            f"Cannot serve metrics on port {settings.metrics_port}: {error}"
        ) from error
    prometheus_client.REGISTRY.register(sizes := CollectionMetrics(service.collections))
    stack.callback(prometheus_client.REGISTRY.unregister, sizes)
    stack.callback(http.server_close)
    stack.callback(http.shutdown)
    return http.server_port
