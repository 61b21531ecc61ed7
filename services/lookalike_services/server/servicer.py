"""The API's calls, each a thin edge around a `Searcher`."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from lookalike import wire
from lookalike.collections.collection import Collection
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.limits import DEFAULT_HITS
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceServicer
from lookalike_services.server.live import LiveCollections

# A status message travels in a header, and clients drop those past 8 KB.
_LONGEST_MESSAGE = 600


class Servicer(LookalikeServiceServicer):
    def __init__(self, live: LiveCollections) -> None:
        self._live = live

    def Search(self, request: pb.SearchRequest, context: grpc.ServicerContext) -> pb.SearchResponse:
        with _aborting(context):
            return self._search(request)

    def BatchSearch(
        self, request_iterator: Iterator[pb.BatchSearchRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.BatchSearchResponse]:
        for request in request_iterator:
            try:
                yield pb.BatchSearchResponse(result=self._search(request.search))
            except LookalikeError as error:
                failure = pb.Failure(code=wire.status_code(error).name, message=str(error))
                yield pb.BatchSearchResponse(error=failure)

    def Embed(self, request: pb.EmbedRequest, context: grpc.ServicerContext) -> pb.EmbedResponse:
        with _aborting(context):
            searcher = self._live[request.collection]
            embedding = wire.write_embedding(searcher.embed(request.image))
            return pb.EmbedResponse(version=searcher.version.manifest.version, embedding=embedding)

    def GetItem(
        self, request: pb.GetItemRequest, context: grpc.ServicerContext
    ) -> pb.GetItemResponse:
        with _aborting(context):
            return wire.write_item(self._live[request.collection].item(request.id))

    def ListCollections(
        self, request: pb.ListCollectionsRequest, context: grpc.ServicerContext
    ) -> pb.ListCollectionsResponse:
        with _aborting(context):
            infos = [each.info() for each in Collection.all(self._live.settings.home)]
            return pb.ListCollectionsResponse(collections=map(wire.write_info, infos))

    def Evaluate(
        self, request: pb.EvaluateRequest, context: grpc.ServicerContext
    ) -> pb.EvaluateResponse:
        with _aborting(context):
            if not request.query_sets:
                raise InvalidInputError("An evaluation needs at least one query set.")
            searcher, protocol = (
                self._live[request.collection],
                wire.read_protocol(request.protocol),
            )
            query_sets = map(wire.read_query_set, request.query_sets)
            evaluations = [searcher.evaluate(query_set, protocol) for query_set in query_sets]
            return pb.EvaluateResponse(evaluations=map(wire.write_evaluation, evaluations))

    def _search(self, request: pb.SearchRequest) -> pb.SearchResponse:
        k = request.k if request.HasField("k") else DEFAULT_HITS
        return wire.write_result(self._live[request.collection].search(wire.read_query(request), k))


@contextmanager
def _aborting(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except LookalikeError as error:
        context.abort(wire.status_code(error), str(error)[:_LONGEST_MESSAGE])
