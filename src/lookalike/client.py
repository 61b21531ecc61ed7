"""A typed client for `lookalike serve`, with the methods and records of a local collection."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Self

import grpc

from lookalike.errors import LookalikeError
from lookalike.evaluation.results import Evaluation, Protocol, QuerySet
from lookalike.images.files import read_image
from lookalike.limits import DEFAULT_HITS, DEFAULT_PORT
from lookalike.records import (
    By,
    CollectionInfo,
    Embedding,
    Finding,
    ImageFile,
    Item,
    Query,
    Screening,
    SearchResult,
    Where,
    several,
)
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike.wire.evaluations import read_evaluation, write_protocol, write_query_set
from lookalike.wire.queries import read_embedding, write_query
from lookalike.wire.results import read_info, read_item, read_result, read_screening, write_finding
from lookalike.wire.status import read_error

# Queries of a batch that are sent ahead of their answers.
_WINDOW = 32
# Calls are spread over all the addresses that a name resolves to.
_OPTIONS = (("grpc.max_receive_message_length", -1), ("grpc.lb_policy_name", "round_robin"))


class Client:
    """Failures raise the `LookalikeError` that the server met, with the gRPC error as its cause.

    Args:
        address: host and port.
        collection: by default, the one that the server was started with. Searches and reports
            cover all of several, and other calls go to the first.
        timeout: seconds that a call may take. Batches, evaluations and watches have no limit.
        token: the server's access token.
        tls: True to trust the usual authorities, or the PEM file of the one to trust.
    """

    def __init__(
        self,
        address: str = f"127.0.0.1:{DEFAULT_PORT}",
        collection: str | Iterable[str] = "",
        timeout: float | None = 60,
        token: str | None = None,
        tls: bool | str | os.PathLike[str] = False,
    ) -> None:
        self._collection, *self._others = list(several(collection)) or [""]
        self._timeout = timeout
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        if tls is False:
            self._channel = grpc.insecure_channel(address, _OPTIONS)
        else:
            trusted = grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
            self._channel = grpc.secure_channel(address, trusted, _OPTIONS)
        self._stub = LookalikeServiceStub(self._channel)

    def search(
        self,
        query: Query,
        k: int = DEFAULT_HITS,
        *,
        where: Where = (),
        min_score: float | None = None,
        fold: bool = False,
        by: By | str | None = None,
    ) -> SearchResult:
        """Rank the look-alikes of an image (a path or bytes), or of another kind of `Query`."""
        request = write_query(query, self._request(k, where, min_score, fold, by))
        with _translated():
            return read_result(self._stub.Search(request, self._timeout, self._metadata))

    def search_many(
        self,
        queries: Iterable[Query],
        k: int = DEFAULT_HITS,
        *,
        where: Where = (),
        min_score: float | None = None,
        fold: bool = False,
        by: By | str | None = None,
    ) -> Iterator[SearchResult | LookalikeError]:
        """Answer in order, over one stream. A query that fails yields its error."""
        where = tuple(several(where))
        outgoing: SimpleQueue[pb.BatchSearchRequest | None] = SimpleQueue()
        answers = self._stub.BatchSearch(iter(outgoing.get, None), None, self._metadata)
        # None for a query that is on its way, or the reason why it could not be sent.
        pending: deque[LookalikeError | None] = deque()
        try:
            for query in several(queries):
                try:
                    search = write_query(query, self._request(k, where, min_score, fold, by))
                except LookalikeError as error:
                    pending.append(error)
                else:
                    outgoing.put(pb.BatchSearchRequest(search=search))
                    pending.append(None)
                if len(pending) == _WINDOW:
                    yield pending.popleft() or _next_answer(answers)
            for unsent in pending:
                yield unsent or _next_answer(answers)
        finally:
            outgoing.put(None)
            answers.cancel()

    def embed(self, image: ImageFile) -> Embedding:
        request = pb.EmbedRequest(collection=self._collection, image=read_image(image))
        with _translated():
            return read_embedding(
                self._stub.Embed(request, self._timeout, self._metadata).embedding
            )

    def item(self, id: str) -> Item:
        request = pb.GetItemRequest(collection=self._collection, id=id)
        with _translated():
            return read_item(self._stub.GetItem(request, self._timeout, self._metadata))

    def report(self, findings: Sequence[Finding], format: str = "html") -> bytes:
        request = pb.ReportRequest(
            collection=self._collection,
            findings=map(write_finding, findings),
            format=format,
            other_collections=self._others,
        )
        with _translated():
            return self._stub.Report(request, self._timeout, self._metadata).file

    def watch(
        self,
        name: str,
        marks: Mapping[str, ImageFile] | Iterable[tuple[str, ImageFile]],
        *,
        where: Where = (),
        min_score: float | None = None,
        max_false_matches: float | None = None,
        from_now: bool = False,
    ) -> Screening:
        """Screen named marks against what they have not met. Alerts recur until acknowledged."""
        first = pb.WatchRequest(
            collection=self._collection,
            name=name,
            where=tuple(several(where)),
            min_score=min_score,
            max_false_matches=max_false_matches,
            from_now=from_now,
        )
        unsent: dict[str, str] = {}

        def requests() -> Iterator[pb.WatchRequest]:
            yield first
            for mark, file in marks.items() if isinstance(marks, Mapping) else marks:
                try:
                    yield pb.WatchRequest(marks=[pb.Mark(name=mark, image=read_image(file))])
                except LookalikeError as error:
                    unsent[mark] = str(error)

        with _translated():
            response = self._stub.Watch(requests(), None, self._metadata)
        response.failed.update(unsent)
        return read_screening(response)

    def acknowledge(self, name: str, keys: Iterable[str]) -> None:
        request = pb.AcknowledgeRequest(collection=self._collection, name=name, keys=several(keys))
        with _translated():
            self._stub.Acknowledge(request, self._timeout, self._metadata)

    def evaluate(
        self,
        query_set: QuerySet,
        protocol: Protocol | str = Protocol.DEFAULT,
        *,
        by: By | str | None = None,
    ) -> Evaluation:
        request = pb.EvaluateRequest(
            collection=self._collection,
            query_sets=[write_query_set(query_set)],
            protocol=write_protocol(Protocol(protocol)),
            by=by or "",
        )
        with _translated():
            return read_evaluation(
                self._stub.Evaluate(request, None, self._metadata).evaluations[0]
            )

    def collections(self) -> list[CollectionInfo]:
        with _translated():
            response = self._stub.ListCollections(
                pb.ListCollectionsRequest(), self._timeout, self._metadata
            )
        return [read_info(each) for each in response.collections]

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(
        self, k: int, where: Where, min_score: float | None, fold: bool, by: str | None
    ) -> pb.SearchRequest:
        return pb.SearchRequest(
            collection=self._collection,
            k=k,
            where=tuple(several(where)),
            min_score=min_score,
            fold=fold,
            by=by or "",
            other_collections=self._others,
        )


def _next_answer(answers: Iterator[pb.BatchSearchResponse]) -> SearchResult | LookalikeError:
    with _translated():
        answer = next(answers)
    if answer.HasField("error"):
        return read_error(answer.error.code, answer.error.message)
    return read_result(answer.result)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise read_error(error.code().name, error.details() or "") from error
