"""A typed client for `lookalike serve`, with the methods and records of a local collection."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from queue import SimpleQueue
from typing import Self

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.evaluation.results import Evaluation, Protocol, QuerySet
from lookalike.images.files import read_image
from lookalike.limits import DEFAULT_HITS, DEFAULT_PAGE, DEFAULT_PORT
from lookalike.records import (
    By,
    CollectionInfo,
    Cover,
    Embedding,
    Finding,
    ImageFile,
    Item,
    Mark,
    MarkPage,
    Portfolio,
    Query,
    Removal,
    Screening,
    SearchResult,
    Where,
    Written,
    marks_of,
    several,
)
from lookalike.text.cells import as_cells, as_names
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.arguments import check_types, naming, texts
from lookalike.wire.connection import Connection, translated
from lookalike.wire.convert import copy
from lookalike.wire.evaluations import read_evaluation, write_protocol, write_query_set
from lookalike.wire.marks import read_page, read_written, write_mark, write_watched
from lookalike.wire.queries import read_embedding, write_query
from lookalike.wire.results import read_info, read_item, read_result, read_screening, write_finding
from lookalike.wire.status import read_error

# Queries of a batch that are sent ahead of their answers.
_WINDOW = 32
# A larger image is drawn smaller for a report, since all findings must fit one message.
_SMALL_BYTES, _CROPPED_SIDE = 50_000, 1536
# `put_many` sends this many marks in a call, or as many as have these bytes.
_BATCH_MARKS, _BATCH_BYTES = 1000, 2 * 2**20


class Client:
    """Failures raise the `LookalikeError` that the server met, with the gRPC error as its cause.

    Args:
        address: host and port.
        collection: by default, the one that the server was started with. Searches and reports
            cover all of several, and other calls go to the first.
        timeout: seconds that a call may take, with its retries. Batches, evaluations and watches
            have no limit.
        token: the server's access token.
        tls: True to trust the usual authorities, or the PEM file of the one to trust.
        retries: how often a call is repeated while the server is away or busy, over about 6 s.
    """

    def __init__(
        self,
        address: str = f"127.0.0.1:{DEFAULT_PORT}",
        collection: str | Iterable[str] = "",
        timeout: float | None = 60,
        token: str | None = None,
        tls: bool | str | os.PathLike[str] = False,
        retries: int = 5,
    ) -> None:
        self._collection, *self._others = texts("collection", collection) or [""]
        self._connection = Connection(address, timeout, token, tls, retries)
        self._stub, self._call, self._written = self._connection.stub, self._connection.call, ""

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
        request = _with_query(query, self._request(k, where, min_score, fold, by))
        return read_result(self._call(self._stub.Search, request))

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
        where = texts("where", where)
        outgoing: SimpleQueue[pb.BatchSearchRequest | None] = SimpleQueue()
        answers = self._stub.BatchSearch(iter(outgoing.get, None), None, self._connection.metadata)
        # None for a query that is on its way, or the reason why it could not be sent.
        pending: deque[LookalikeError | None] = deque()
        try:
            for query in several(queries):
                try:
                    search = _with_query(query, self._request(k, where, min_score, fold, by))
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
        return read_embedding(self._call(self._stub.Embed, request).embedding)

    def item(self, id: str) -> Item:
        check_types(id=id)
        request = pb.GetItemRequest(collection=self._collection, id=id)
        return read_item(self._call(self._stub.GetItem, request))

    def list_marks(
        self, *, where: Where = (), after: str = "", limit: int = DEFAULT_PAGE
    ) -> MarkPage:
        """A page of marks, in the order of their ids. `after` is the last page's `next`."""
        check_types(after=after, limit=limit)
        request = pb.ListMarksRequest(
            collection=self._collection, where=texts("where", where), after=after, limit=limit
        )
        return read_page(self._call(self._stub.ListMarks, request))

    def put(self, marks: Iterable[Mark]) -> Written:
        """Store whole marks, in place of any with their ids. It stores all of them or none."""
        return self._put(list(map(write_mark, several(marks))))

    def put_many(self, marks: Iterable[Mark]) -> list[Written]:
        """Store any number of marks, a batch at a time. A failure leaves the earlier batches."""
        done, batch, size = [], list[pb.NewMark](), 0
        for mark in map(write_mark, several(marks)):
            if batch and (len(batch) == _BATCH_MARKS or size + mark.ByteSize() > _BATCH_BYTES):
                done.append(self._put(batch))
                batch, size = [], 0
            batch.append(mark)
            size += mark.ByteSize()
        return [*done, self._put(batch)] if batch else done

    def update(
        self, id: str, metadata: Mapping[str, object], *, names: str | Iterable[str] | None = None
    ) -> Written:
        """Set some fields of a mark, and leave the rest. None clears a field."""
        check_types(id=id)
        request = pb.UpdateMarkRequest(
            collection=self._collection,
            id=id,
            metadata=as_cells(id, metadata),
            names=None if names is None else pb.Names(names=as_names(names)),
        )
        return self._noted(read_written(self._call(self._stub.UpdateMark, request).written))

    def remove(self, ids: Iterable[str]) -> Removal:
        """Withdraw marks, until they are put again. An unknown id is refused."""
        request = pb.RemoveMarksRequest(collection=self._collection, ids=texts("ids", ids))
        return self._noted(copy(self._call(self._stub.RemoveMarks, request), Removal))

    def create(self, encoder: str = "") -> CollectionInfo:
        """Make the client's collection, empty, unless it exists."""
        check_types(encoder=encoder)
        request = pb.CreateCollectionRequest(collection=self._collection, encoder=encoder)
        return read_info(self._call(self._stub.CreateCollection, request).collection)

    def delete(self) -> None:
        """Delete the client's collection with all its versions."""
        self._call(
            self._stub.DeleteCollection, pb.DeleteCollectionRequest(collection=self._collection)
        )

    def report(
        self, findings: Sequence[Finding], format: str = "html", cover: Cover | None = None
    ) -> bytes:
        check_types(format=format)
        request = pb.ReportRequest(
            collection=self._collection, format=format, other_collections=self._others
        )
        with naming("findings"):
            request.findings.extend(map(write_finding, findings))
        with naming("cover"):
            request.cover.CopyFrom(copy(cover or Cover(), pb.Cover))
        for search in (finding.search for finding in request.findings):
            if len(search.image) > _SMALL_BYTES:
                side = _CROPPED_SIDE if search.HasField("crop") else None
                large = pb.PreviewRequest(
                    collection=self._collection, image=search.image, side=side
                )
                search.image = self._call(self._stub.Preview, large).jpeg
        return self._call(self._stub.Report, request).file

    def watch(
        self,
        name: str,
        marks: Portfolio,
        *,
        where: Where = (),
        min_score: float | None = None,
        max_false_matches: float | None = None,
        by: By | str | None = None,
        from_now: bool = False,
        held_back: bool = False,
    ) -> Screening:
        """Screen marks against what they have not met. Alerts recur until acknowledged."""
        check_types(name=name, min_score=min_score, max_false_matches=max_false_matches, by=by)
        if isinstance(marks, str | bytes) or not isinstance(marks, Iterable):
            raise InvalidInputError(f"`marks` must be a portfolio, and not {type(marks).__name__}.")
        first = pb.WatchRequest(
            collection=self._collection,
            name=name,
            where=texts("where", where),
            min_score=min_score,
            max_false_matches=max_false_matches,
            by=by or "",
            from_now=bool(from_now),
            held_back=bool(held_back),
        )
        unsent: dict[str, str] = {}
        refused: list[InvalidInputError] = []

        def requests() -> Iterator[pb.WatchRequest]:
            yield first
            try:
                for mark in marks_of(marks):
                    yield pb.WatchRequest(portfolio=[write_watched(mark, unsent)])
            except InvalidInputError as error:  # gRPC would only cancel the call.
                refused.append(error)
                raise

        try:
            with translated():
                response = self._stub.Watch(requests(), None, self._connection.metadata)
        finally:
            for error in refused:
                raise error
        response.failed.update(unsent)
        return read_screening(response)

    def acknowledge(self, name: str, keys: Iterable[str]) -> None:
        check_types(name=name)
        request = pb.AcknowledgeRequest(
            collection=self._collection, name=name, keys=texts("keys", keys)
        )
        self._call(self._stub.Acknowledge, request)

    def evaluate(
        self,
        query_set: QuerySet,
        protocol: Protocol | str = Protocol.DEFAULT,
        *,
        by: By | str | None = None,
    ) -> Evaluation:
        check_types(by=by)
        with naming("query_set"):
            labels = write_query_set(query_set)
        request = pb.EvaluateRequest(
            collection=self._collection,
            query_sets=[labels],
            protocol=write_protocol(Protocol(protocol)),
            by=by or "",
        )
        return read_evaluation(self._call(self._stub.Evaluate, request, timed=False).evaluations[0])

    def collections(self) -> list[CollectionInfo]:
        response = self._call(self._stub.ListCollections, pb.ListCollectionsRequest())
        return [read_info(each) for each in response.collections]

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _put(self, marks: list[pb.NewMark]) -> Written:
        request = pb.PutMarksRequest(collection=self._collection, marks=marks)
        return self._noted(read_written(self._call(self._stub.PutMarks, request).written))

    def _noted[T: (Written, Removal)](self, done: T) -> T:
        """Later searches name this version, so that any server has it when it answers them."""
        self._written = max(self._written, done.version, key=lambda name: (len(name), name))
        return done

    def _request(
        self, k: int, where: Where, min_score: float | None, fold: bool, by: str | None
    ) -> pb.SearchRequest:
        check_types(k=k, min_score=min_score, by=by)
        return pb.SearchRequest(
            written=self._written,
            collection=self._collection,
            k=k,
            where=texts("where", where),
            min_score=min_score,
            fold=bool(fold),
            by=by or "",
            other_collections=self._others,
        )


def _with_query(query: Query, request: pb.SearchRequest) -> pb.SearchRequest:
    with naming("query"):
        return write_query(query, request)


def _next_answer(answers: Iterator[pb.BatchSearchResponse]) -> SearchResult | LookalikeError:
    with translated():
        answer = next(answers)
    if answer.HasField("error"):
        return read_error(answer.error.code, answer.error.message)
    return read_result(answer.result)
