"""Starting and stopping the server."""

import ipaddress
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from lookalike.collections.collection import Collection
from lookalike.errors import InvalidInputError, UnavailableError
from lookalike.settings import Settings
from lookalike.v1 import lookalike_pb2, lookalike_pb2_grpc
from lookalike.wire import MESSAGE_OPTIONS
from lookalike_services.server.live import LiveCollections
from lookalike_services.server.servicer import Servicer

SERVICE = lookalike_pb2.DESCRIPTOR.services_by_name["LookalikeService"].full_name
_THREADS = 32
_GRACE_SECONDS = 20


@contextmanager
def serving(settings: Settings) -> Iterator[str]:
    """Serve while the block runs, and yield the address. Calls under way are finished."""
    _refuse_open_address(settings.host)
    # With port reuse on, a second server would silently share a busy port.
    options = [*MESSAGE_OPTIONS, ("grpc.so_reuseport", 0)]
    server = grpc.server(ThreadPoolExecutor(_THREADS), options=options)
    address = _bind(server, settings)
    live, status = LiveCollections(settings), health.HealthServicer()
    lookalike_pb2_grpc.add_LookalikeServiceServicer_to_server(Servicer(live), server)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection(
        [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    if Collection(settings.home, settings.collection).published():
        live[settings.collection].warm_up()
    status.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
    server.start()
    try:
        yield address
    finally:
        status.enter_graceful_shutdown()
        server.stop(_GRACE_SECONDS).wait()


def _refuse_open_address(host: str) -> None:
    try:
        loopback = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = False
    if not loopback:
        raise InvalidInputError(f"The server listens on loopback only, and {host} is not.")


def _bind(server: grpc.Server, settings: Settings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    try:
        return f"{host}:{server.add_insecure_port(f'{host}:{settings.port}')}"
    except RuntimeError as error:
        raise UnavailableError(
            f"Cannot listen on {host}:{settings.port}: the port is busy. Pick another with --port."
        ) from error
