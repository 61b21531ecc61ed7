"""What Lookalike asks of a vector store. A point is one view, and its id is that view's row."""

from typing import Protocol

from lookalike.arrays import Floats, Integers

# Qdrant's default graph (16, 100) loses 7% of the neighbours among a million, however long a
# search looks. This one loses under 1%.
HNSW_M = 32
HNSW_EF_CONSTRUCT = 256
# Up to this size a scan is exact and about as quick as the graph, which need not be built.
GRAPH_FROM_KILOBYTES = 20_000


def search_breadth(limit: int) -> int:
    """HNSW's `ef` for a search of `limit` points."""
    return max(256, limit)


class Store(Protocol):
    def add(self, first_row: int, vectors: Floats) -> None:
        """Store the vectors under consecutive ids, replacing any that have them."""

    def finish(self) -> None:
        """Build the graph, and wait until every point is durable and searchable."""

    def nearest(self, probes: Floats, limit: int) -> list[Integers]:
        """The ids of each probe's `limit` highest dot products."""

    def close(self) -> None: ...
