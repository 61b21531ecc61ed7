"""What a search takes and gives. The library and the gRPC client share these types."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import IO, TYPE_CHECKING, NamedTuple, NoReturn, cast, overload

import numpy as np

from lookalike.arrays import Floats
from lookalike.errors import InvalidInputError
from lookalike.limits import MAX_ID_LENGTH, MAX_QUERY_NAMES, MAX_TEXT_LENGTH

if TYPE_CHECKING:
    from PIL.Image import Image


class ViewKind(StrEnum):
    """What a view shows. Stored files and the API depend on this order.

    Only a query has the last three: its whole mirrored, its whole turned, and a place in a scene.
    """

    WHOLE = "whole"
    FIGURE = "figure"
    WORD = "word"
    INSIDE = "inside"
    MIRRORED = "mirrored"
    TURNED = "turned"
    REGION = "region"


QUERY_KINDS = ViewKind.MIRRORED, ViewKind.TURNED, ViewKind.REGION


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

    @classmethod
    def of(cls, space: str, views: Iterable[View], vectors: Sequence[Sequence[float]]) -> Embedding:
        if len(set(map(len, vectors))) > 1:
            raise InvalidInputError("An embedding's vectors must all be equally long.")
        return cls(space, tuple(views), np.array(vectors, np.float32))


type ImageFile = str | os.PathLike[str] | bytes | IO[bytes] | Image


@dataclass(frozen=True)
class Mark:
    """What `put` stores. A lone name or image stands for a list of it.

    Attributes:
        images: paths, bytes, open files or PIL images. A word mark has none.
        metadata: its record. A value is a text, a number, a date, or a list of those.
    """

    id: str
    names: str | Iterable[str] = ()
    images: ImageFile | Iterable[ImageFile] = field(default=(), repr=False)
    metadata: Mapping[str, object] = field(default_factory=dict)

    @property
    def image_label(self) -> str:
        """What a watch's `failed` calls an image of it."""
        return f"An image of {self.id}" if self.names else self.id

    @staticmethod
    def checked(mark: object) -> Mark:
        if not isinstance(mark, Mark):
            raise InvalidInputError(
                f"`put` takes `lookalike.Mark`s, and not {type(mark).__name__}."
            )
        if not isinstance(mark.id, str) or not 0 < len(mark.id.strip()) <= MAX_ID_LENGTH:
            raise InvalidInputError(
                f"{str(mark.id)[:80]!r} is no id. Give a text of 1 to {MAX_ID_LENGTH:,} characters."
            )
        return mark


@dataclass(frozen=True)
class ItemId:
    """Asks for the look-alikes of a stored item. A plain string would be read as a path."""

    id: str


@dataclass(frozen=True)
class Text:
    """Asks for the marks that show what some words describe, such as "a lion with a crown"."""

    words: str


@dataclass(frozen=True)
class Crop:
    """Left, top, right and bottom, in pixels of the upright image, or in fractions if all are <= 1.

    A stored item is cropped from its thumbnail, in fractions.
    """

    image: ImageFile | ItemId
    box: Sequence[float]


@dataclass(frozen=True)
class Part:
    """Only the figure or the word of a mark. One that does not split into both is taken whole."""

    mark: ImageFile | ItemId | Embedding | Crop
    kind: str

    def __post_init__(self) -> None:
        if self.kind not in (ViewKind.FIGURE, ViewKind.WORD):
            raise InvalidInputError(
                f"{str(self.kind)!r} is no part of a mark. Give figure or word."
            )


type Picture = ImageFile | ItemId | Embedding | Text | Crop | Part


class Match(StrEnum):
    """How a name is compared. Each ignores letter case, accents, punctuation and spaces."""

    SIMILAR = "similar"
    EXACT = "exact"
    STARTS_WITH = "starts-with"
    CONTAINS = "contains"
    WILDCARD = "wildcard"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InvalidInputError(f"{value!r} is no way to match. Give {', '.join(cls)}.")


class By(StrEnum):
    """What a search compares."""

    BOTH = "both"
    PICTURE = "picture"
    NAME = "name"

    @classmethod
    def of(cls, given: str | None) -> By | None:
        """None leaves it to the collection: both, if its encoder reads words."""
        return cls(given) if given else None

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InvalidInputError(f"A search cannot go by {value!r}. Give {', '.join(cls)}.")


