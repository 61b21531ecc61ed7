"""`lookalike serve`."""

import signal
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from lookalike.limits import DEFAULT_PORT, DEFAULT_WEB_PORT
from lookalike_services.cli.options import CollectionName, Config, Cpus, Qdrant, RuntimeName


def serve(
    host: Annotated[str | None, Option(metavar="H", help="[default: 127.0.0.1]")] = None,
    port: Annotated[
        int | None, Option(metavar="P", help=f"0 picks a free one.  [default: {DEFAULT_PORT}]")
    ] = None,
    web_port: Annotated[
        int | None,
        Option(
            metavar="P", help=f"[default: {DEFAULT_WEB_PORT}, or a free one if --port is given]"
        ),
    ] = None,
    tls: Annotated[
        Path | None, Option(metavar="PEM", help="A file with the key and certificate.")
    ] = None,
    metrics_port: Annotated[int | None, Option(metavar="P", help="For Prometheus.")] = None,
    allow_writes: Annotated[
        bool, Option("--allow-writes", help="Let anyone on this machine write, without a token.")
    ] = False,
    collection: CollectionName = None,
    runtime: RuntimeName = None,
    qdrant: Qdrant = None,
    cpus: Cpus = None,
    config: Config = None,
) -> None:
    """Serve every collection, over gRPC, over HTTP and as a web page."""
    from lookalike.settings import Settings
    from lookalike_services.serving import serving

    settings = Settings.load(
        host=host,
        port=port,
        web_port=web_port,
        collection=collection,
        runtime=runtime,
        qdrant=qdrant,
        tls=tls,
        metrics_port=metrics_port,
        allow_writes=allow_writes or None,
        cpus=cpus,
        config=config,
    )
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with serving(settings), suppress(KeyboardInterrupt):
        while not stop.wait(1):  # Windows delivers no signal to a wait without a timeout.
            pass
