"""Searching several collections as one."""

import dataclasses
import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

from lookalike.catalog.marks import StoredMark
from lookalike.collection import Collection, open_collection, or_raise
from lookalike.errors import InvalidInputError, LookalikeError, NotFoundError, UnknownFieldError
from lookalike.images.files import read_image
from lookalike.limits import DEFAULT_HITS, MAX_COLLECTIONS, MAX_QUERY_NAMES
from lookalike.records import (
    Cover,
    Crop,
    Embedding,
    Finding,
    Hit,
    ItemId,
    Name,
    Part,
    Query,
    SearchResult,
    Text,
    several,
)
from lookalike.search.criteria import Criteria
from lookalike.search.scoring import COPY
from lookalike.storage.snapshot import Snapshot


def open_collections(names: Iterable[str], **settings: Any) -> Federation:
    """Open collections for one search. Further keywords are settings, such as `home`."""
    return Federation([open_collection(name, **settings) for name in distinct(names)])


def distinct(names: Iterable[str]) -> list[str]:
    listed: list[str] = list(dict.fromkeys(several(names)))
    if not 1 <= len(listed) <= MAX_COLLECTIONS:
        raise InvalidInputError(
            f"A search covers 1 to {MAX_COLLECTIONS} collections, not {len(listed)}."
        )
    return listed


class Federation:
    """Its methods are those of `Collection`. Each hit names the collection that it is from."""

    def __init__(self, collections: Sequence[Collection]) -> None:
        self._collections = collections

    def search(self, query: Query, k: int = DEFAULT_HITS, **options: Any) -> SearchResult:
        if len(self._collections) == 1:
            return self._collections[0].search(query, k, **options)
        return or_raise(next(self.search_many([query], k, **options)))

    def search_many(
        self, queries: Iterable[Query], k: int = DEFAULT_HITS, **options: Any
    ) -> Iterator[SearchResult | LookalikeError]:
        if len(self._collections) == 1:
            yield from self._collections[0].search_many(queries, k, **options)
            return
        options["where"] = tuple(several(options.get("where", ())))
        for query in several(queries):
            try:
                yield self._search(_reusable(query), k, options)
            except LookalikeError as error:
                yield error

    def report(
        self, findings: Sequence[Finding], format: str = "html", cover: Cover | None = None
    ) -> bytes:
        from lookalike.reports.render import render  # A search should not wait for Jinja.

        return render(
            findings, format, cover or Cover(), [each.snapshot() for each in self._collections]
        )

    def close(self) -> None:
        for collection in self._collections:
            collection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _search(self, query: Query, k: int, options: dict[str, Any]) -> SearchResult:
        results, unknown = [], []
        for collection in self._collections:
            try:
                results.append(collection.search(self._for(collection, query), k, **options))
            except UnknownFieldError as error:
                unknown.append(error)
                results.append(_unsearched(collection.snapshot(), options["where"]))
            except LookalikeError as error:
                raise type(error)(f"In {collection.folder.name!r}: {error}") from error
        if len(unknown) == len(results):
            raise unknown[0]
        encoders = {each.snapshot().encoder.record.name for each in self._collections}
        return _merged(
            results, k, comparable=len(encoders) == 1 or not any(r.views for r in results)
        )

    def _for(self, asked: Collection, query: Any, whole: bool = True) -> Any:
        """An id is of the first collection that has it. Others get its wording and thumbnail."""
        match query:
            case Name(image=image) if image is not None:
                return dataclasses.replace(query, image=self._for(asked, image, whole=False))
            case Crop(image):
                return dataclasses.replace(query, image=self._for(asked, image, whole=False))
            case Part(mark):
                return dataclasses.replace(query, mark=self._for(asked, mark, whole=False))
            case ItemId(id):
                for home in self._collections:
                    with suppress(NotFoundError):
                        stored = home.snapshot().mark(id)
                        return query if home is asked else _as_query(home, stored, whole)
        return query


def _as_query(home: Collection, mark: StoredMark, with_names: bool) -> Query:
    picture = home.item(mark.id).thumbnail or None
    worded = with_names and (picture is None or home.snapshot().encoder.record.reads)
    if texts := [text for text, _ in mark.wordings() if worded]:
        return Name(texts[:MAX_QUERY_NAMES], picture)
    if picture is None:
        raise InvalidInputError(f"The mark {mark.id!r} has no image to search by.")
    return picture


def _unsearched(snapshot: Snapshot, where: tuple[str, ...]) -> SearchResult:
    """Of a collection that has no field for a filter."""
    scope = Criteria.of(snapshot).scope
    counts = snapshot.version.counts
    waiting, lacking = (
        counts.without_image - counts.word_marks,
        counts.searchable + counts.word_marks,
    )
    scope = dataclasses.replace(scope, where=where, without_image=waiting, lacking_field=lacking)
    return SearchResult(snapshot.version.name, (), (), scope)


def _reusable(query: Any) -> Any:
    """An open file can be read only once."""
    match query:
        case None | ItemId() | Embedding() | Text():
            return query
        case Name(image=image) | Crop(image):
            return dataclasses.replace(query, image=_reusable(image))
        case Part(mark):
            return dataclasses.replace(query, mark=_reusable(mark))
    return read_image(query)


def _merged(results: Sequence[SearchResult], k: int, comparable: bool) -> SearchResult:
    """Each collection keeps its own order. Scores of different encoders have different scales."""

    def key(hit: Hit) -> tuple[float, float]:
        unknown = 0 if hit.score >= COPY else math.inf
        chance = unknown if hit.false_matches is None else hit.false_matches
        return 0 if comparable else chance, -hit.score

    hits = itertools.islice(heapq.merge(*(result.hits for result in results), key=key), k)
    scopes = [result.scope for result in results]
    counted = "items", "without_image", "unreadable", "lacking_field", "unread"
    totals: dict[str, Any] = {name: sum(getattr(s, name) for s in scopes) for name in counted}
    scope = dataclasses.replace(
        scopes[0],
        collection=", ".join(scope.collection for scope in scopes),
        min_score=max((s.min_score for s in scopes if s.min_score is not None), default=None),
        updated=min(scope.updated for scope in scopes),
        unmatched=tuple(f"In {s.collection}: {note}" for s in scopes for note in s.unmatched),
        **totals,
    )
    read = next((result.read for result in results if result.read), "")
    version = ", ".join(result.version for result in results)
    return SearchResult(version, tuple(hits), max((r.views for r in results), key=len), scope, read)