@dataclass(frozen=True)
class Name:
    """Asks for the marks that read or sound like a name, or like any of several.

    Attributes:
        image: the mark's picture, for one ranking by both. The name replaces the words in it.
        match: a `Match`. In a wildcard, `*` stands for any letters and `?` for one.
    """

    text: str | Sequence[str]
    image: Picture | None = None
    match: str = Match.SIMILAR

    def __post_init__(self) -> None:
        Match(self.match)

    @property
    def texts(self) -> list[str]:
        texts: list[str] = list(several(self.text))
        if not 1 <= len(texts) <= MAX_QUERY_NAMES:
            raise InvalidInputError(f"A query has {len(texts)} names. Give 1 to {MAX_QUERY_NAMES}.")
        for text in texts:
            if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_TEXT_LENGTH:
                raise InvalidInputError(
                    f"{repr(text)[:80]} is no name. Give a text of 1 to {MAX_TEXT_LENGTH:,} "
                    "characters."
                )
        return [text.encode(errors="replace").decode() for text in texts]


# None lists the marks that pass the filters.
type Query = Picture | Name | None
# One filter, or several that must all hold.
type Where = str | Iterable[str]


@overload
def several[T](given: Iterable[T]) -> Iterable[T]: ...
@overload
def several[T](given: T | Iterable[T]) -> Iterable[T]: ...
def several[T](given: T | Iterable[T]) -> Iterable[T]:
    """A lone thing stands for a list of it, and never for its characters or lines."""
    lone = isinstance(given, str | bytes | bytearray) or hasattr(given, "read")
    return given if isinstance(given, Iterable) and not lone else [cast(T, given)]


@dataclass(frozen=True)
class Copy:
    """One of the items that share an image."""

    id: str
    metadata: Mapping[str, str]
    names: tuple[str, ...] = ()

    def cells(self) -> dict[str, str]:
        """Its record for people to read, with its names if no field gives them."""
        unnamed = self.names and "name" not in map(str.casefold, self.metadata)
        return {**({"name": "; ".join(self.names)} if unnamed else {}), **self.metadata}


@dataclass(frozen=True)
class Hit:
    """A mark that looks, reads or sounds alike, with its best image and the evidence.

    Attributes:
        score: what it is ranked by. It joins `picture_score` and `name_score`.
        direct_score: that of the pair of views alone, which no other item influences.
        digest: the SHA-256 of that image's file. Empty for a word mark.
        query_view: this and `item_view` are most alike. None if no pictures were compared.
        copies: if copies are folded, every item that this hit stands for, itself first.
        false_matches: how many unrelated marks in 10,000 match as well, by picture or by name. It
            means the same for every query, collection and encoder. None among fewer than 20.
        picture_score: None if no pictures were compared, and `name_score` if no words were.
        matched_name: its name, or the words read in it, that gave `name_score`.
        reason: why it matched, in plain words.
        read: the words that were read in its image.
        closeness: `very close`, `close`, `some likeness` or `faint`. Empty if nothing was compared.
    """

    id: str
    score: float
    direct_score: float
    digest: str
    query_view: View | None
    item_view: View | None
    metadata: Mapping[str, str]
    copies: tuple[Copy, ...] = ()
    false_matches: float | None = None
    names: tuple[str, ...] = ()
    picture_score: float | None = None
    name_score: float | None = None
    matched_name: str = ""
    reason: str = ""
    read: str = ""
    collection: str = ""
    closeness: str = ""

    def pair(self) -> str:
        """The kinds of the two views, for people to read."""
        mine, theirs = self.query_view, self.item_view
        return f"{mine.kind} ~ {theirs.kind}" if mine and theirs else ""

    def records(self) -> tuple[Copy, ...]:
        """Every item that it stands for, itself first."""
        return self.copies or (Copy(self.id, self.metadata, self.names),)

    def shares(self) -> str:
        """The picture's and the name's score, for people to read."""
        scores = {"picture": self.picture_score, "name": self.name_score}
        return ", ".join(
            f"{kind} {score:.2f}" for kind, score in scores.items() if score is not None
        )

    def chance(self) -> str:
        """`false_matches` for people to read."""
        if (count := self.false_matches) is None:
            return ""
        return "<0.1" if count < 0.1 else f"{count:,.{int(count < 10)}f}"


