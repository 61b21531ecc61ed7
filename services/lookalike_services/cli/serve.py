"""`lookalike serve`."""

import signal
import threading
from typing import Annotated

from typer import Option

from lookalike.limits import DEFAULT_PORT
from lookalike_services.cli.options import CollectionName, Config, Cpus, RuntimeName
from lookalike_services.cli.output import note


def serve(
    host: Annotated[str | None, Option(metavar="H", help="[default: 127.0.0.1]")] = None,
    port: Annotated[
        int | None, Option(metavar="P", help=f"0 picks a free one.  [default: {DEFAULT_PORT}]")
    ] = None,
    collection: CollectionName = None,
    runtime: RuntimeName = None,
    cpus: Cpus = None,
    config: Config = None,
) -> None:
    """Answer gRPC calls for every collection."""
    from lookalike.settings import Settings
    from lookalike_services.server.run import serving

    settings = Settings.load(
        host=host, port=port, collection=collection, runtime=runtime, cpus=cpus, config=config
    )
    with serving(settings) as address:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        note(f"Serving gRPC on {address}")
        while not stop.wait(1):  # Windows delivers no signal to a wait without a timeout.
            pass
