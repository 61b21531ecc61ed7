"""Qdrant Edge: the Qdrant engine inside this process, on a folder.

A shard is made without a write-ahead log. It is written once, aside, so it needs none, and the log
is what would keep a second process out. Opening a finished shard changes none of its data, so a
server and any number of commands can search one folder together.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import qdrant_edge as qdrant

from lookalike.arrays import Floats, Integers
from lookalike.errors import DamagedError
from lookalike.files import require_room
from lookalike.index.stores.store import (
    GRAPH_FROM_KILOBYTES,
    HNSW_EF_CONSTRUCT,
    HNSW_M,
    chunks,
    search_breadth,
)

_POINTS_PER_CALL = 2048
# Each further segment would be another graph to search.
_ONE_SEGMENT_KILOBYTES = 10**9
# Even to read a shard, Edge writes its settings again.
_BYTES_TO_OPEN = 2 * 10**6


class EdgeStore:
    def __init__(self, shard: qdrant.EdgeShard) -> None:
        self._shard = shard

    @classmethod
    def create(cls, folder: Path, dimension: int) -> EdgeStore:
        folder.mkdir(parents=True)
        with _writing():
            return cls(qdrant.EdgeShard.create(str(folder), _config(dimension, has_graph=False)))

    @classmethod
    def extend(cls, folder: Path, dimension: int, rows: int) -> EdgeStore:
        """Open a copy of a finished shard of `rows`, to add more."""
        has_graph = 2 * dimension * rows >= 1024 * GRAPH_FROM_KILOBYTES
        with _writing():
            shard = qdrant.EdgeShard.load(str(folder), _config(dimension, has_graph))
            for key in shard.info().payload_schema:  # A shard of format 1 has them.
                shard.update(qdrant.UpdateOperation.delete_field_index(key))
        return cls(shard)

    @classmethod
    def open(cls, folder: Path) -> EdgeStore:
        require_room(folder.parent, _BYTES_TO_OPEN)
        try:
            return cls(qdrant.EdgeShard.load(str(folder)))
        except Exception as error:  # Edge raises nothing narrower.
            raise DamagedError(
                f"The Qdrant folder {folder} is damaged ({str(error).splitlines()[0]}). "
                "Mend it with `lookalike index --rebuild`."
            ) from error

    def add(self, first_row: int, vectors: Floats) -> None:
        for first, part in chunks(first_row, vectors, _POINTS_PER_CALL):
            points = [qdrant.Point(row, vector) for row, vector in enumerate(part.tolist(), first)]
            with _writing():
                self._shard.update(qdrant.UpdateOperation.upsert_points(points))

    def finish(self) -> None:
        with _writing():
            self._shard.optimize()
            self._shard.flush()

    def nearest(self, probes: Floats, limit: int, exact: bool = False) -> list[Integers]:
        # No rescoring here: the caller scores every candidate exactly.
        params = qdrant.SearchParams(
            hnsw_ef=search_breadth(limit),
            exact=exact,
            quantization=qdrant.QuantizationSearchParams(rescore=False),
        )
        requests = [
            qdrant.QueryRequest(limit, query=qdrant.Query.Nearest(p), params=params)
            for p in probes.tolist()
        ]
        answers = self._shard.query_batch(qdrant.QueryBatchRequest(requests))
        return [np.array([point.id for point in points], np.int64) for points in answers]

    def close(self) -> None:
        self._shard.close()


def _config(dimension: int, has_graph: bool) -> qdrant.EdgeConfig:
    """Qdrant links even a few new points into a graph, if they pass its indexing threshold."""
    return qdrant.EdgeConfig(
        vectors=qdrant.EdgeVectorParams(
            dimension,
            qdrant.Distance.Dot,
            datatype=qdrant.VectorStorageDatatype.Float16,
            memory=qdrant.Memory.Cold,
        ),
        hnsw_config=qdrant.HnswIndexConfig(HNSW_M, HNSW_EF_CONSTRUCT, GRAPH_FROM_KILOBYTES),
        quantization_config=qdrant.ScalarQuantizationConfig(
            qdrant.ScalarType.Int8, memory=qdrant.Memory.Pinned
        ),
        optimizers=qdrant.EdgeOptimizersConfig(
            default_segment_number=1,
            max_segment_size=_ONE_SEGMENT_KILOBYTES,
            indexing_threshold=1 if has_graph else GRAPH_FROM_KILOBYTES,
        ),
        wal_enabled=False,
    )


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Edge raises nothing narrower.
        raise OSError(f"Qdrant failed: {str(error).splitlines()[0]}") from error
