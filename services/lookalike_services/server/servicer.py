"""The API's calls, each a thin edge around a `Searcher`."""

from collections.abc import Iterator
from contextlib import contextmanager

from grpc import ServicerContext

from lookalike import wire
from lookalike.collections.collection import Collection
from lookalike.errors import DeadlineError, InvalidInputError, LookalikeError
from lookalike.limits import DEFAULT_HITS
from lookalike.search.searcher import Searcher
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceServicer
from lookalike_services.server.gate import Gate
from lookalike_services.server.live import LiveCollections
from lookalike_services.server.streams import in_order

_WAITING_EVALUATIONS = 4
_STREAMS = 64
# The queries of one stream that run at once, and so can share a batch of the network.
_AHEAD = 8


class Servicer(LookalikeServiceServicer):
    """Evaluations take turns at a gate of their own, so that no search waits behind one."""

    def __init__(self, live: LiveCollections) -> None:
        self._live = live
        self._queries = Gate("query", live.settings.concurrency, live.settings.queue)
        self._evaluations = Gate("evaluation", 1, _WAITING_EVALUATIONS)
        self._streams = Gate("stream", _STREAMS, 0)
        self._ahead = min(_AHEAD, live.settings.concurrency)
        self.capacity = sum(g.capacity for g in (self._queries, self._evaluations, self._streams))

    def Search(self, request: pb.SearchRequest, context: ServicerContext) -> pb.SearchResponse:
        k = request.k if request.HasField("k") else DEFAULT_HITS
        with self._admitted(self._queries, request.collection, context) as searcher:
            return wire.write_result(searcher.search(wire.read_query(request), k))

    def BatchSearch(
        self, request_iterator: Iterator[pb.BatchSearchRequest], context: ServicerContext
    ) -> Iterator[pb.BatchSearchResponse]:
        def answer(request: pb.BatchSearchRequest) -> pb.BatchSearchResponse:
            try:
                return pb.BatchSearchResponse(result=self.Search(request.search, context))
            except LookalikeError as error:
                failure = pb.Failure(code=wire.status_code(error).name, message=str(error))
                return pb.BatchSearchResponse(error=failure)

        with self._streams.turn(None):
            yield from in_order(answer, request_iterator, self._ahead)

    def Embed(self, request: pb.EmbedRequest, context: ServicerContext) -> pb.EmbedResponse:
        with self._admitted(self._queries, request.collection, context) as searcher:
            embedding = wire.write_embedding(searcher.embed(request.image))
            return pb.EmbedResponse(version=searcher.version.manifest.version, embedding=embedding)

    def GetItem(self, request: pb.GetItemRequest, context: ServicerContext) -> pb.GetItemResponse:
        with self._admitted(self._queries, request.collection, context) as searcher:
            return wire.write_item(searcher.item(request.id))

    def ListCollections(
        self, request: pb.ListCollectionsRequest, context: ServicerContext
    ) -> pb.ListCollectionsResponse:
        infos = Collection.describe_all(self._live.settings)
        return pb.ListCollectionsResponse(collections=map(wire.write_info, infos))

    def Evaluate(
        self, request: pb.EvaluateRequest, context: ServicerContext
    ) -> pb.EvaluateResponse:
        if not request.query_sets:
            raise InvalidInputError("An evaluation needs at least one query set.")
        protocol, response = wire.read_protocol(request.protocol), pb.EvaluateResponse()
        with self._admitted(self._evaluations, request.collection, context) as searcher:
            for query_set in map(wire.read_query_set, request.query_sets):
                result = searcher.evaluate(query_set, protocol, lambda: _check_wanted(context))
                response.evaluations.append(wire.write_evaluation(result))
        return response

    @contextmanager
    def _admitted(
        self, gate: Gate, collection: str, context: ServicerContext
    ) -> Iterator[Searcher]:
        with gate.turn(context.time_remaining()):
            _check_wanted(context)
            yield self._live[collection]


def _check_wanted(context: ServicerContext) -> None:
    if not context.is_active():
        raise DeadlineError("The caller has stopped waiting.")
