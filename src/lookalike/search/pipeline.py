"""From queries to hits: ask, retrieve, score exactly, fuse, and give each mark once."""

import itertools
from collections.abc import Iterable, Iterator

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.limits import MAX_HITS
from lookalike.records import By, Hit, Query, SearchResult, several
from lookalike.search.blas import one_blas_thread
from lookalike.search.criteria import Criteria
from lookalike.search.hits import HitMaker
from lookalike.search.question import Asker, Question
from lookalike.search.ranking import Ranker

_QUERIES_PER_BATCH = 16


def search_many(
    queries: Iterable[Query], k: int, criteria: Criteria, fold: bool, by: By | None = None
) -> Iterator[SearchResult | LookalikeError]:
    if not 1 <= k <= MAX_HITS:
        raise InvalidInputError(f"k is {k}, and must be from 1 to {MAX_HITS:,}.")
    ask = Asker(criteria, by)
    for batch in itertools.batched(several(queries), _QUERIES_PER_BATCH, strict=False):
        with one_blas_thread:
            answers = [_answer(question, k, criteria, fold) for question in ask(batch)]
        yield from answers


def _answer(
    question: Question | LookalikeError, k: int, criteria: Criteria, fold: bool
) -> SearchResult | LookalikeError:
    if isinstance(question, LookalikeError):
        return question
    try:
        ranker = Ranker(question, criteria)
    except InvalidInputError as error:
        return error
    make, least = HitMaker(question, criteria, ranker.background, fold), criteria.scope.min_score
    hits: list[Hit] = []
    seen: set[str] = set()
    for found in ranker.ranked(k):
        if least is not None and not ranker.lists and found.score < least:
            break
        if found.mark.id not in seen:
            hits.append(hit := make(found, seen))
            seen.update(each.id for each in hit.records())
            if len(hits) == k:
                break
    hits.sort(key=lambda hit: -hit.score)  # A deeper pass may find what the first missed.
    views = question.picture.embedding.views if question.picture else ()
    return SearchResult(
        criteria.snapshot.version.name, tuple(hits), views, ranker.scope(), question.read
    )
