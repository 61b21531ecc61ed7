"""Converting between the library's records and the API's messages, in both directions."""

import dataclasses
from datetime import datetime
from typing import Any, TypeVar

import grpc
import numpy as np

from lookalike import errors
from lookalike.evaluation.results import Evaluation, Label, Protocol, QueryResult, QuerySet, Split
from lookalike.images.files import read_image
from lookalike.limits import MAX_MESSAGE_BYTES
from lookalike.records import (
    Box,
    CollectionInfo,
    Embedding,
    Hit,
    Item,
    ItemId,
    Query,
    SearchResult,
    View,
    ViewKind,
)
from lookalike.v1 import lookalike_pb2 as pb

_T = TypeVar("_T")

MESSAGE_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", -1),
)

_CODES: dict[type[errors.LookalikeError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.IncompatibleError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.DamagedError: grpc.StatusCode.DATA_LOSS,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.DeadlineError: grpc.StatusCode.DEADLINE_EXCEEDED,
    errors.UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
    errors.LookalikeError: grpc.StatusCode.INTERNAL,
}
# The members of each enum, by their numbers in the API.
_KINDS = (ViewKind.WHOLE, *ViewKind)
_PROTOCOLS = tuple(Protocol)
_SPLITS = (None, *Split)


def status_code(error: errors.LookalikeError) -> grpc.StatusCode:
    return next(code for kind, code in _CODES.items() if isinstance(error, kind))


def read_error(code: str, message: str) -> errors.LookalikeError:
    kinds = {code.name: kind for kind, code in _CODES.items()}
    return kinds[code](message) if code in kinds else errors.LookalikeError(f"{code}: {message}")


def write_view(view: View) -> pb.View:
    kind = pb.ViewKind.ValueType(_KINDS.index(view.kind, 1))
    return pb.View(kind=kind, box=pb.Box(**view.box._asdict()))


def read_view(message: pb.View) -> View:
    kind, box = _member(_KINDS, message.kind, "kind of view"), message.box
    return View(kind, Box(box.left, box.top, box.right, box.bottom))


def write_embedding(embedding: Embedding) -> pb.Embedding:
    pairs = zip(embedding.views, embedding.vectors.tolist(), strict=True)
    vectors = [pb.ViewVector(view=write_view(view), values=values) for view, values in pairs]
    return pb.Embedding(space=embedding.space, vectors=vectors)


def read_embedding(message: pb.Embedding) -> Embedding:
    if len({len(vector.values) for vector in message.vectors}) > 1:
        raise errors.InvalidInputError("An embedding's vectors must all be equally long.")
    return Embedding(
        message.space,
        tuple(read_view(vector.view) for vector in message.vectors),
        np.array([vector.values for vector in message.vectors], np.float32),
    )


def write_search(collection: str, query: Query, k: int) -> pb.SearchRequest:
    if isinstance(query, ItemId):
        return pb.SearchRequest(collection=collection, k=k, id=query.id)
    if isinstance(query, Embedding):
        return pb.SearchRequest(collection=collection, k=k, embedding=write_embedding(query))
    return pb.SearchRequest(collection=collection, k=k, image=read_image(query))


def read_query(message: pb.SearchRequest) -> Query:
    match message.WhichOneof("query"):
        case "image":
            return message.image
        case "id":
            return ItemId(message.id)
        case "embedding":
            return read_embedding(message.embedding)
    raise errors.InvalidInputError("A search needs an image, an id or an embedding.")


def write_result(result: SearchResult) -> pb.SearchResponse:
    hits = [
        pb.Hit(
            id=hit.id,
            score=hit.score,
            query_view=write_view(hit.query_view),
            item_view=write_view(hit.item_view),
            metadata=hit.metadata,
        )
        for hit in result.hits
    ]
    return pb.SearchResponse(version=result.version, hits=hits)


def read_result(message: pb.SearchResponse) -> SearchResult:
    hits = (
        Hit(
            hit.id,
            hit.score,
            read_view(hit.query_view),
            read_view(hit.item_view),
            dict(hit.metadata),
        )
        for hit in message.hits
    )
    return SearchResult(message.version, tuple(hits))


def write_item(item: Item) -> pb.GetItemResponse:
    return _copy(item, pb.GetItemResponse, embedding=write_embedding(item.embedding))


def read_item(message: pb.GetItemResponse) -> Item:
    embedding = read_embedding(message.embedding)
    return _copy(message, Item, embedding=embedding, metadata=dict(message.metadata))


def write_info(info: CollectionInfo) -> pb.Collection:
    return _copy(info, pb.Collection, created=info.created.isoformat())


def read_info(message: pb.Collection) -> CollectionInfo:
    return _copy(message, CollectionInfo, created=datetime.fromisoformat(message.created))


def write_protocol(protocol: Protocol) -> pb.Protocol.ValueType:
    return pb.Protocol.ValueType(_PROTOCOLS.index(protocol))


def read_protocol(number: int) -> Protocol:
    return _member(_PROTOCOLS, number, "protocol")


def write_query_set(query_set: QuerySet) -> pb.QuerySet:
    labels = [_copy(x, pb.Label, split=_SPLITS.index(x.split)) for x in query_set.labels]
    return _copy(query_set, pb.QuerySet, labels=labels)


def read_query_set(message: pb.QuerySet) -> QuerySet:
    labels = (_copy(x, Label, split=_member(_SPLITS, x.split, "split")) for x in message.labels)
    return _copy(message, QuerySet, labels=tuple(labels))


def write_evaluation(evaluation: Evaluation) -> pb.Evaluation:
    per_query = [_copy(query, pb.QueryResult) for query in evaluation.per_query]
    protocol = write_protocol(evaluation.protocol)
    return _copy(evaluation, pb.Evaluation, protocol=protocol, per_query=per_query)


def read_evaluation(message: pb.Evaluation) -> Evaluation:
    per_query = tuple(_copy(q, QueryResult, ranks=tuple(q.ranks)) for q in message.per_query)
    return _copy(message, Evaluation, protocol=read_protocol(message.protocol), per_query=per_query)


def _member(members: tuple[_T, ...], number: int, what: str) -> _T:
    if not 0 <= number < len(members):
        raise errors.InvalidInputError(f"{number} is no {what}.")
    return members[number]


def _copy(source: Any, target: type[_T], **converted: object) -> _T:
    """Make a message from a record or a record from a message, where their fields match by name."""
    record = source if dataclasses.is_dataclass(source) else target
    names = (field.name for field in dataclasses.fields(record))  # type: ignore[arg-type]
    return target(**{name: getattr(source, name) for name in names} | converted)
