"""The regions of an image, and their vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats
from lookalike.errors import InvalidInputError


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
