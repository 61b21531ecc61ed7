"""What a search takes and gives. The library and the gRPC client share these types."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from lookalike.arrays import Floats


class ViewKind(StrEnum):
    """Which part of a mark a view shows. Stored files and the API depend on this order."""

    WHOLE = "whole"
    FIGURE = "figure"
    WORD = "word"
    INSIDE = "inside"


class Box(NamedTuple):
    """A rectangle in fractions of the upright image's width and height."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class View:
    kind: ViewKind
    box: Box


@dataclass(frozen=True, eq=False)
class Embedding:
    """An image as a collection compares it: one row of `vectors` for each of `views`."""

    space: str
    views: tuple[View, ...]
    vectors: Floats


@dataclass(frozen=True)
class ItemId:
    """Asks for the look-alikes of a stored item. A plain string would be read as a path."""

    id: str


ImageFile: TypeAlias = str | os.PathLike[str] | bytes
Query: TypeAlias = ImageFile | ItemId | Embedding


@dataclass(frozen=True)
class Hit:
    """A look-alike, with the pair of views that are most alike."""

    id: str
    score: float
    query_view: View
    item_view: View
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SearchResult:
    version: str
    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Item:
    version: str
    id: str
    digest: str
    thumbnail: bytes = field(repr=False)
    embedding: Embedding = field(repr=False)
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CollectionInfo:
    """A collection's live version. `images` counts distinct files, which items may share."""

    name: str
    version: str
    created: datetime
    encoder: str
    space: str
    dimension: int
    items: int
    images: int
    views: int
