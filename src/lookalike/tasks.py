"""How the library hands bulk work to a job's workers without knowing of Ray."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

# Enough for a task's work to dwarf its cost, and few enough to fit an SQL statement.
IMAGES_PER_TASK = 2048


class Map(Protocol):
    def __call__[T, R](self, function: Callable[[T], R], tasks: Iterable[T], /) -> Iterator[R]: ...


class Workers(NamedTuple):
    """Both work as `map` does. Only the workers that are `here` can read the home."""

    anywhere: Map = map
    here: Map = map


IN_PROCESS = Workers()
