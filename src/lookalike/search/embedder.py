"""Turning queries of every kind into vectors in a version's space."""

import hashlib
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats
from lookalike.collections.version import Version
from lookalike.collections.view_table import to_table
from lookalike.encoders.prepare import Prepared, prepare
from lookalike.encoders.runtimes.choose import Runtime
from lookalike.encoders.runtimes.shared import shared_runtime
from lookalike.errors import (
    IncompatibleError,
    InvalidInputError,
    LookalikeError,
    UnreadableImageError,
)
from lookalike.images.decode import decode
from lookalike.images.files import read_image
from lookalike.limits import MAX_QUERY_VIEWS
from lookalike.projection import unit
from lookalike.records import Embedding, ItemId, Query, View
from lookalike.search.scoring import view_weights
from lookalike.settings import Settings


class Embedded(NamedTuple):
    """A query's weighted vectors, and the stored image with the same bytes, if there is one."""

    embedding: Embedding
    own: int | None


class Embedder:
    def __init__(self, version: Version, settings: Settings) -> None:
        self._version, self._settings = version, settings
        self._runtime: Runtime | None = None
        self._loading = threading.Lock()

    @property
    def runtime(self) -> Runtime:
        """Loaded on first use: a search by id or by a stored file needs no network."""
        with self._loading:
            if self._runtime is None:
                self._runtime = shared_runtime(self._version.encoder, self._settings)
            return self._runtime

    def __call__(self, queries: Sequence[Query]) -> list[Embedded | LookalikeError]:
        """Embed the queries, with one call of the network for all that need it."""
        begun = [self._begin(query) for query in queries]
        canvases = [each.canvases for each in begun if isinstance(each, Prepared)]
        encoded = iter(self._encode(canvases) if canvases else ())
        return [
            self._finish(each.views, next(encoded)) if isinstance(each, Prepared) else each
            for each in begun
        ]

    def _begin(self, query: Query) -> Embedded | Prepared | LookalikeError:
        try:
            if isinstance(query, Embedding):
                return Embedded(self._weighted(query.views, self._checked(query)), None)
            if isinstance(query, ItemId):
                return self._stored(self._version.locate(query.id)[1])
            data = read_image(query)
            own = self._version.items.image_with(hashlib.sha256(data).digest())
            if own is not None:
                return self._stored(own)
            return prepare(decode(data), self._version.encoder.record.preparation)
        except LookalikeError as error:
            return error

    def _stored(self, image: int) -> Embedded:
        return Embedded(self._version.embedding(image), image)

    def _encode(self, canvases: Sequence[np.ndarray]) -> list[Floats]:
        vectors = self._version.projection(self.runtime(np.concatenate(canvases)))
        return np.split(vectors, np.cumsum([len(each) for each in canvases[:-1]]))

    def _finish(self, views: tuple[View, ...], vectors: Floats) -> Embedded | LookalikeError:
        if not np.isfinite(vectors).all():
            return UnreadableImageError("the encoder gave values that are not finite")
        return Embedded(self._weighted(views, vectors), None)

    def _weighted(self, views: tuple[View, ...], vectors: Floats) -> Embedding:
        weights = view_weights(to_table(views), self._version.encoder.record.scoring)
        return Embedding(self._version.manifest.space, views, vectors * weights)

    def _checked(self, embedding: Embedding) -> Floats:
        manifest, count = self._version.manifest, len(embedding.views)
        if embedding.space != manifest.space:
            raise IncompatibleError(
                f"The embedding is from the space {embedding.space!r}, and the collection now uses "
                f"{manifest.space!r}: another encoder or projection. Embed the image again."
            )
        vectors = np.asarray(embedding.vectors, np.float64)
        if not 1 <= count <= MAX_QUERY_VIEWS or vectors.shape != (count, manifest.dimension):
            raise InvalidInputError(
                f"An embedding needs 1 to {MAX_QUERY_VIEWS} views, each with {manifest.dimension} "
                f"values. This one has {count} views, and vectors of shape {vectors.shape}."
            )
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise InvalidInputError("An embedding's vectors must be finite, and not all zero.")
        return unit(vectors).astype(np.float32)
