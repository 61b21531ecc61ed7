"""Loading a Qdrant server from many Ray workers at once."""

from collections.abc import Iterable

import ray

from lookalike.arrays import Floats
from lookalike.collections.points import load_here
from lookalike.errors import UnavailableError
from lookalike.index.stores.address import ServerAddress
from lookalike.index.stores.payloads import Payload
from lookalike.index.stores.store import chunks
from lookalike.settings import Settings
from lookalike_workers.cluster import last_line, ray_instance

_ROWS_PER_TASK = 8192
# More than this only queue up inside the server.
_TASKS_AT_ONCE = 16

_load = ray.remote(load_here)


def upload(
    address: ServerAddress,
    settings: Settings,
    first_row: int,
    vectors: Floats,
    payloads: Iterable[Payload],
) -> None:
    """A task that is run twice writes the same points twice, which is harmless."""
    if len(vectors) <= _ROWS_PER_TASK:
        load_here(address, settings, first_row, vectors, payloads)
        return
    with ray_instance(settings):
        running: list[ray.ObjectRef[None]] = []
        try:
            for part in chunks(first_row, vectors, payloads, _ROWS_PER_TASK):
                if len(running) == _TASKS_AT_ONCE:
                    done, running = ray.wait(running)
                    ray.get(done)
                running.append(_load.remote(address, settings, *part))
            ray.get(running)
        except ray.exceptions.RayError as error:
            raise UnavailableError(f"Loading Qdrant failed: {last_line(error)}") from error
