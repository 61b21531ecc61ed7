"""What Lookalike asks of a vector store. A point is one view, and its id is that view's row."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from lookalike.arrays import Floats, Integers
from lookalike.index.stores.payloads import Condition, IndexKind, Payload

# Qdrant's default graph (16, 100) loses 7% of the neighbours among a million, however long a
# search looks. This one loses under 1%.
HNSW_M = 32
HNSW_EF_CONSTRUCT = 256
# Up to this size a scan takes a few milliseconds, misses nothing, and spares building the graph.
GRAPH_FROM_KILOBYTES = 64_000


def search_breadth(limit: int) -> int:
    """HNSW's `ef`. Among a million, half of this loses 1% of ten hits, and more of a hundred."""
    return min(256 + 6 * limit, 2000 + limit)


def chunks(
    first_row: int, vectors: Floats, payloads: Iterable[Payload], size: int
) -> Iterator[tuple[int, Floats, list[Payload]]]:
    """Cut the arguments of `Store.add` into calls of `size` points."""
    padded = itertools.chain(payloads, itertools.repeat({}))
    for start in range(0, len(vectors), size):
        part = vectors[start : start + size]
        yield first_row + start, part, list(itertools.islice(padded, len(part)))


class Store(Protocol):
    def index(self, keys: Mapping[str, IndexKind]) -> None:
        """Make the payload indexes that are missing. They add no links to the graph."""

    def add(self, first_row: int, vectors: Floats, payloads: Iterable[Payload] = ()) -> None:
        """Store the vectors under consecutive ids, replacing any that have them."""

    def revise(self, payloads: Mapping[int, Payload]) -> None:
        """Give points new terms. A store that versions share keeps the old ones too."""

    def finish(self) -> None:
        """Build the graph, and wait until every point is durable and searchable."""

    def nearest(
        self, probes: Floats, limit: int, where: Sequence[Condition] = (), exact: bool = False
    ) -> list[Integers]:
        """The ids of each probe's `limit` highest dot products.

        `exact` scans every point, and a filter every point that passes. Under a filter the graph
        loses a tenth of the neighbours and more, and is no quicker.
        """

    def close(self) -> None: ...
