"""The API's calls, each a thin edge around a `Searcher`."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from lookalike.collections.collection import Collection
from lookalike.errors import DeadlineError, InvalidInputError, LookalikeError
from lookalike.limits import DEFAULT_HITS
from lookalike.search.searcher import Searcher
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceServicer
from lookalike.wire.convert import optional
from lookalike.wire.evaluations import read_protocol, read_query_set, write_evaluation
from lookalike.wire.queries import read_query, write_embedding
from lookalike.wire.results import (
    read_finding,
    write_info,
    write_item,
    write_result,
    write_screening,
)
from lookalike.wire.status import status_code
from lookalike_services.grpc.streams import in_order
from lookalike_services.server.limiter import ConcurrencyLimiter
from lookalike_services.server.live import LiveCollections

_WAITING_JOBS = 4
_STREAMS = 64
# The queries of one stream that run at once, and so can share a batch of the network.
_AHEAD = 8


class Caller(Protocol):
    """What a call needs of gRPC's context. The web page's requests have one of their own."""

    def time_remaining(self) -> float | None: ...

    def is_active(self) -> bool: ...


class Servicer(LookalikeServiceServicer):
    """Evaluations and watches take turns at gates of their own, so that no search waits for one."""

    def __init__(self, live: LiveCollections) -> None:
        self._live = live
        self._queries = ConcurrencyLimiter("query", live.settings.concurrency, live.settings.queue)
        self._evaluations = ConcurrencyLimiter("evaluation", 1, _WAITING_JOBS)
        self._watches = ConcurrencyLimiter("watch", 1, _WAITING_JOBS)
        self._streams = ConcurrencyLimiter("stream", _STREAMS, 0)
        self._ahead = min(_AHEAD, live.settings.concurrency)
        gates = self._queries, self._evaluations, self._watches, self._streams
        self.capacity = sum(gate.capacity for gate in gates)

    def Search(self, request: pb.SearchRequest, context: Caller) -> pb.SearchResponse:
        k = request.k if request.HasField("k") else DEFAULT_HITS
        least = request.min_score if request.HasField("min_score") else None
        with self.admitted(request.collection, context) as searcher:
            query = read_query(request)
            return write_result(
                searcher.search(query, k, where=request.where, min_score=least, fold=request.fold)
            )

    def BatchSearch(
        self, request_iterator: Iterator[pb.BatchSearchRequest], context: Caller
    ) -> Iterator[pb.BatchSearchResponse]:
        def answer(request: pb.BatchSearchRequest) -> pb.BatchSearchResponse:
            try:
                return pb.BatchSearchResponse(result=self.Search(request.search, context))
            except LookalikeError as error:
                failure = pb.Failure(code=status_code(error).name, message=str(error))
                return pb.BatchSearchResponse(error=failure)

        with self._streams.turn(None):
            yield from in_order(answer, request_iterator, self._ahead)

    def Embed(self, request: pb.EmbedRequest, context: Caller) -> pb.EmbedResponse:
        with self.admitted(request.collection, context) as searcher:
            embedding = write_embedding(searcher.embed(request.image))
            return pb.EmbedResponse(version=searcher.version.manifest.version, embedding=embedding)

    def GetItem(self, request: pb.GetItemRequest, context: Caller) -> pb.GetItemResponse:
        with self.admitted(request.collection, context) as searcher:
            return write_item(searcher.item(request.id))

    def ListCollections(
        self, request: pb.ListCollectionsRequest, context: Caller
    ) -> pb.ListCollectionsResponse:
        infos = Collection.describe_all(self._live.settings)
        return pb.ListCollectionsResponse(collections=map(write_info, infos))

    def Evaluate(self, request: pb.EvaluateRequest, context: Caller) -> pb.EvaluateResponse:
        if not request.query_sets:
            raise InvalidInputError("An evaluation needs at least one query set.")
        protocol, response = read_protocol(request.protocol), pb.EvaluateResponse()
        with self.admitted(request.collection, context, self._evaluations) as searcher:
            for query_set in map(read_query_set, request.query_sets):
                result = searcher.evaluate(query_set, protocol, lambda: _check_wanted(context))
                response.evaluations.append(write_evaluation(result))
        return response

    def Report(self, request: pb.ReportRequest, context: Caller) -> pb.ReportResponse:
        with self.admitted(request.collection, context) as searcher:
            findings = list(map(read_finding, request.findings))
            return pb.ReportResponse(file=searcher.report(findings, request.format or "html"))

    def Watch(
        self, request_iterator: Iterator[pb.WatchRequest], context: Caller
    ) -> pb.WatchResponse:
        first = next(request_iterator, pb.WatchRequest())
        bounds = optional(first, "min_score", "max_false_matches")
        requests = itertools.chain([first], request_iterator)
        marks = ((mark.name, mark.image) for request in requests for mark in request.marks)
        with self.admitted(first.collection, context, self._watches) as searcher:
            return write_screening(
                searcher.watch(
                    first.name, marks, where=first.where, from_now=first.from_now, **bounds
                )
            )

    def Acknowledge(
        self, request: pb.AcknowledgeRequest, context: Caller
    ) -> pb.AcknowledgeResponse:
        with self.admitted(request.collection, context) as searcher:
            searcher.acknowledge(request.name, request.keys)
        return pb.AcknowledgeResponse()

    @contextmanager
    def admitted(
        self, collection: str, context: Caller, gate: ConcurrencyLimiter | None = None
    ) -> Iterator[Searcher]:
        with (gate or self._queries).turn(context.time_remaining()):
            _check_wanted(context)
            yield self._live[collection]


def _check_wanted(context: Caller) -> None:
    if not context.is_active():
        raise DeadlineError("The caller has stopped waiting.")
