"""Hits, alerts, items and collections."""

from collections.abc import Mapping
from datetime import UTC, datetime

from lookalike.errors import InvalidInputError
from lookalike.records import (
    Alert,
    CollectionInfo,
    Copy,
    Field,
    FieldKind,
    Finding,
    Hit,
    Item,
    Review,
    Risk,
    Role,
    Scope,
    Screening,
    SearchResult,
)
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.convert import copy, optional
from lookalike.wire.queries import (
    read_embedding,
    read_query,
    read_view,
    write_embedding,
    write_query,
    write_view,
)

_VIEWS = "query_view", "item_view"


def write_result(result: SearchResult) -> pb.SearchResponse:
    hits, views = map(_write_hit, result.hits), map(write_view, result.views)
    return copy(result, pb.SearchResponse, hits=hits, views=views, scope=_write_scope(result.scope))


def read_result(message: pb.SearchResponse) -> SearchResult:
    hits, views = tuple(map(_read_hit, message.hits)), tuple(map(read_view, message.views))
    return SearchResult(message.version, hits, views, _read_scope(message.scope), message.read)


def write_finding(finding: Finding) -> pb.Finding:
    search = None if finding.query is None else write_query(finding.query, pb.SearchRequest())
    reviews = [copy(review, pb.Review) for review in finding.reviews]
    result = write_result(finding.result)
    return pb.Finding(
        name=finding.name, search=search, result=result, note=finding.note, reviews=reviews
    )


def read_finding(message: pb.Finding) -> Finding:
    reviews = [copy(review, Review, risk=Risk(review.risk)) for review in message.reviews]
    query, result = read_query(message.search), read_result(message.result)
    return Finding(message.name, query, result, message.note, reviews)


def write_screening(screening: Screening) -> pb.WatchResponse:
    alerts = (copy(alert, pb.Alert, hit=_write_hit(alert.hit)) for alert in screening.alerts)
    return copy(screening, pb.WatchResponse, scope=_write_scope(screening.scope), alerts=alerts)


def read_screening(message: pb.WatchResponse) -> Screening:
    alerts = tuple(copy(alert, Alert, hit=_read_hit(alert.hit)) for alert in message.alerts)
    scope, failed = _read_scope(message.scope), _sorted(message.failed)
    return copy(message, Screening, scope=scope, alerts=alerts, failed=failed)


def write_item(item: Item) -> pb.GetItemResponse:
    return copy(item, pb.GetItemResponse, embedding=write_embedding(item.embedding))


def read_item(message: pb.GetItemResponse) -> Item:
    embedding = read_embedding(message.embedding)
    return copy(message, Item, embedding=embedding, metadata=_sorted(message.metadata))


def write_info(info: CollectionInfo) -> pb.Collection:
    times = {"created": info.created.isoformat(), "updated": info.updated.isoformat()}
    return copy(info, pb.Collection, fields=[copy(f, pb.Field) for f in info.fields], **times)


def read_info(message: pb.Collection) -> CollectionInfo:
    fields = tuple(
        copy(f, Field, kind=FieldKind(f.kind), role=Role(f.role)) for f in message.fields
    )
    times = {"created": _time(message.created), "updated": _time(message.updated)}
    return copy(message, CollectionInfo, fields=fields, **times)


def _write_hit(hit: Hit) -> pb.Hit:
    views = {name: (view := getattr(hit, name)) and write_view(view) for name in _VIEWS}
    return copy(hit, pb.Hit, copies=[copy(each, pb.Copy) for each in hit.copies], **views)


def _read_hit(hit: pb.Hit) -> Hit:
    return copy(
        hit,
        Hit,
        metadata=_sorted(hit.metadata),
        copies=tuple(copy(each, Copy, metadata=_sorted(each.metadata)) for each in hit.copies),
        **optional(hit, "false_matches", "picture_score", "name_score"),
        **{name: view and read_view(view) for name, view in optional(hit, *_VIEWS).items()},
    )


def _write_scope(scope: Scope) -> pb.Scope:
    searched = scope.searched.isoformat() if scope.searched else ""
    return copy(scope, pb.Scope, updated=scope.updated.isoformat(), searched=searched)


def _read_scope(scope: pb.Scope) -> Scope:
    bounds = optional(scope, "min_score", "max_false_matches")
    searched = _time(scope.searched) if scope.searched else None
    return copy(scope, Scope, updated=_time(scope.updated), searched=searched, **bounds)


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InvalidInputError(f"{text!r} is no time. Pass a result on with its scope.") from error


def _sorted(entries: Mapping[str, str]) -> dict[str, str]:
    """A message keeps a map in no order."""
    return dict(sorted(entries.items()))
