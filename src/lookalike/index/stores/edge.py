"""Qdrant Edge: the Qdrant engine inside this process, on a folder.

A shard is made without a write-ahead log. It is written once, aside, so it needs none, and the log
is what would keep a second process out. Opening a finished shard changes none of its data, so a
server and any number of commands can search one folder together.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import qdrant_edge as qdrant

from lookalike.arrays import Floats, Integers
from lookalike.errors import DamagedError
from lookalike.files import require_room
from lookalike.index.stores.payloads import (
    AnyOf,
    Condition,
    IndexKind,
    NoneOf,
    OtherThan,
    Payload,
    Within,
)
from lookalike.index.stores.store import (
    GRAPH_FROM_KILOBYTES,
    HNSW_EF_CONSTRUCT,
    HNSW_M,
    chunks,
    search_breadth,
)

_POINTS_PER_CALL = 2048
# Even to read a shard, Edge writes its settings again.
_BYTES_TO_OPEN = 2 * 10**6


class EdgeStore:
    def __init__(self, shard: qdrant.EdgeShard) -> None:
        self._shard = shard

    @classmethod
    def create(
        cls, folder: Path, dimension: int, graph_from_kilobytes: int = GRAPH_FROM_KILOBYTES
    ) -> EdgeStore:
        folder.mkdir(parents=True)
        config = qdrant.EdgeConfig(
            vectors=qdrant.EdgeVectorParams(
                dimension,
                qdrant.Distance.Dot,
                datatype=qdrant.VectorStorageDatatype.Float16,
                memory=qdrant.Memory.Cold,
            ),
            hnsw_config=qdrant.HnswIndexConfig(HNSW_M, HNSW_EF_CONSTRUCT, graph_from_kilobytes),
            quantization_config=qdrant.ScalarQuantizationConfig(
                qdrant.ScalarType.Int8, memory=qdrant.Memory.Pinned
            ),
            optimizers=qdrant.EdgeOptimizersConfig(
                default_segment_number=1, indexing_threshold=graph_from_kilobytes
            ),
            wal_enabled=False,
        )
        with _writing():
            return cls(qdrant.EdgeShard.create(str(folder), config))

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

    def index(self, keys: Mapping[str, IndexKind]) -> None:
        for key in keys.keys() - self._shard.info().payload_schema.keys():
            kind = qdrant.KeywordIndexParams if keys[key] == "keyword" else qdrant.FloatIndexParams
            # Mapped, since loading a million records' indexes takes ten seconds and a gigabyte.
            schema = kind(enable_hnsw=False, memory=qdrant.Memory.Cold)
            self._update(qdrant.UpdateOperation.create_field_index(key, schema))

    def add(self, first_row: int, vectors: Floats, payloads: Iterable[Payload] = ()) -> None:
        for first, part, terms in chunks(first_row, vectors, payloads, _POINTS_PER_CALL):
            pairs = enumerate(zip(part.tolist(), terms, strict=True), first)
            points = [qdrant.Point(row, vector, each or None) for row, (vector, each) in pairs]
            self._update(qdrant.UpdateOperation.upsert_points(points))

    def revise(self, payloads: Mapping[int, Payload]) -> None:
        for row, payload in payloads.items():
            self._update(qdrant.UpdateOperation.overwrite_payload([row], payload))

    def finish(self) -> None:
        with _writing():
            self._shard.optimize()
            self._shard.flush()

    def nearest(
        self, probes: Floats, limit: int, where: Sequence[Condition] = (), exact: bool = False
    ) -> list[Integers]:
        # No rescoring here: the caller scores every candidate exactly.
        params = qdrant.SearchParams(
            hnsw_ef=search_breadth(limit),
            exact=exact or bool(where),
            quantization=qdrant.QuantizationSearchParams(rescore=False),
        )
        only = qdrant.Filter(must=list(map(_condition, where))) if where else None
        requests = [
            qdrant.QueryRequest(limit, query=qdrant.Query.Nearest(p), filter=only, params=params)
            for p in probes.tolist()
        ]
        answers = self._shard.query_batch(qdrant.QueryBatchRequest(requests))
        return [np.array([point.id for point in points], np.int64) for points in answers]

    def close(self) -> None:
        self._shard.close()

    def _update(self, operation: qdrant.UpdateOperation) -> None:
        with _writing():
            self._shard.update(operation)


def _condition(condition: Condition) -> qdrant.FieldCondition:
    match condition:
        case AnyOf(key, values):
            return qdrant.FieldCondition(key, qdrant.MatchAny(list(values)))
        case OtherThan(key, values) | NoneOf(key, values):
            return qdrant.FieldCondition(key, qdrant.MatchExcept(list(values)))
        case Within(key, low, high):
            return qdrant.FieldCondition(key, range=qdrant.RangeFloat(gte=low, lte=high))


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Edge raises nothing narrower.
        raise OSError(f"Qdrant failed: {str(error).splitlines()[0]}") from error
