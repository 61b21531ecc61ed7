"""What Lookalike asks of a vector store. A point is one view, and its id is that view's row."""

from collections.abc import Iterator
from typing import Protocol

from lookalike.arrays import Floats, Integers

# Qdrant's default graph (16, 100) loses 7% of the neighbours among a million, however long a
# search looks. This one loses under 1%.
HNSW_M = 32
HNSW_EF_CONSTRUCT = 256
# Up to this size a scan takes a few milliseconds, misses nothing, and spares building the graph.
GRAPH_FROM_KILOBYTES = 64_000


def search_breadth(limit: int) -> int:
    """HNSW's `ef`. Among a million, half of this loses 1% of ten hits, and more of a hundred."""
    return min(256 + 6 * limit, 2000 + limit)


def chunks(first_row: int, vectors: Floats, size: int) -> Iterator[tuple[int, Floats]]:
    """Cut the arguments of `Store.add` into calls of `size` points."""
    for start in range(0, len(vectors), size):
        yield first_row + start, vectors[start : start + size]


class Store(Protocol):
    def add(self, first_row: int, vectors: Floats) -> None:
        """Store the vectors under consecutive ids, replacing any that have them."""

    def finish(self) -> None:
        """Build the graph, and wait until every point is durable and searchable."""

    def nearest(self, probes: Floats, limit: int, exact: bool = False) -> list[Integers]:
        """The ids of each probe's `limit` highest dot products. `exact` scans every point."""

    def close(self) -> None: ...
