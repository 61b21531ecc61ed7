"""Marks as they are put and listed, their fields, and their collections."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from lookalike.errors import InvalidInputError
from lookalike.limits import MAX_ID_LENGTH
from lookalike.records.queries import ImageFile
from lookalike.records.views import Embedding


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
