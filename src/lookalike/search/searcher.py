"""Searching one version of a collection. Every way in goes through this class."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Self

import numpy as np

from lookalike.collections.collection import Collection
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Evaluation, Protocol, QuerySet
from lookalike.index.gallery import Gallery
from lookalike.index.stores.address import open_store
from lookalike.limits import DEFAULT_HITS, MAX_HITS
from lookalike.records import (
    CollectionInfo,
    Crop,
    Embedding,
    Finding,
    Hit,
    ImageFile,
    Item,
    Part,
    Query,
    Screening,
    SearchResult,
    Text,
    ViewKind,
    Where,
    several,
)
from lookalike.search.blas import one_blas_thread
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedded, Embedder
from lookalike.search.retrieve import Retrieval
from lookalike.search.scoring import best_pair
from lookalike.search.words import WORDS_SCORING
from lookalike.settings import Settings
from lookalike.watching.ledger import Ledger
from lookalike.watching.watch import Watch

_QUERIES_PER_BATCH = 16


def open_collection(name: str | None = None, **settings: object) -> Searcher:
    """Open the live version of a collection. Keywords are settings, such as `home`."""
    return Searcher(Collection(Settings.load(collection=name, **settings)))


class Searcher:
    """Answers from the version that was live when it was made. Threads may share it.

    Args:
        quick: check large files by their size alone.
    """

    def __init__(self, collection: Collection, quick: bool = True) -> None:
        self.collection = collection
        self.version = collection.live(quick)
        self._embed = Embedder(self.version, collection.thumbnails, collection.settings)
        self._store = open_store(self.version.folder, collection.settings)

    def search(
        self,
        query: Query,
        k: int = DEFAULT_HITS,
        *,
        where: Where = (),
        min_score: float | None = None,
        fold: bool = False,
    ) -> SearchResult:
        """Rank the look-alikes of an image (a path or bytes), or of another kind of `Query`.

        Args:
            where: filters on the metadata, such as `class=9,35`.
            min_score: rank by the direct score, and leave out what is below this.
            fold: give the items that share an image as one hit.
        """
        answers = self.search_many([query], k, where=where, min_score=min_score, fold=fold)
        return _or_raise(next(answers))

    def search_many(
        self,
        queries: Iterable[Query],
        k: int = DEFAULT_HITS,
        *,
        where: Where = (),
        min_score: float | None = None,
        fold: bool = False,
    ) -> Iterator[SearchResult | LookalikeError]:
        """Answer in order. A query that fails yields its error, and the rest go on."""
        if not 1 <= k <= MAX_HITS:
            raise InvalidInputError(f"k is {k}, and must be from 1 to {MAX_HITS:,}.")
        criteria = Criteria(self.collection.name, self.version, where, min_score)
        for batch in itertools.batched(several(queries), _QUERIES_PER_BATCH, strict=False):
            with one_blas_thread:
                answers = [
                    e if isinstance(e, LookalikeError) else self._rank(query, e, k, criteria, fold)
                    for query, e in zip(batch, self._embed(batch), strict=True)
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
            metadata=self.version.items.metadata(id),
        )

    def report(self, findings: Sequence[Finding], format: str = "html") -> bytes:
        """Return a file's bytes: `html`, `csv`, or `labels` with a group for each finding."""
        from lookalike.reports.render import render  # A search should not wait for Jinja.

        return render(findings, format, self.version, self.collection.thumbnails)

    def watch(
        self,
        name: str,
        marks: Mapping[str, ImageFile] | Iterable[tuple[str, ImageFile]],
        *,
        where: Where = (),
        min_score: float | None = None,
        max_false_matches: float | None = None,
        from_now: bool = False,
    ) -> Screening:
        """Screen named marks against what they have not met. Alerts recur until acknowledged.

        Args:
            name: of the watch, which remembers what was screened and reported.
            min_score: report by the direct score, and not by false matches.
            max_false_matches: in 10,000, as in `Hit.false_matches`. The default is 6.
            from_now: for marks that are new to the watch, report nothing that is already there.
        """
        bounds = min_score, max_false_matches
        criteria = Criteria.of_watch(self.collection.name, self.version, where, *bounds)
        with Ledger.of(self.collection, name, create=True) as ledger:
            return Watch(ledger, self.version, self._embed, criteria).run(
                marks.items() if isinstance(marks, Mapping) else marks, from_now
            )

    def acknowledge(self, name: str, keys: Iterable[str]) -> None:
        """Record alerts as delivered: a list of keys all together, an iterator's one by one."""
        with (
            Ledger.of(self.collection, name, create=False) as ledger,
            nullcontext() if isinstance(keys, Iterator) else ledger.transaction(),
        ):
            ledger.acknowledge(several(keys))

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

    def _rank(
        self, query: Query, embedded: Embedded, k: int, criteria: Criteria, fold: bool
    ) -> SearchResult:
        version, (mine, own), least = self.version, embedded, criteria.scope.min_score
        scoring = WORDS_SCORING if isinstance(query, Text) else version.encoder.record.scoring
        # The neighbours of a crop or a part would bring back what it leaves out, and those of a
        # scene whatever lies around the mark.
        scene = any(view.kind is ViewKind.REGION for view in mine.views)
        if least is not None or scene or isinstance(query, Crop | Part):
            scoring = scoring.model_copy(update={"neighbours": 0})
        where, exact = criteria.filter.conditions, isinstance(query, Text)
        retrieval = Retrieval(version, self._store, mine.vectors, own, scoring, where, exact)
        [background] = version.backgrounds(Gallery.of([mine.vectors]))
        hits: list[Hit] = []
        for image, score in retrieval.ranked(k):
            if least is not None and score < least:
                break
            if copies := criteria.passing(image, None if fold else k - len(hits)):
                direct, ours, theirs = best_pair(mine, version.embedding(image), image == own)
                scores = score, direct if scoring.neighbours else score
                digest, folded = version.items.digest(image).hex(), tuple(copies) if fold else ()
                chance = background.false_matches(direct) if background else None
                hits += [
                    Hit(item.id, *scores, digest, ours, theirs, item.metadata, folded, chance)
                    for item in (copies[:1] if fold else copies)
                ]
            if len(hits) == k:
                break
        hits.sort(key=lambda hit: -hit.score)  # A deeper pass may find what the first missed.
        return SearchResult(version.manifest.version, tuple(hits), mine.views, criteria.scope)


def _or_raise[T](outcome: T | LookalikeError) -> T:
    if isinstance(outcome, LookalikeError):
        raise outcome
    return outcome
