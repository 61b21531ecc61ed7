"""The one evaluation function: exact ranks in the whole collection, in bounded memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.collections.version import Version
from lookalike.errors import InvalidInputError
from lookalike.evaluation.metrics import average_precision, normalised_average_rank, worst_ranks
from lookalike.evaluation.results import Evaluation, Protocol, QueryResult, QuerySet
from lookalike.search.scoring import score

# Scores held at a time: 256 MB, and as much again while they are expanded.
_BLOCK_SCORES = 64_000_000
_BLOCK_QUERIES = 256


class _Member(NamedTuple):
    """A label that has been found in the collection."""

    id: str
    group: str
    image: int


def evaluate(version: Version, query_set: QuerySet, protocol: Protocol) -> Evaluation:
    members = _locate(version, query_set)
    groups: dict[str, list[_Member]] = defaultdict(list)
    for member in members:
        groups[member.group].append(member)
    left_out = protocol is Protocol.DEFAULT
    queries = [member for member in members if len(groups[member.group]) > left_out]
    if not queries:
        raise InvalidInputError(
            f"The query set {query_set.name!r} has no query: no two of its items share a group."
        )

    copies = np.array(version.copies)
    ranked = int(copies.sum()) - left_out
    cutoff = 99 if protocol is Protocol.METU else 100  # The METU script tests rank < k.
    results = []
    for query, scores in zip(queries, _score_lists(version, queries, copies), strict=True):
        relevant = [m.image for m in groups[query.group] if m is not query or not left_out]
        copies[query.image] -= left_out
        ranks = worst_ranks(scores, copies, np.array(relevant))
        copies[query.image] += left_out
        results.append(
            QueryResult(
                id=query.id,
                group=query.group,
                ranks=tuple(ranks.tolist()),
                ap=average_precision(ranks),
                ap_at_100=average_precision(ranks, cutoff),
                nar=normalised_average_rank(ranks, ranked),
            )
        )
    skipped = len(members) - len(queries)
    return Evaluation.of(query_set.name, version.manifest.version, protocol, results, skipped)


def _locate(version: Version, query_set: QuerySet) -> list[_Member]:
    """A label without an item is an error: leaving it out would flatter the score."""
    found = [(label, version.items.find(label.id)) for label in query_set.labels]
    if missing := [label.id for label, item in found if item is None]:
        raise InvalidInputError(
            f"{len(missing)} of the {len(found)} labels in {query_set.name!r} name no indexed "
            f"image, such as {missing[0]!r}. A path is relative to the folder that was indexed."
        )
    members = (_Member(item[0], label.group, item[1]) for label, item in found if item)
    return list(dict.fromkeys(members))


def _score_lists(
    version: Version, queries: Sequence[_Member], copies: Integers
) -> Iterator[Floats]:
    gallery, scoring = version.gallery, version.encoder.record.scoring
    absent = np.flatnonzero(copies == 0)
    size = max(1, min(_BLOCK_QUERIES, _BLOCK_SCORES // len(gallery)))
    for start in range(0, len(queries), size):
        own = [query.image for query in queries[start : start + size]]
        yield from score(gallery.take(np.array(own)), own, gallery, scoring, absent)