@dataclass(frozen=True)
class Scope:
    """What a search covered, and what it could not, so that nobody takes silence for clearance.

    Attributes:
        updated: when an image or a record last arrived.
        without_image: records whose image was never found, and word marks unless the search
            compared wording.
        unreadable: files that could not be read.
        lacking_field: those of the `items` that lack a field on which `where` filters.
        max_false_matches: what a watch without a minimum score lets through.
        unmatched: a sentence for each value of `where` that no record has, with the nearest.
        unread: if it compared wording, the marks with no name and an image that was never read.
        searched: when the search ran.
    """

    collection: str
    updated: datetime
    items: int
    without_image: int
    unreadable: int
    lacking_field: int
    where: tuple[str, ...]
    min_score: float | None
    max_false_matches: float | None = None
    unmatched: tuple[str, ...] = ()
    unread: int = 0
    searched: datetime | None = field(default=None, compare=False)

    def caveat(self) -> str:
        counts = {
            "without an image": self.without_image,
            "unreadable": self.unreadable,
            "lacking a filtered field": self.lacking_field,
        }
        causes = ", ".join(f"{count:,} {cause}" for cause, count in counts.items() if count)
        total = sum(counts.values())
        records = "1 record" if total == 1 else f"{total:,} records"
        unsearched = [f"{records} could not be searched: {causes}."] if total else []
        return " ".join([*self.unmatched, *unsearched, self.unread_note()]).strip()

    def unread_note(self) -> str:
        note = f"Marks with no name, and whose image was never read for words: {self.unread:,}."
        return note if self.unread else ""


@dataclass(frozen=True)
class SearchResult:
    """`views` are those of the query that were compared, and `read` the words read in it."""

    version: str
    hits: tuple[Hit, ...]
    views: tuple[View, ...]
    scope: Scope
    read: str = ""


@dataclass(frozen=True)
class Item:
    """A stored mark. `digest`, `thumbnail` and `embedding` are of the first of its `images`.

    They are empty for a word mark.
    """

    version: str
    id: str
    digest: str
    thumbnail: bytes = field(repr=False)
    embedding: Embedding = field(repr=False)
    metadata: Mapping[str, str]
    names: tuple[str, ...] = ()
    images: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listed:
    """A stored mark. `images` are digests."""

    id: str
    names: tuple[str, ...]
    metadata: Mapping[str, str]
    images: tuple[str, ...]


@dataclass(frozen=True)
class MarkPage:
    """`next` is the `after` of the following page, or empty on the last."""

    version: str
    marks: tuple[Listed, ...]
    next: str
    unmatched: tuple[str, ...] = ()


class FieldKind(StrEnum):
    """A code has subdivisions, as the Vienna classification's 03.01.08. Any kind may be a list."""

    TEXT = "text"
    NUMBER = "number"
    DATE = "date"
    CODE = "code"


class Role(StrEnum):
    """What a field means for a mark, as its name tells."""

    NONE = ""
    CLASS = "class"
    STATUS = "status"
    OFFICE_STATUS = "office_status"
    OWNER = "owner"
    NUMBER = "number"


@dataclass(frozen=True)
class Field:
    """A column of the metadata.

    Attributes:
        values: what to filter by, if it has only a few.
        counts: how many marks have each of those.
    """

    name: str
    kind: FieldKind
    values: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    role: Role = Role.NONE


@dataclass(frozen=True)
class Misfit:
    """How many of a change's cells are not of their field's kind. They are stored as text."""

    field: str
    kind: FieldKind
    cells: int
    example: str


@dataclass(frozen=True)
class Written:
    """What `put` did. `version` is the live one after it, and `total` counts its items."""

    version: str
    added: int
    updated: int
    unchanged: int
    total: int
    misfits: tuple[Misfit, ...]


@dataclass(frozen=True)
class Removal:
    version: str
    removed: int
    total: int


@dataclass(frozen=True)
class CollectionInfo:
    """A collection's live version. `images` counts distinct files, which items may share."""

    name: str
    version: str
    created: datetime
    updated: datetime
    encoder: str
    space: str
    dimension: int
    items: int
    images: int
    views: int
    without_image: int
    unreadable: int
    fields: tuple[Field, ...]
