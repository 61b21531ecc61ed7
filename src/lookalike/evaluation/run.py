"""A query set under a protocol: who asks, what is ranked, and what is relevant."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.errors import InvalidInputError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.results import Protocol, QuerySet, Split
from lookalike.index.gallery import Gallery
from lookalike.search.scoring import score

# Scores held at a time: 400 MB.
_BLOCK_SCORES = 100_000_000
_BLOCK_QUERIES = 256


class Member(NamedTuple):
    """A label that has been found in the corpus."""

    id: str
    group: str
    split: Split | None
    column: int


class Ranking(NamedTuple):
    """One query's score for every column, and which of them are ranked."""

    query: Member
    relevant: list[Member]
    scores: Floats
    ranked: Flags


class EvaluationRun:
    def __init__(self, corpus: Corpus, query_set: QuerySet, protocol: Protocol) -> None:
        self._corpus, self._left_out = corpus, protocol is Protocol.DEFAULT
        asking = ranked = _locate(corpus, query_set)
        self._ranked = corpus.ranked.copy()
        if protocol is Protocol.SPLIT:
            asking, ranked = _split(corpus, query_set.name, asking)
            self._ranked[:] = False
        # By picture a word mark asks nothing, and is ranked last.
        self._ranked[[member.column for member in ranked]] = True
        self._groups: dict[str, list[Member]] = defaultdict(list)
        for member in ranked:
            self._groups[member.group].append(member)
        self._queries = [
            each
            for each in asking
            if len(self._groups[each.group]) > self._left_out and corpus.ranked[each.column]
        ]
        if not self._queries:
            raise InvalidInputError(
                f"The query set {query_set.name!r} has no query: no two of its items share a group"
                + (", or all are word marks." if corpus.rescore is None else ".")
            )
        self.skipped = len(asking) - len(self._queries)
        self.ranked = int(self._ranked.sum()) - self._left_out

    def rankings(self) -> Iterator[Ranking]:
        """A ranking is valid until the next is asked for."""
        corpus, ranked = self._corpus, self._ranked
        for query, vectors, scores in self._by_picture():
            if corpus.rescore:
                scores = corpus.rescore(query.column, vectors, scores, ranked)
            group = self._groups[query.group]
            relevant = [each for each in group if each is not query or not self._left_out]
            was_ranked = ranked[query.column]
            ranked[query.column] &= not self._left_out
            yield Ranking(query, relevant, scores, ranked)
            ranked[query.column] = was_ranked

    def best(self, ranking: Ranking, k: int) -> list[tuple[str, float]]:
        """The ids and scores of a ranking's first `k` items."""
        columns = np.flatnonzero(ranking.ranked)
        scores, count = ranking.scores[columns], min(k, len(columns))
        relevant = np.isin(columns, [member.column for member in ranking.relevant])
        near = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
        first = near[np.lexsort((relevant[near], -scores[near]))[:k]]
        return list(
            zip(self._corpus.items.ids(columns[first]), scores[first].tolist(), strict=True)
        )

    def _by_picture(self) -> Iterator[tuple[Member, Floats, Floats]]:
        """Each query, its vectors, and its score for each column. It takes a block at a time."""
        corpus, gallery = self._corpus, self._corpus.gallery
        absent = np.ones(len(gallery), bool)
        absent[corpus.images[self._ranked[corpus.columns]]] = False
        size = max(1, min(_BLOCK_QUERIES, _BLOCK_SCORES // (len(gallery) or 1)))
        for block in itertools.batched(self._queries, size, strict=False):
            images = [corpus.images_of(query.column) for query in block]
            vectors = [gallery.take(each).vectors for each in images]
            own = [int(each[0]) for each in images if len(each)]
            lists: Iterator[Floats] = iter(())
            if own:
                queries = Gallery.of([each for each in vectors if len(each)])
                lists = iter(score(queries, own, gallery, corpus.scoring, np.flatnonzero(absent)))
            for query, its in zip(block, vectors, strict=True):
                scores = np.full(len(self._ranked), -np.inf, np.float32)
                if len(its):
                    np.maximum.at(scores, corpus.columns, next(lists)[corpus.images])
                yield query, its, scores


def _locate(corpus: Corpus, query_set: QuerySet) -> list[Member]:
    """A label without an item is an error: leaving it out would flatter the score."""
    found = [(label, corpus.items.find(label.id)) for label in query_set.labels]
    if missing := [label.id for label, item in found if item is None]:
        raise InvalidInputError(
            f"{len(missing)} of the {len(found)} labels in {query_set.name!r} name no indexed "
            f"image or word mark, such as {missing[0]!r}. A path is relative to the folder that "
            "was indexed."
        )
    members = (Member(item[0], label.group, label.split, item[1]) for label, item in found if item)
    return list(dict.fromkeys(members))


def _split(corpus: Corpus, name: str, members: list[Member]) -> tuple[list[Member], list[Member]]:
    test, train = ([m for m in members if m.split is side] for side in (Split.TEST, Split.TRAIN))
    if not test or not train or len(test) + len(train) < len(members):
        raise InvalidInputError(
            f"The split protocol needs every label of {name!r} marked as train or test, and both "
            "to occur. Add a column named split."
        )
    if seen := [member.id for member in test if corpus.items.was_fitted_on(member.id)]:
        raise InvalidInputError(
            f"The projection was fitted on test images such as {seen[0]!r}, which the split "
            "protocol forbids. Index again with --hold-out and these labels."
        )
    return test, train
