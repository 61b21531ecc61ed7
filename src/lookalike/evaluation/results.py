"""Query sets, and what evaluating one gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import fmean, pvariance
from typing import NoReturn

from lookalike.errors import InvalidInputError


class Protocol(StrEnum):
    """Which items are queries, and which are ranked: see docs/evaluation.md."""

    DEFAULT = "default"
    METU = "metu"
    SPLIT = "split"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InvalidInputError(f"{value!r} is no protocol. Give {', '.join(cls)}.")


class Split(StrEnum):
    TRAIN = "train"
    TEST = "test"


@dataclass(frozen=True)
class Label:
    id: str
    group: str
    split: Split | None = None


@dataclass(frozen=True)
class QuerySet:
    name: str
    labels: tuple[Label, ...]


@dataclass(frozen=True)
class QueryResult:
    id: str
    group: str
    ranks: tuple[int, ...]
    ap: float
    ap_at_100: float
    nar: float


@dataclass(frozen=True)
class Evaluation:
    """The means over a query set. `skipped` counts labelled items to which nothing is relevant."""

    query_set: str
    version: str
    protocol: Protocol
    queries: int
    skipped: int
    map: float
    map_at_100: float
    nar: float
    nar_std: float
    nar_variance: float
    recall_at_1: float
    recall_at_10: float
    recall_at_100: float
    found_at_100: float
    scda_map_at_1: float
    scda_map_at_5: float
    per_query: tuple[QueryResult, ...] = field(repr=False)

    @classmethod
    def of(
        cls,
        query_set: str,
        version: str,
        protocol: Protocol,
        results: Iterable[QueryResult],
        skipped: int,
    ) -> Evaluation:
        each = tuple(results)
        variance = pvariance([query.nar for query in each])
        return cls(
            query_set=query_set,
            version=version,
            protocol=protocol,
            queries=len(each),
            skipped=skipped,
            map=fmean(query.ap for query in each),
            map_at_100=fmean(query.ap_at_100 for query in each),
            nar=fmean(query.nar for query in each),
            nar_std=variance**0.5,
            nar_variance=variance,
            recall_at_1=fmean(query.ranks[0] <= 1 for query in each),
            recall_at_10=fmean(query.ranks[0] <= 10 for query in each),
            recall_at_100=fmean(query.ranks[0] <= 100 for query in each),
            found_at_100=fmean(fmean(rank <= 100 for rank in query.ranks) for query in each),
            scda_map_at_1=fmean(_scda_precision(query.ranks, 1) for query in each),
            scda_map_at_5=fmean(_scda_precision(query.ranks, 5) for query in each),
            per_query=each,
        )


def _scda_precision(ranks: tuple[int, ...], k: int) -> float:
    """AP@k divided by the hits among the first k, and not by all that are relevant."""
    return fmean([place / rank for place, rank in enumerate(ranks[:k], 1) if rank <= k] or [0])
