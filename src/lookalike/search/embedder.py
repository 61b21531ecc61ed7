"""Turning queries of every kind into vectors in a version's space."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, unit
from lookalike.encoders.prepare import Prepared, prepare, prepare_query
from lookalike.errors import (
    IncompatibleError,
    InvalidInputError,
    LookalikeError,
    UnreadableImageError,
)
from lookalike.images.crop import WHOLE, in_fractions, uncropped
from lookalike.images.decode import decoded
from lookalike.images.files import read_image
from lookalike.images.lines import Sheet
from lookalike.index.encoding import NOT_FINITE
from lookalike.index.view_table import to_table
from lookalike.index.weights import weighted
from lookalike.limits import MAX_QUERY_VIEWS
from lookalike.records import (
    QUERY_KINDS,
    Crop,
    Embedding,
    ItemId,
    Part,
    Picture,
    Text,
    View,
    ViewKind,
)
from lookalike.search.words import embed_words
from lookalike.storage.snapshot import Snapshot


class Embedded(NamedTuple):
    """A query's weighted vectors, and the stored image with the same bytes, if there is one.

    `sheet` is its picture for the reader, if it has one and the encoder reads.
    """

    embedding: Embedding
    own: int | None = None
    sheet: Sheet | None = None


class _Pending(NamedTuple):
    """Views that the network has yet to see, and the stored image that has the query's others."""

    prepared: Prepared
    sheet: Sheet | None
    own: int | None = None


class Embedder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._space = snapshot, snapshot.space
        self._record = snapshot.encoder.record

    def __call__(self, queries: Sequence[Picture]) -> list[Embedded | LookalikeError]:
        """Embed the queries, with one call of the network for all that need it."""
        begun = [self._begin(query) for query in queries]
        canvases = [each.prepared.canvases for each in begun if isinstance(each, _Pending)]
        encoded = iter(self._encode(canvases) if canvases else ())
        embedded = (
            self._finish(each, next(encoded)) if isinstance(each, _Pending) else each
            for each in begun
        )
        return [
            _only(query.kind, each)
            if isinstance(query, Part) and isinstance(each, Embedded)
            else each
            for query, each in zip(queries, embedded, strict=True)
        ]

    def _begin(self, query: Picture, widen: bool = True) -> Embedded | _Pending | LookalikeError:
        """`widen` adds the views that only a query has."""
        try:
            match query:
                case Part(mark):
                    self._require_parts()
                    return self._begin(mark, widen=False)
                case Embedding():
                    return Embedded(self._weighted(query.views, self._checked(query)))
                case ItemId(id):
                    return self._stored(*self._snapshot.locate(id)[1])
                case Text(words):
                    vector = embed_words(words, self._snapshot)
                    return Embedded(self._weighted((View(ViewKind.WHOLE, WHOLE),), vector))
                case Crop():
                    return self._prepared(self._source(query), query.box, widen)
            return self._file(read_image(query), widen)
        except LookalikeError as error:
            return error

    def _stored(self, *images: int) -> Embedded:
        """A mark with several images asks with the views of them all."""
        return Embedded(self._snapshot.embedding(*images), images[0])

    def _file(self, data: bytes, widen: bool) -> Embedded | _Pending:
        own = self._snapshot.image_with(hashlib.sha256(data).digest())
        if own is None:
            return self._prepared(data, WHOLE, widen)
        scoring = self._record.scoring
        sheet = None
        if self._record.reads or (widen and (scoring.regions or scoring.turned_weight)):
            (views, canvases), sheet, _ = self._prepared(data, WHOLE, widen)
            if rows := [row for row, view in enumerate(views) if view.kind in QUERY_KINDS]:
                return _Pending(Prepared(views[rows[0] :], canvases[rows[0] :]), sheet, own)
        return self._stored(own)._replace(sheet=sheet)

    def _source(self, crop: Crop) -> bytes:
        if not isinstance(crop.image, ItemId):
            return read_image(crop.image)
        if not in_fractions(crop.box):
            raise InvalidInputError("Crop a stored item in fractions of its size, from 0 to 1.")
        id, _ = self._snapshot.locate(crop.image.id)
        return self._snapshot.thumbnail(self._snapshot.mark(id).images[0].digest)

    def _prepared(self, data: bytes, crop: Sequence[float], widen: bool) -> _Pending:
        record = self._record
        with decoded(data, crop) as (pixels, box):
            views, canvases = (
                prepare_query(pixels, record) if widen else prepare(pixels, record.preparation)
            )
            sheet = Sheet.of(pixels, views[0].box) if record.reads else None
        return _Pending(Prepared(tuple(uncropped(view, box) for view in views), canvases), sheet)

    def _encode(self, canvases: Sequence[np.ndarray]) -> list[Floats]:
        vectors = self._space.projection(self._space.runtime()(np.concatenate(canvases)))
        return np.split(vectors, np.cumsum([len(each) for each in canvases[:-1]]))

    def _finish(self, pending: _Pending, vectors: Floats) -> Embedded | LookalikeError:
        if not np.isfinite(vectors).all():
            return UnreadableImageError(NOT_FINITE)
        new = self._weighted(pending.prepared.views, vectors)
        if pending.own is None:
            return Embedded(new, None, pending.sheet)
        stored = self._snapshot.embedding(pending.own)
        both = stored.views + new.views, np.concatenate([stored.vectors, new.vectors])
        return Embedded(Embedding(new.space, *both), pending.own, pending.sheet)

    def _weighted(self, views: tuple[View, ...], vectors: Floats) -> Embedding:
        rows = weighted(vectors, to_table(views), self._record.scoring, self._space.projection)
        return Embedding(self._space.fit.fingerprint, views, rows)

    def _require_parts(self) -> None:
        record = self._record
        if not record.preparation.views:
            raise InvalidInputError(f"The encoder {record.name} cuts no parts. Use a crop.")

    def _checked(self, embedding: Embedding) -> Floats:
        index, count = self._snapshot.version.index, len(embedding.views)
        if embedding.space != index.fingerprint:
            raise IncompatibleError(
                f"The embedding is from the space {embedding.space!r}, and the collection now uses "
                f"{index.fingerprint!r}: another encoder or projection. Embed the image again."
            )
        vectors = np.asarray(embedding.vectors, np.float64)
        shape = count, index.dimension or vectors.shape[-1]  # An empty space has no dimension yet.
        if not 1 <= count <= MAX_QUERY_VIEWS or vectors.shape != shape:
            raise InvalidInputError(
                f"An embedding needs 1 to {MAX_QUERY_VIEWS} views, each with {index.dimension} "
                f"values. This one has {count} views, and vectors of shape {vectors.shape}."
            )
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise InvalidInputError("An embedding's vectors must be finite, and not all zero.")
        return unit(vectors).astype(np.float32)


def _only(kind: str, mark: Embedded) -> Embedded:
    """The part that was asked for counts as much as a whole mark."""
    whole = mark.embedding
    rows = [row for row, view in enumerate(whole.views) if view.kind == kind]
    part = Embedding(
        whole.space, tuple(whole.views[row] for row in rows), unit(whole.vectors[rows])
    )
    return Embedded(part, None, mark.sheet) if rows else mark
