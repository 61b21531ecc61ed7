"""How many ranks a run gets, and on what."""

from typing import NamedTuple

from lookalike.errors import InvalidInputError
from lookalike_workers.nodes import Gpus, cores_by_node, find_gpus


class Placement(NamedTuple):
    workers: int
    cpus_each: int
    gpus: Gpus

    @property
    def on_gpus(self) -> bool:
        return self.gpus.usable > 0


def place(workers: int | None) -> Placement:
    """One worker a GPU, or one with every core. Ray would wait for ever for more than fit."""
    gpus, cores = find_gpus(), cores_by_node()
    most = gpus.usable or sum(cores)
    count = (gpus.usable or len(cores)) if workers is None else workers
    if not 1 <= count <= most:
        raise InvalidInputError(
            f"{count} workers do not fit: each needs a {'GPU' if gpus.usable else 'core'}, and "
            f"there are {most}. Give from 1 to {most}."
        )
    if gpus.usable:  # Such a worker augments on its GPU, and need not wait for a free core.
        return Placement(count, 0, gpus)
    fitting = (each for each in range(max(cores), 0, -1) if sum(n // each for n in cores) >= count)
    return Placement(count, next(fitting), gpus)
