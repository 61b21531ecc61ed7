"""What a search takes."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import IO, TYPE_CHECKING, NoReturn, cast, overload

from lookalike.errors import InvalidInputError
from lookalike.limits import MAX_QUERY_NAMES, MAX_TEXT_LENGTH
from lookalike.records.views import Embedding, ViewKind

if TYPE_CHECKING:
    from PIL.Image import Image


type ImageFile = str | os.PathLike[str] | bytes | IO[bytes] | Image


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
