"""Starting and stopping the page's server."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from lookalike.errors import UnavailableError
from lookalike.limits import DEFAULT_PORT, DEFAULT_WEB_PORT
from lookalike.settings import Settings
from lookalike_services.http.app import build_app
from lookalike_services.server.listening import bracketed, tls_files
from lookalike_services.server.service import Service

_GRACE_SECONDS = 5


@contextmanager
def serving_page(service: Service) -> Iterator[str]:
    """Serve while the block runs, and yield the page's URL."""
    settings = service.settings
    key, chain = tls_files(settings.tls) if settings.tls else (None, None)
    config = uvicorn.Config(
        build_app(service),
        ssl_keyfile=key,
        ssl_certfile=chain,
        log_config=None,
        log_level="critical",
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    with _listen(settings) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"{'https' if key else 'http'}://{bracketed(settings.host)}:{port}/"
        finally:
            server.should_exit = True
            thread.join()


def _listen(settings: Settings) -> socket.socket:
    # Another gRPC port most likely means a second server, which must not fail on the first's page.
    usual = DEFAULT_WEB_PORT if settings.port == DEFAULT_PORT else 0
    port = usual if settings.web_port is None else settings.web_port
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, port), family=family)
    except OSError as error:
        raise UnavailableError(
            f"Cannot serve the page: {error.strerror}. Check --host and --web-port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
