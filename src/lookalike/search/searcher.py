"""Searching one version of a collection. Every way in goes through this class."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Self, TypeVar

import numpy as np

from lookalike.collections.collection import Collection
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Evaluation, Protocol, QuerySet
from lookalike.limits import DEFAULT_HITS, MAX_HITS
from lookalike.records import CollectionInfo, Embedding, Hit, ImageFile, Item, Query, SearchResult
from lookalike.search.blas import one_blas_thread
from lookalike.search.embedder import Embedded, Embedder
from lookalike.search.retrieve import retrieve
from lookalike.settings import Settings
from lookalike.stores.address import open_store

_T = TypeVar("_T")
_QUERIES_PER_BATCH = 16


def open_collection(name: str | None = None, **settings: object) -> "Searcher":
    """Open the live version of a collection. Keywords are settings, such as `home`."""
    return Searcher(Collection(Settings.load(collection=name, **settings)))


class Searcher:
    """Answers from the version that was live when it was made. Threads may share it."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.version = collection.live()
        self._embed = Embedder(self.version, collection.settings)
        self._store = open_store(self.version.folder, collection.settings)

    def search(self, query: Query, k: int = DEFAULT_HITS) -> SearchResult:
        """Rank the look-alikes of an image (a path or bytes), an `ItemId` or an `Embedding`."""
        return _or_raise(next(self.search_many([query], k)))

    def search_many(
        self, queries: Iterable[Query], k: int = DEFAULT_HITS
    ) -> Iterator[SearchResult | LookalikeError]:
        """Answer in order. A query that fails yields its error, and the rest go on."""
        if not 1 <= k <= MAX_HITS:
            raise InvalidInputError(f"k is {k}, and must be from 1 to {MAX_HITS:,}.")
        waiting = iter(queries)
        while batch := list(itertools.islice(waiting, _QUERIES_PER_BATCH)):
            with one_blas_thread:
                embedded = self._embed(batch)
                answers = [
                    e if isinstance(e, LookalikeError) else self._rank(e, k) for e in embedded
                ]
            yield from answers

    def embed(self, image: ImageFile) -> Embedding:
        with one_blas_thread:
            return _or_raise(self._embed([image])[0]).embedding

    def item(self, id: str) -> Item:
        id, image = self.version.locate(id)
        digest = self.version.items.digest(image)
        return Item(
            version=self.version.manifest.version,
            id=id,
            digest=digest.hex(),
            thumbnail=self.collection.thumbnails.get(digest),
            embedding=self.version.embedding(image),
        )

    def evaluate(
        self,
        query_set: QuerySet,
        protocol: Protocol | str = Protocol.DEFAULT,
        after_query: Callable[[], None] = lambda: None,
    ) -> Evaluation:
        return evaluate(Corpus.of_version(self.version), query_set, Protocol(protocol), after_query)

    def info(self) -> CollectionInfo:
        return self.version.manifest.info(self.collection.name)

    def warm_up(self) -> None:
        """Load the network and touch the store, so that the first caller does not wait for them."""
        side = self.version.encoder.record.preparation.side
        self._embed.runtime(np.zeros((1, side, side, 3), np.uint8))
        self.search(self.version.embedding(0))

    def close(self) -> None:
        self._store.close()
        self.version.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _rank(self, query: Embedded, k: int) -> SearchResult:
        hits: list[Hit] = []
        images, scores = retrieve(self.version, self._store, query.embedding.vectors, query.own, k)
        for image, score in zip(images.tolist(), scores.tolist(), strict=True):
            theirs = self.version.embedding(image)
            mine, its = divmod(
                int((query.embedding.vectors @ theirs.vectors.T).argmax()), len(theirs.views)
            )
            hits += [
                Hit(id, score, query.embedding.views[mine], theirs.views[its])
                for id in self.version.items.ids(image, k - len(hits))
            ]
        return SearchResult(self.version.manifest.version, tuple(hits))


def _or_raise(outcome: _T | LookalikeError) -> _T:
    if isinstance(outcome, LookalikeError):
        raise outcome
    return outcome
