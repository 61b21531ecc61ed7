"""From queries to hits: embed, retrieve, score exactly, and give each mark once."""

import itertools
from collections.abc import Iterable, Iterator

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.index.gallery import Gallery
from lookalike.limits import MAX_HITS
from lookalike.records import Copy, Crop, Hit, Part, Query, SearchResult, Text, ViewKind, several
from lookalike.search.blas import one_blas_thread
from lookalike.search.calibration import backgrounds
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedded, Embedder
from lookalike.search.retrieve import Retrieval
from lookalike.search.scoring import best_pair
from lookalike.search.words import WORDS_SCORING

_QUERIES_PER_BATCH = 16


def search_many(
    queries: Iterable[Query], k: int, criteria: Criteria, fold: bool
) -> Iterator[SearchResult | LookalikeError]:
    if not 1 <= k <= MAX_HITS:
        raise InvalidInputError(f"k is {k}, and must be from 1 to {MAX_HITS:,}.")
    embed = Embedder(criteria.snapshot)
    for batch in itertools.batched(several(queries), _QUERIES_PER_BATCH, strict=False):
        with one_blas_thread:
            answers = [
                each if isinstance(each, LookalikeError) else _rank(query, each, k, criteria, fold)
                for query, each in zip(batch, embed(batch), strict=True)
            ]
        yield from answers


def _rank(query: Query, embedded: Embedded, k: int, criteria: Criteria, fold: bool) -> SearchResult:
    snapshot, (mine, own), least = criteria.snapshot, embedded, criteria.scope.min_score
    is_text = isinstance(query, Text)
    scoring = WORDS_SCORING if is_text else snapshot.encoder.record.scoring
    # The neighbours of a crop or a part would bring back what it leaves out, and those of a
    # scene whatever lies around the mark.
    scene = any(view.kind is ViewKind.REGION for view in mine.views)
    if least is not None or scene or isinstance(query, Crop | Part):
        scoring = scoring.model_copy(update={"neighbours": 0})
    retrieval = Retrieval(snapshot, criteria.selection, mine.vectors, own, scoring, exact=is_text)
    [background] = backgrounds(Gallery.of([mine.vectors]), snapshot.sample)
    hits: list[Hit] = []
    seen: set[str] = set()
    for image, score in retrieval.ranked(k):
        if least is not None and score < least:
            break
        unseen = (pair for pair in criteria.passing(image) if pair[0].id not in seen)
        if found := list(itertools.islice(unseen, None if fold else k - len(hits))):
            copies = tuple(Copy(mark.id, mark.record, mark.names) for mark, _ in found)
            seen.update(each.id for each in copies)
            direct, ours, theirs = best_pair(mine, snapshot.embedding(image), image == own)
            evidence = score, direct if scoring.neighbours else score, found[0][1].hex()
            rest = copies if fold else (), background.false_matches(direct) if background else None
            hits += [
                Hit(each.id, *evidence, ours, theirs, each.metadata, *rest, each.names)
                for each in (copies[:1] if fold else copies)
            ]
        if len(hits) == k:
            break
    hits.sort(key=lambda hit: -hit.score)  # A deeper pass may find what the first missed.
    return SearchResult(snapshot.version.name, tuple(hits), mine.views, criteria.scope)
