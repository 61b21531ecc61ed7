"""A published version: one encoder, projection, set of items and store, never written again."""

import sqlite3
from datetime import datetime
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError

from lookalike.arrays import Floats
from lookalike.collections.items import Items
from lookalike.collections.view_table import to_views
from lookalike.encoders.encoder import Encoder
from lookalike.errors import DamagedError, NotFoundError
from lookalike.formats import read_record
from lookalike.projection import Projection
from lookalike.records import CollectionInfo, Embedding
from lookalike.search.gallery import Gallery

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


class Manifest(BaseModel):
    """`space` names the encoder and projection, and `fitted_on` counts the images of that fit."""

    version: str
    created: datetime
    encoder: str
    space: str
    fitted_on: int
    dimension: int
    items: int
    images: int
    views: int

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return read_record(cls, folder / MANIFEST)

    def info(self, collection: str) -> CollectionInfo:
        return CollectionInfo(name=collection, **self.model_dump(exclude={"fitted_on"}))


class Version:
    """The files of a version, memory-mapped. Items with the same bytes share one image.

    Attributes:
        gallery: each image's projected and weighted vectors, in half precision.
        views: what each of those vectors shows.
        copies: how many items each image has. One with none is dead, and is never a hit.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = Manifest.load(folder)
        self.encoder = Encoder.load(folder / ENCODER)
        try:
            self.projection = Projection.load(folder / PROJECTION)
            self.gallery = load_gallery(folder)
            self.views, self.copies = _mapped(folder / VIEWS), _mapped(folder / COPIES)
            self.items = Items(folder / ITEMS)
        except (OSError, ValueError, EOFError, SafetensorError, sqlite3.Error) as error:
            raise DamagedError(f"The version in {folder} is damaged ({error}).") from error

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

    def close(self) -> None:
        self.items.close()


def load_gallery(folder: Path) -> Gallery:
    offsets = _mapped(folder / OFFSETS)
    vectors = np.asarray(np.memmap(folder / VECTORS, VECTOR, "r"))
    return Gallery(vectors.reshape(int(offsets[-1]), -1), offsets)


def _mapped(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))  # A plain array indexes faster than a memmap.
