"""A Qdrant server, which any number of processes share."""

import ssl
import time
import warnings
from collections.abc import Callable

import numpy as np
from qdrant_client import QdrantClient, models

from lookalike.arrays import Floats, Integers
from lookalike.errors import UnavailableError
from lookalike.index.stores.retries import persist
from lookalike.index.stores.store import (
    GRAPH_FROM_KILOBYTES,
    HNSW_EF_CONSTRUCT,
    HNSW_M,
    chunks,
    search_breadth,
)
from lookalike.settings import Settings

# As JSON that is 10 MB, and the server refuses a body of 32.
_VALUES_PER_CALL = 500_000
_POINTS_PER_CALL = 1024
_TIMEOUT_SECONDS = 60
# In seconds. A build outlasts a server's restart, and a search soon tells whoever is waiting.
_WRITE_PATIENCE, _READ_PATIENCE = 120, 3
_OPTIMISERS = models.OptimizersConfigDiff(indexing_threshold=GRAPH_FROM_KILOBYTES)


def connect(url: str, settings: Settings) -> QdrantClient:
    key = settings.qdrant_key.get_secret_value() if settings.qdrant_key else None
    trusted = settings.qdrant_ca and ssl.create_default_context(cafile=settings.qdrant_ca)
    with warnings.catch_warnings(action="ignore"):  # A key without TLS is usual inside a cluster.
        return QdrantClient(
            url,
            port=None,  # The client would add 6333 to a URL that names none.
            api_key=key,
            timeout=_TIMEOUT_SECONDS,
            check_compatibility=False,
            verify=trusted or True,
        )


class ServerStore:
    """Every call can be repeated without harm, and is while the server is briefly away."""

    def __init__(self, client: QdrantClient, name: str) -> None:
        self._client, self._name = client, name

    def ping(self) -> None:
        self._call(self._client.collection_exists, seconds=_READ_PATIENCE)

    def create(self, dimension: int, shards: int, replicas: int) -> None:
        def unless_there(name: str) -> None:  # An attempt whose answer was lost may have made it.
            if self._client.collection_exists(name):
                return
            self._client.create_collection(
                name,
                models.VectorParams(
                    size=dimension,
                    distance=models.Distance.DOT,
                    datatype=models.Datatype.FLOAT16,
                    on_disk=True,
                ),
                shard_number=shards,
                replication_factor=replicas,
                hnsw_config=models.HnswConfigDiff(m=HNSW_M, ef_construct=HNSW_EF_CONSTRUCT),
                optimizers_config=_OPTIMISERS,
                quantization_config=models.ScalarQuantization(
                    scalar=models.ScalarQuantizationConfig(
                        type=models.ScalarType.INT8, always_ram=True
                    )
                ),
            )

        self._call(unless_there)

    def add(self, first_row: int, vectors: Floats) -> None:
        size = max(1, min(_POINTS_PER_CALL, _VALUES_PER_CALL // vectors.shape[1]))
        for first, part in chunks(first_row, vectors, size):
            points = models.Batch(ids=[*range(first, first + len(part))], vectors=part.tolist())
            self._call(self._client.upsert, points, wait=True)

    def finish(self) -> None:
        while (info := self._call(self._client.get_collection)).status != "green":
            if info.status == "red":
                raise UnavailableError(
                    f"Qdrant failed to index {self._name}: {info.optimizer_status}"
                )
            if info.status == "grey":  # After a restart, the optimisers wait for any update.
                self._call(self._client.update_collection, optimizers_config=_OPTIMISERS)
            time.sleep(0.5)

    def nearest(self, probes: Floats, limit: int, exact: bool = False) -> list[Integers]:
        params = models.SearchParams(
            hnsw_ef=search_breadth(limit),
            exact=exact,
            quantization=models.QuantizationSearchParams(rescore=False),
        )
        requests = [
            models.QueryRequest(query=p, limit=limit, params=params) for p in probes.tolist()
        ]
        answers = self._call(self._client.query_batch_points, requests, seconds=_READ_PATIENCE)
        return [np.array([point.id for point in answer.points], np.int64) for answer in answers]

    def drop(self) -> None:
        self._call(self._client.delete_collection, seconds=_READ_PATIENCE)

    def close(self) -> None:
        self._client.close()

    def _call[T](
        self,
        method: Callable[..., T],
        *arguments: object,
        seconds: float = _WRITE_PATIENCE,
        **options: object,
    ) -> T:
        url = self._client.init_options["location"]
        return persist(lambda: method(self._name, *arguments, **options), url, seconds)
