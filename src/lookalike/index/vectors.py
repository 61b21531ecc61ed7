"""A space's vectors, in files that are only ever appended to, and are read by memory maps."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import DTypeLike

from lookalike.arrays import Floats, Integers
from lookalike.files import storing
from lookalike.index.checksums import Checksums
from lookalike.index.features import HALF
from lookalike.index.gallery import Gallery, to_offsets
from lookalike.index.view_table import VIEW, ViewTable

_IMAGES, _OFFSETS, _VIEWS, _VECTORS = "images.i64", "offsets.i64", "views.bin", "vectors.f16"
_INTEGER = np.dtype("<i8")


class Vectors(NamedTuple):
    """The image at position i has the catalogue's number `images[i]`, and some rows of the rest."""

    images: Integers
    views: ViewTable
    gallery: Gallery

    @classmethod
    def of(cls, images: Integers, counts: Integers, views: ViewTable, rows: Floats) -> Vectors:
        return cls(images, views, Gallery(rows.astype(HALF, copy=False), to_offsets(counts)))

    @staticmethod
    def create_files(folder: Path) -> None:
        for name in (_IMAGES, _VIEWS, _VECTORS):
            (folder / name).touch()
        (folder / _OFFSETS).write_bytes(bytes(_INTEGER.itemsize))

    @classmethod
    def load(cls, folder: Path) -> Vectors:
        checksums = Checksums.load(folder)

        def mapped(name: str, dtype: DTypeLike) -> np.ndarray:
            count = checksums.size(name) // np.dtype(dtype).itemsize
            if not count:
                return np.empty(0, dtype)
            # A plain array indexes faster than a memmap.
            return np.asarray(np.memmap(folder / name, dtype, "r", shape=count))

        views, values = mapped(_VIEWS, VIEW), mapped(_VECTORS, HALF)
        rows = values.reshape(len(views), len(values) // (len(views) or 1))
        return cls(mapped(_IMAGES, _INTEGER), views, Gallery(rows, mapped(_OFFSETS, _INTEGER)))

    def append_to(self, folder: Path) -> None:
        """Any number of processes may do so at once."""
        with storing(folder), FileLock(folder / "append.lock"):
            checksums = Checksums.load(folder)
            first_row = checksums.size(_VIEWS) // VIEW.itemsize
            arrays = {
                _IMAGES: self.images.astype(_INTEGER),
                _OFFSETS: (first_row + self.gallery.offsets[1:]).astype(_INTEGER),
                _VIEWS: self.views,
                _VECTORS: self.gallery.vectors,
            }
            checksums.append(folder, {name: array.tobytes() for name, array in arrays.items()})

    def positions(self, images: Integers) -> Integers:
        """Of images by their numbers, with -1 for those that are not here."""
        return self.position_table(int(images.max(initial=0)))[images]

    def position_table(self, highest: int) -> Integers:
        """`positions` of every number up to `highest`, at least."""
        table = np.full(max(int(self.images.max(initial=0)), highest) + 1, -1)
        table[self.images] = np.arange(len(self.images))
        return table
