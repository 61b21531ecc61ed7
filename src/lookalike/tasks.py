"""How the library hands bulk work to a job's workers without knowing of Ray."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

# Enough for a task's work to dwarf its cost, and few enough to fit an SQL statement.
IMAGES_PER_TASK = 2048


class Map(Protocol):
    def __call__[T, R](self, function: Callable[[T], R], tasks: Iterable[T], /) -> Iterator[R]: ...


class Workers(NamedTuple):
    """Each works as `map` does, and may do a few tasks in this process.

    Attributes:
        here: for tasks that use the home, which other machines need not have.
        aside: as `here`, for a task that takes too much memory to be done in a job's driver.
    """

    anywhere: Map = map
    here: Map = map
    aside: Map = map


IN_PROCESS = Workers()
