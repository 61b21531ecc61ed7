"""A Qdrant server, which any number of processes share.

Versions that differ by a small update share one of its collections. Points are only ever appended,
and each version ignores the rows that it does not know. Payloads only ever grow, and each version
checks what passes a filter against its own records.
"""

import ssl
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from lookalike.arrays import Floats, Integers
from lookalike.errors import UnavailableError
from lookalike.settings import Settings
from lookalike.stores.payloads import (
    AnyOf,
    Condition,
    IndexKind,
    NoneOf,
    OtherThan,
    Payload,
    Within,
    merged,
)
from lookalike.stores.store import (
    GRAPH_FROM_KILOBYTES,
    HNSW_EF_CONSTRUCT,
    HNSW_M,
    chunks,
    search_breadth,
)

# As JSON that is 10 MB, and the server refuses a body of 32.
_VALUES_PER_CALL = 500_000
_POINTS_PER_CALL = 1024
_TIMEOUT_SECONDS = 60
_INDEXES: dict[IndexKind, models.PayloadSchemaParams] = {
    "keyword": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, enable_hnsw=False),
    "float": models.FloatIndexParams(type=models.FloatIndexType.FLOAT, enable_hnsw=False),
}


def connect(url: str, settings: Settings) -> QdrantClient:
    key = settings.qdrant_key.get_secret_value() if settings.qdrant_key else None
    trusted = settings.qdrant_ca and ssl.create_default_context(cafile=settings.qdrant_ca)
    with warnings.catch_warnings(action="ignore"):  # A key without TLS is usual inside a cluster.
        return QdrantClient(
            url,
            api_key=key,
            timeout=_TIMEOUT_SECONDS,
            check_compatibility=False,
            verify=trusted or True,
        )


class ServerStore:
    def __init__(self, client: QdrantClient, name: str) -> None:
        self._client, self._name = client, name

    def ping(self) -> None:
        with self._calling():
            self._client.collection_exists(self._name)

    def create(self, dimension: int, shards: int, replicas: int) -> None:
        with self._calling():
            self._client.create_collection(
                self._name,
                models.VectorParams(
                    size=dimension,
                    distance=models.Distance.DOT,
                    datatype=models.Datatype.FLOAT16,
                    on_disk=True,
                ),
                shard_number=shards,
                replication_factor=replicas,
                hnsw_config=models.HnswConfigDiff(m=HNSW_M, ef_construct=HNSW_EF_CONSTRUCT),
                optimizers_config=models.OptimizersConfigDiff(
                    indexing_threshold=GRAPH_FROM_KILOBYTES
                ),
                quantization_config=models.ScalarQuantization(
                    scalar=models.ScalarQuantizationConfig(
                        type=models.ScalarType.INT8, always_ram=True
                    )
                ),
            )

    def index(self, keys: Mapping[str, IndexKind]) -> None:
        with self._calling():
            for key in keys.keys() - self._client.get_collection(self._name).payload_schema.keys():
                self._client.create_payload_index(self._name, key, _INDEXES[keys[key]])

    def add(self, first_row: int, vectors: Floats, payloads: Iterable[Payload] = ()) -> None:
        size = max(1, min(_POINTS_PER_CALL, _VALUES_PER_CALL // vectors.shape[1]))
        for first, part, terms in chunks(first_row, vectors, payloads, size):
            ids = list(range(first, first + len(part)))
            points = models.Batch(ids=[*ids], vectors=part.tolist(), payloads=[*terms])
            with self._calling():
                self._client.upsert(self._name, points, wait=True)

    def revise(self, payloads: Mapping[int, Payload]) -> None:
        rows = list(payloads)
        for start in range(0, len(rows), _POINTS_PER_CALL):
            with self._calling():
                points = self._client.retrieve(self._name, rows[start : start + _POINTS_PER_CALL])
                widened = ((p.id, merged([p.payload or {}, payloads[int(p.id)]])) for p in points)
                changes = (models.SetPayload(points=[id], payload=terms) for id, terms in widened)
                operations = [models.SetPayloadOperation(set_payload=each) for each in changes]
                self._client.batch_update_points(self._name, operations, wait=True)

    def finish(self) -> None:
        with self._calling():
            while (info := self._client.get_collection(self._name)).status == "yellow":
                time.sleep(0.5)
        if info.status == "red":
            raise UnavailableError(f"Qdrant failed to index {self._name}: {info.optimizer_status}")

    def nearest(
        self, probes: Floats, limit: int, where: Sequence[Condition] = (), exact: bool = False
    ) -> list[Integers]:
        params = models.SearchParams(
            hnsw_ef=search_breadth(limit),
            exact=exact or bool(where),
            quantization=models.QuantizationSearchParams(rescore=False),
        )
        only = models.Filter(must=list(map(_condition, where))) if where else None
        requests = [
            models.QueryRequest(query=p, filter=only, limit=limit, params=params)
            for p in probes.tolist()
        ]
        with self._calling():
            answers = self._client.query_batch_points(self._name, requests)
        return [np.array([point.id for point in answer.points], np.int64) for answer in answers]

    def drop(self) -> None:
        with self._calling():
            self._client.delete_collection(self._name)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except ApiException as error:
            refused = isinstance(error, UnexpectedResponse)
            cause = f"{error.status_code} {error.content[:200]!r}" if refused else str(error)  # type: ignore[attr-defined]
            raise UnavailableError(
                f"The Qdrant server at {self._client.init_options['location']} "
                f"{'refused a call' if refused else 'is out of reach'} ({cause})."
            ) from error


def _condition(condition: Condition) -> models.Condition:
    match condition:
        case AnyOf(key, values):
            return models.FieldCondition(key=key, match=models.MatchAny(any=list(values)))
        case OtherThan(key, values) | NoneOf(key, values):
            others = models.MatchExcept.model_validate({"except": list(values)})
            return models.FieldCondition(key=key, match=others)
        case Within(key, low, high):
            return models.FieldCondition(key=key, range=models.Range(gte=low, lte=high))
