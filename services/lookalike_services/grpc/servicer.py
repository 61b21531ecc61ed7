"""The gRPC calls: each reads its request, asks the service, and writes the answer."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from grpc import ServicerContext

from lookalike.collection import Collection
from lookalike.errors import DeadlineError, InvalidInputError, LookalikeError
from lookalike.images.files import read_image
from lookalike.images.thumbnail import QUERY_SIDE, query_picture
from lookalike.ingest.spool import Spool
from lookalike.limits import DEFAULT_PAGE
from lookalike.records import Cover, Mark, Removal, Written
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceServicer
from lookalike.wire.convert import copy, optional
from lookalike.wire.evaluations import read_protocol, read_query_set, write_evaluation
from lookalike.wire.marks import read_mark, write_page, write_written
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
from lookalike_services.server.caller import Caller
from lookalike_services.server.service import Queue, Service

# The queries of one stream that run at once, and so can share a batch of the network.
_AHEAD = 8


class Servicer(LookalikeServiceServicer):
    def __init__(self, service: Service) -> None:
        self._service, self._ahead = service, min(_AHEAD, service.settings.concurrency)

    def Search(self, request: pb.SearchRequest, context: ServicerContext) -> pb.SearchResponse:
        asked = request.collection, request.other_collections, request.written
        with self._caller(context).searching(*asked) as searched:
            _check_wanted(context)
            return write_result(searched.search(read_query(request), **read_options(request)))

    def BatchSearch(
        self, request_iterator: Iterator[pb.BatchSearchRequest], context: ServicerContext
    ) -> Iterator[pb.BatchSearchResponse]:
        def answer(request: pb.BatchSearchRequest) -> pb.BatchSearchResponse:
            try:
                return pb.BatchSearchResponse(result=self.Search(request.search, context))
            except LookalikeError as error:
                return pb.BatchSearchResponse(error=_failure(error))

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
        return pb.ListCollectionsResponse(
            collections=map(write_info, self._caller(context).collections())
        )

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
        with self._caller(context).searching(
            request.collection, request.other_collections
        ) as searched:
            findings = list(map(read_finding, request.findings))
            format, cover = request.format or "html", copy(request.cover, Cover)
            return pb.ReportResponse(file=searched.report(findings, format, cover))

    def Preview(self, request: pb.PreviewRequest, context: ServicerContext) -> pb.PreviewResponse:
        with self._admitted(request.collection, context):
            side = request.side if request.HasField("side") else QUERY_SIDE
            return pb.PreviewResponse(jpeg=query_picture(read_image(request.image), side))

    def Watch(
        self, request_iterator: Iterator[pb.WatchRequest], context: ServicerContext
    ) -> pb.WatchResponse:
        """The portfolio arrives whole before its turn, so that a slow one holds up no other."""
        portfolio, numbers = Spool[str, Mark](), itertools.count()
        with self._service.limiters["stream"].turn(None):
            first = next(request_iterator, pb.WatchRequest())
            self._caller(context).readable(first.collection)
            for request in itertools.chain([first], request_iterator):
                images = (Mark(mark.name, images=mark.image) for mark in request.marks)
                for mark in (*images, *map(read_mark, request.portfolio)):
                    portfolio[str(next(numbers))] = mark
        options = optional(first, "min_score", "max_false_matches")
        options |= {name: getattr(first, name) for name in ("where", "by", "from_now", "held_back")}
        with self._admitted(first.collection, context, "watch") as collection:
            return write_screening(collection.watch(first.name, portfolio.values(), **options))

    def Acknowledge(
        self, request: pb.AcknowledgeRequest, context: ServicerContext
    ) -> pb.AcknowledgeResponse:
        with self._admitted(request.collection, context) as collection:
            collection.acknowledge(request.name, request.keys)
        return pb.AcknowledgeResponse()

    def ListMarks(
        self, request: pb.ListMarksRequest, context: ServicerContext
    ) -> pb.ListMarksResponse:
        limit = request.limit if request.HasField("limit") else DEFAULT_PAGE
        with self._admitted(request.collection, context) as collection:
            return write_page(
                collection.list_marks(where=request.where, after=request.after, limit=limit)
            )

    def CreateCollection(
        self, request: pb.CreateCollectionRequest, context: ServicerContext
    ) -> pb.CreateCollectionResponse:
        info = self._caller(context).create(request.collection, request.encoder)
        return pb.CreateCollectionResponse(collection=write_info(info))

    def DeleteCollection(
        self, request: pb.DeleteCollectionRequest, context: ServicerContext
    ) -> pb.DeleteCollectionResponse:
        return pb.DeleteCollectionResponse(deleted=self._caller(context).delete(request.collection))

    def PutMarks(
        self, request: pb.PutMarksRequest, context: ServicerContext
    ) -> pb.PutMarksResponse:
        marks = list(map(read_mark, request.marks))
        written = self._write(request.collection, context, "put", lambda each: each.put(marks))
        return pb.PutMarksResponse(written=write_written(written))

    def UpdateMark(
        self, request: pb.UpdateMarkRequest, context: ServicerContext
    ) -> pb.UpdateMarkResponse:
        def update(collection: Collection) -> Written:
            names = request.names.names if request.HasField("names") else None
            return collection.update(request.id, dict(request.metadata), names=names)

        written = self._write(request.collection, context, "update", update)
        return pb.UpdateMarkResponse(written=write_written(written))

    def RemoveMarks(
        self, request: pb.RemoveMarksRequest, context: ServicerContext
    ) -> pb.RemoveMarksResponse:
        removal = self._write(
            request.collection, context, "remove", lambda x: x.remove(request.ids)
        )
        return copy(removal, pb.RemoveMarksResponse)

    def BatchWrite(
        self, request_iterator: Iterator[pb.BatchWriteRequest], context: ServicerContext
    ) -> Iterator[pb.BatchWriteResponse]:
        with self._service.limiters["stream"].turn(None):
            for request in request_iterator:
                try:
                    yield self._write_one(request, context)
                except LookalikeError as error:
                    yield pb.BatchWriteResponse(error=_failure(error))

    def _write_one(
        self, request: pb.BatchWriteRequest, context: ServicerContext
    ) -> pb.BatchWriteResponse:
        match request.WhichOneof("write"):
            case "put":
                return pb.BatchWriteResponse(put=self.PutMarks(request.put, context))
            case "update":
                return pb.BatchWriteResponse(update=self.UpdateMark(request.update, context))
            case "remove":
                return pb.BatchWriteResponse(remove=self.RemoveMarks(request.remove, context))
        raise InvalidInputError("A write needs a put, an update or a remove.")

    def _write[T: (Written, Removal)](
        self, name: str, context: ServicerContext, action: str, change: Callable[[Collection], T]
    ) -> T:
        def if_wanted(collection: Collection) -> T:
            _check_wanted(context)  # Its caller may have sent a newer write since.
            return change(collection)

        return self._caller(context).write(name, action, if_wanted)

    def _caller(self, context: ServicerContext) -> Caller:
        """Asked anew for each message of a stream, so that a revoked token ends there."""
        header = dict(context.invocation_metadata()).get("authorization", "")
        return Caller.of(self._service, str(header), context.time_remaining())

    @contextmanager
    def _admitted(
        self, name: str, context: ServicerContext, queue: Queue = "query"
    ) -> Iterator[Collection]:
        with self._caller(context).reading(name, queue) as collection:
            _check_wanted(context)
            yield collection


def _failure(error: LookalikeError) -> pb.Failure:
    return pb.Failure(code=status_code(error).name, message=str(error))


def _check_wanted(context: ServicerContext) -> None:
    if not context.is_active():
        raise DeadlineError("The caller has stopped waiting.")
