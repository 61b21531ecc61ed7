"""A published version: one encoder, projection, set of items and store, never written again."""

from collections import Counter
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from lookalike.arrays import Floats, Integers
from lookalike.collections.items import Items
from lookalike.collections.seal import damaged_files
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.projection import Projection
from lookalike.errors import DamagedError, NotFoundError
from lookalike.formats import read_record
from lookalike.index.gallery import Gallery
from lookalike.index.view_table import ViewTable, to_views
from lookalike.records import CollectionInfo, Embedding, Field
from lookalike.search.calibration import SAMPLE, Background
from lookalike.search.scoring import direct_scores

MANIFEST = "manifest.json"
ENCODER = "encoder"
PROJECTION = "projection.safetensors"
VECTORS = "vectors.f16"
VIEWS = "views.npy"
OFFSETS = "offsets.npy"
COPIES = "copies.npy"
ITEMS = "items.sqlite"

# The vectors are a bare array, which can be appended to.
VECTOR = np.dtype("<f2")


class Growth(BaseModel):
    """How many images there were when the projection was fitted, and how many have come since."""

    then: int
    since: int


class Manifest(BaseModel):
    """`space` names the encoder and projection, and `fitted_on` counts the images of that fit."""

    version: str
    created: datetime
    updated: datetime
    encoder: str
    space: str
    fitted_on: int
    growth: Growth | None = None
    dimension: int
    items: int
    images: int
    views: int
    without_image: int
    unreadable: int
    fields: tuple[Field, ...]

    @classmethod
    def load(cls, folder: Path) -> Manifest:
        return read_record(cls, folder / MANIFEST)

    def info(self, collection: str) -> CollectionInfo:
        facts = {name: value for name, value in self if name not in ("fitted_on", "growth")}
        return CollectionInfo(name=collection, **facts)


class Version:
    """The files of a version, memory-mapped. Items with the same bytes share one image.

    Args:
        quick: check large files by their size alone.
        mending: open it even if files that can be made again from the features are damaged.
    """

    def __init__(self, folder: Path, quick: bool = True, mending: bool = False) -> None:
        self.folder = folder
        self.manifest = Manifest.load(folder)
        self.encoder = Encoder.load(folder / ENCODER)
        self.damaged = damaged_files(folder, quick)
        if lost := [name for name in self.damaged if name.startswith((ITEMS, ENCODER))]:
            raise DamagedError(
                f"{folder / lost[0]} is damaged. Use `lookalike collections rollback`, or a backup."
            )
        if self.damaged and not mending:
            raise DamagedError(
                f"{folder / self.damaged[0]} is damaged. Mend it with `lookalike index --rebuild`."
            )
        self.items = Items(folder / ITEMS)
        if not self.damaged:  # Mapped now, since a later write may sweep the folder away.
            self.projection = Projection.load(folder / PROJECTION)
            # Each image's projected and weighted vectors, and what each of those shows.
            self.gallery = load_gallery(folder)
            self.views: ViewTable = _mapped(folder / VIEWS)
            # How many items each image has. One with none is dead, and is never a hit.
            self.copies: Integers = _mapped(folder / COPIES)

    def locate(self, id: str) -> tuple[str, int]:
        """Return an item's id as it is stored, and its image."""
        if found := self.items.find(id):
            return found
        raise NotFoundError(
            f"There is no item {id!r}. An id is a path relative to the folder that was indexed."
        )

    def vectors(self, image: int) -> Floats:
        return self.gallery.vectors[self.gallery.rows(image)].astype(np.float32)

    def embedding(self, image: int) -> Embedding:
        views = to_views(self.views[self.gallery.rows(image)])
        return Embedding(self.manifest.space, views, self.vectors(image))

    def lacking(self, keys: frozenset[str]) -> int:
        """How many items lack one of some payload keys."""
        if not keys:
            return 0
        return sum(count for held, count in self._presence.items() if not keys <= held)

    def backgrounds(self, queries: Gallery) -> list[Background | None]:
        return [Background.of(scores) for scores in direct_scores(queries, self._sample)]

    def close(self) -> None:
        self.items.close()

    @cached_property
    def _sample(self) -> Gallery:
        return self.gallery.take(np.sort(self.items.fair_sample(SAMPLE)))

    @cached_property
    def _presence(self) -> Counter[frozenset[str]]:
        return self.items.presence()


def load_gallery(folder: Path) -> Gallery:
    offsets = _mapped(folder / OFFSETS)
    vectors = np.asarray(np.memmap(folder / VECTORS, VECTOR, "r"))
    return Gallery(vectors.reshape(int(offsets[-1]), -1), offsets)


def _mapped(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))  # A plain array indexes faster than a memmap.
