"""What an evaluation ranks: a collection's version, or vectors held in memory."""

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lookalike.arrays import Integers
from lookalike.collections.version import Version
from lookalike.encoders.record import Scoring
from lookalike.index.gallery import Gallery
from lookalike.ingest.sources.files import spellings


class Names(Protocol):
    def find(self, id: str) -> tuple[str, int] | None:
        """The stored spelling of an id, and its image."""

    def ids(self, image: int) -> list[str]: ...


@dataclass(frozen=True, eq=False)
class Corpus:
    """`fitted_on` tells whether a projection may have learned from an item."""

    version: str
    gallery: Gallery
    copies: Integers
    scoring: Scoring
    names: Names
    fitted_on: Callable[[str], bool]

    @classmethod
    def of_version(cls, version: Version) -> Corpus:
        record = version.encoder.record
        return cls(
            version.manifest.version,
            version.gallery,
            version.copies,
            record.scoring,
            version.items,
            lambda id: record.whitening is not None and not version.items.is_held_out(id),
        )

    @classmethod
    def in_memory(
        cls, name: str, gallery: Gallery, images: Mapping[str, int], scoring: Scoring
    ) -> Corpus:
        """`images` gives each item's place in `gallery`."""
        copies = np.bincount(list(images.values()), minlength=len(gallery))
        return cls(name, gallery, copies, scoring, _NamesInMemory(images), lambda _: False)


class _NamesInMemory:
    def __init__(self, images: Mapping[str, int]) -> None:
        self._images = images

    def find(self, id: str) -> tuple[str, int] | None:
        return next(((s, self._images[s]) for s in spellings(id) if s in self._images), None)

    def ids(self, image: int) -> list[str]:
        return self._by_image[image]

    @functools.cached_property
    def _by_image(self) -> dict[int, list[str]]:
        ids = defaultdict(list)
        for id, image in sorted(self._images.items()):
            ids[image].append(id)
        return ids
