"""A query set under a protocol: who asks, what is ranked, and what is relevant."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.errors import InvalidInputError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.results import Protocol, QuerySet, Split
from lookalike.index.gallery import Gallery, to_offsets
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
    """One query's score for every column, and how many ranked items each stands for."""

    query: Member
    relevant: list[Member]
    scores: Floats
    copies: Integers


class EvaluationRun:
    def __init__(self, corpus: Corpus, query_set: QuerySet, protocol: Protocol) -> None:
        self._corpus, self._left_out = corpus, protocol is Protocol.DEFAULT
        asking = ranked = _locate(corpus, query_set)
        self._copies = np.array(corpus.copies)
        self._only: set[str] | None = None
        if protocol is Protocol.SPLIT:
            asking, ranked = _split(corpus, query_set.name, asking)
            columns = {member.id: member.column for member in ranked}
            self._copies = np.bincount(list(columns.values()), minlength=len(corpus.copies))
            self._only = set(columns)
        self._groups: dict[str, list[Member]] = defaultdict(list)
        for member in ranked:
            self._groups[member.group].append(member)
        self._queries = [each for each in asking if len(self._groups[each.group]) > self._left_out]
        if not self._queries:
            raise InvalidInputError(
                f"The query set {query_set.name!r} has no query: no two of its items share a group."
            )
        self.skipped = len(asking) - len(self._queries)
        self.ranked = int(self._copies.sum()) - self._left_out

    def rankings(self) -> Iterator[Ranking]:
        """Score a block of queries at a time. A ranking is valid until the next is asked for."""
        corpus, gallery = self._corpus, self._corpus.gallery
        bundled = np.fromiter(itertools.chain(*corpus.bundles), np.int64)
        offsets = to_offsets(list(map(len, corpus.bundles)))
        ranked = self._copies[: len(gallery)] > 0
        ranked[bundled[np.repeat(self._copies[len(gallery) :] > 0, np.diff(offsets))]] = True
        size = max(1, min(_BLOCK_QUERIES, _BLOCK_SCORES // len(gallery)))
        for start in range(0, len(self._queries), size):
            block = self._queries[start : start + size]
            images = [corpus.images(query.column) for query in block]
            queries = Gallery.of([gallery.take(np.array(each)).vectors for each in images])
            own = [each[0] for each in images]
            lists = score(queries, own, gallery, corpus.scoring, np.flatnonzero(~ranked))
            for query, scores in zip(block, lists, strict=True):
                if len(bundled):
                    scores = np.append(scores, np.maximum.reduceat(scores[bundled], offsets[:-1]))
                group = self._groups[query.group]
                relevant = [each for each in group if each is not query or not self._left_out]
                self._copies[query.column] -= self._left_out
                yield Ranking(query, relevant, scores, self._copies)
                self._copies[query.column] += self._left_out

    def best(self, ranking: Ranking, k: int) -> list[tuple[str, float]]:
        """The ids and scores of a ranking's first `k` items."""
        count = min(k + 1, len(ranking.scores))
        columns = np.argpartition(ranking.scores, -count)[-count:]
        items = [
            (id, float(ranking.scores[column]))
            for column in columns.tolist()
            for id in self._corpus.names.ids(column)
            if (self._only is None or id in self._only)
            and not (self._left_out and id == ranking.query.id)
        ]
        relevant = {member.id for member in ranking.relevant}
        return sorted(items, key=lambda item: (-item[1], item[0] in relevant))[:k]


def _locate(corpus: Corpus, query_set: QuerySet) -> list[Member]:
    """A label without an item is an error: leaving it out would flatter the score."""
    found = [(label, corpus.names.find(label.id)) for label in query_set.labels]
    if missing := [label.id for label, item in found if item is None]:
        raise InvalidInputError(
            f"{len(missing)} of the {len(found)} labels in {query_set.name!r} name no indexed "
            f"image, such as {missing[0]!r}. A path is relative to the folder that was indexed."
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
    if seen := [member.id for member in test if corpus.fitted_on(member.id)]:
        raise InvalidInputError(
            f"The projection was fitted on test images such as {seen[0]!r}, which the split "
            "protocol forbids. Index again with --hold-out and these labels."
        )
    return test, train
