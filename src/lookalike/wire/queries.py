"""Views, embeddings, and the queries that are made of them."""

from typing import Any

from lookalike.errors import InvalidInputError
from lookalike.images.crop import checked
from lookalike.images.files import read_image
from lookalike.limits import DEFAULT_HITS
from lookalike.records import (
    Box,
    Crop,
    Embedding,
    ItemId,
    Match,
    Name,
    Part,
    Picture,
    Query,
    Text,
    View,
    ViewKind,
)
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.convert import member, optional

type Subject = bytes | ItemId | Embedding | Text | None

_KINDS = (ViewKind.WHOLE, *ViewKind)


def write_view(view: View) -> pb.View:
    left, top, right, bottom = view.box
    return pb.View(
        kind=_number(view.kind), box=pb.Box(left=left, top=top, right=right, bottom=bottom)
    )


def read_view(message: pb.View) -> View:
    return View(member(_KINDS, message.kind, "kind of view"), _box(message.box))


def write_embedding(embedding: Embedding) -> pb.Embedding:
    pairs = zip(embedding.views, embedding.vectors.tolist(), strict=True)
    vectors = [pb.ViewVector(view=write_view(view), values=values) for view, values in pairs]
    return pb.Embedding(space=embedding.space, vectors=vectors)


def read_embedding(message: pb.Embedding) -> Embedding:
    views = (read_view(vector.view) for vector in message.vectors)
    return Embedding.of(message.space, views, [vector.values for vector in message.vectors])


def write_query(query: Query, request: pb.SearchRequest) -> pb.SearchRequest:
    """Put a query into a request, and return that."""
    match query:
        case None:
            pass
        case Name(image=image, match=match):
            request.name, *others = query.texts
            request.other_names.extend(others)
            request.match = match
            write_query(image, request)
        case Part(mark, kind):
            request.part = _number(ViewKind(kind))
            write_query(mark, request)
        case Crop(image, box):
            request.crop.CopyFrom(pb.Box(**checked(box)._asdict()))
            write_query(image, request)
        case ItemId(id):
            request.id = id
        case Text(words):
            request.text = words
        case Embedding():
            request.embedding.CopyFrom(write_embedding(query))
        case _:
            request.image = read_image(query)
    return request


def read_query(message: pb.SearchRequest) -> Query:
    subject: Subject = None
    match message.WhichOneof("query"):
        case "image":
            subject = message.image
        case "id":
            subject = ItemId(message.id)
        case "embedding":
            subject = read_embedding(message.embedding)
        case "text":
            subject = Text(message.text)
    crop = _box(message.crop) if message.HasField("crop") else None
    part = member(_KINDS, message.part, "kind of view") if message.part else None
    names = [message.name] * message.HasField("name") + list(message.other_names)
    return compose_query(subject, crop, part, names, message.match)


def compose_query(
    subject: Subject, crop: Box | None, part: str | None, names: list[str], match: str | None
) -> Query:
    """From the flat fields that a request has."""
    picture: Picture | None = subject
    if isinstance(subject, bytes | ItemId):
        cropped = Crop(subject, crop) if crop else subject
        picture = Part(cropped, part) if part else cropped
    elif isinstance(subject, Embedding) and part and not crop:
        picture = Part(subject, part)
    elif crop or part:
        raise InvalidInputError("Only an image or an id has a crop, and a text has no part.")
    if match and not names:
        raise InvalidInputError("Only a name has a way to match. Give one.")
    if names:
        return Name(names[0] if len(names) == 1 else names, picture, match or Match.SIMILAR)
    return picture


def read_options(message: pb.SearchRequest) -> dict[str, Any]:
    """The keywords of `search`, beside its query."""
    k = message.k if message.HasField("k") else DEFAULT_HITS
    options = {"k": k, "where": message.where, "fold": message.fold, "by": message.by}
    return options | optional(message, "min_score")


def _number(kind: ViewKind) -> pb.ViewKind.ValueType:
    return pb.ViewKind.ValueType(_KINDS.index(kind, 1))


def _box(box: pb.Box) -> Box:
    return Box(box.left, box.top, box.right, box.bottom)
