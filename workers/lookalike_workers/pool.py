"""A job's Ray, started only once there is enough work for it."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, Self

from lookalike.errors import UnavailableError
from lookalike.settings import Settings
from lookalike.tasks import Workers

# Fewer tasks than this are done in the driver before Ray would have started its workers.
_LEAST_TASKS = 32
# It bounds the driver's memory. More would only queue up inside a Qdrant server.
_TASKS_AT_ONCE = 16


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.settings, self._ray = settings, ExitStack()
        here = functools.partial(self._map, here=True)
        self.workers = Workers(self._map, here, functools.partial(here, least=1))

    def start(self) -> None:
        from lookalike_workers.cluster import ray_instance  # Ray takes seconds to import.

        self._ray.enter_context(ray_instance(self.settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ray.close()

    def _map[T, R](
        self, function: Callable[[T], R], tasks: Iterable[T], /, here: bool = False, least: int = 0
    ) -> Iterator[R]:
        rest, least = iter(tasks), least or _LEAST_TASKS
        first = list(itertools.islice(rest, least))
        if len(first) < least:
            return map(function, first)
        self.start()
        return _on_ray(function, itertools.chain(first, rest), here)


def _on_ray[T, R](function: Callable[[T], R], tasks: Iterable[T], here: bool) -> Iterator[R]:
    import ray

    from lookalike_workers.cluster import last_line, own_error
    from lookalike_workers.nodes import own_node

    options: dict[str, Any] = own_node() if here else {}
    remote = ray.remote(_call).options(**options)
    running: deque[ray.ObjectRef[R]] = deque()
    try:
        for task in tasks:
            if len(running) == _TASKS_AT_ONCE:
                yield ray.get(running.popleft())
            running.append(remote.remote(function, task))
        while running:
            yield ray.get(running.popleft())
    except ray.exceptions.RayError as error:
        failure = own_error(error) or UnavailableError(f"A worker failed: {last_line(error)}")
        raise failure from error


def _call(function: Callable[[Any], Any], task: object) -> Any:
    return function(task)
