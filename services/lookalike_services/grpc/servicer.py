"""The gRPC calls: each reads its request, asks the service, and writes the answer."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from grpc import ServicerContext

from lookalike.collection import Collection
from lookalike.errors import DeadlineError, InvalidInputError, LookalikeError
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceServicer
from lookalike.wire.convert import optional
from lookalike.wire.evaluations import read_protocol, read_query_set, write_evaluation
from lookalike.wire.queries import read_options, read_query, write_embedding
from lookalike.wire.results import (
    read_finding,
    write_info,
    write_item,
    write_result,
    write_screening,
)
from lookalike.wire.status import status_code
from lookalike_services.grpc.streams import in_order
from lookalike_services.server.service import Queue, Service

# The queries of one stream that run at once, and so can share a batch of the network.
_AHEAD = 8


class Servicer(LookalikeServiceServicer):
    def __init__(self, service: Service) -> None:
        self._service, self._ahead = service, min(_AHEAD, service.settings.concurrency)

    def Search(self, request: pb.SearchRequest, context: ServicerContext) -> pb.SearchResponse:
        with self._admitted(request.collection, context) as collection:
            searched = self._service.together(collection, request.other_collections)
            return write_result(searched.search(read_query(request), **read_options(request)))

    def BatchSearch(
        self, request_iterator: Iterator[pb.BatchSearchRequest], context: ServicerContext
    ) -> Iterator[pb.BatchSearchResponse]:
        def answer(request: pb.BatchSearchRequest) -> pb.BatchSearchResponse:
            try:
                return pb.BatchSearchResponse(result=self.Search(request.search, context))
            except LookalikeError as error:
                failure = pb.Failure(code=status_code(error).name, message=str(error))
                return pb.BatchSearchResponse(error=failure)

        with self._service.limiters["stream"].turn(None):
            yield from in_order(answer, request_iterator, self._ahead)

    def Embed(self, request: pb.EmbedRequest, context: ServicerContext) -> pb.EmbedResponse:
        with self._admitted(request.collection, context) as collection:
            embedding = write_embedding(collection.embed(request.image))
            return pb.EmbedResponse(version=collection.snapshot().version.name, embedding=embedding)

    def GetItem(self, request: pb.GetItemRequest, context: ServicerContext) -> pb.GetItemResponse:
        with self._admitted(request.collection, context) as collection:
            return write_item(collection.item(request.id))

    def ListCollections(
        self, request: pb.ListCollectionsRequest, context: ServicerContext
    ) -> pb.ListCollectionsResponse:
        return pb.ListCollectionsResponse(collections=map(write_info, self._service.collections()))

    def Evaluate(
        self, request: pb.EvaluateRequest, context: ServicerContext
    ) -> pb.EvaluateResponse:
        if not request.query_sets:
            raise InvalidInputError("An evaluation needs at least one query set.")
        protocol, response = read_protocol(request.protocol), pb.EvaluateResponse()
        with self._admitted(request.collection, context, "evaluation") as collection:
            for query_set in map(read_query_set, request.query_sets):
                result = collection.evaluate(
                    query_set, protocol, lambda: _check_wanted(context), by=request.by
                )
                response.evaluations.append(write_evaluation(result))
        return response

    def Report(self, request: pb.ReportRequest, context: ServicerContext) -> pb.ReportResponse:
        with self._admitted(request.collection, context) as collection:
            findings = list(map(read_finding, request.findings))
            searched = self._service.together(collection, request.other_collections)
            return pb.ReportResponse(file=searched.report(findings, request.format or "html"))

    def Watch(
        self, request_iterator: Iterator[pb.WatchRequest], context: ServicerContext
    ) -> pb.WatchResponse:
        first = next(request_iterator, pb.WatchRequest())
        bounds = optional(first, "min_score", "max_false_matches")
        requests = itertools.chain([first], request_iterator)
        marks = ((mark.name, mark.image) for request in requests for mark in request.marks)
        with self._admitted(first.collection, context, "watch") as collection:
            return write_screening(
                collection.watch(
                    first.name, marks, where=first.where, from_now=first.from_now, **bounds
                )
            )

    def Acknowledge(
        self, request: pb.AcknowledgeRequest, context: ServicerContext
    ) -> pb.AcknowledgeResponse:
        with self._admitted(request.collection, context) as collection:
            collection.acknowledge(request.name, request.keys)
        return pb.AcknowledgeResponse()

    @contextmanager
    def _admitted(
        self, name: str, context: ServicerContext, queue: Queue = "query"
    ) -> Iterator[Collection]:
        with self._service.admitted(name, context.time_remaining(), queue) as collection:
            _check_wanted(context)
            yield collection


def _check_wanted(context: ServicerContext) -> None:
    if not context.is_active():
        raise DeadlineError("The caller has stopped waiting.")
