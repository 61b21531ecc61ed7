"""The view vectors of many images in one array, and the score between two such sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lookalike.arrays import Floats, Integers

# Images compared at a time, which bounds the memory of a pass over a whole collection.
_CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Gallery:
    """Image i has the rows `offsets[i]:offsets[i + 1]` of `vectors`, and at least one."""

    vectors: Floats
    offsets: Integers

    @classmethod
    def of(cls, images: Sequence[Floats]) -> Gallery:
        return cls(np.concatenate(images), to_offsets([len(views) for views in images]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows(self, image: int) -> slice:
        return slice(int(self.offsets[image]), int(self.offsets[image + 1]))

    def owners(self, rows: Integers) -> Integers:
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def take(self, images: Integers) -> Gallery:
        """Copy some images out, in single precision."""
        rows, offsets = gather_runs(self.offsets, images)
        return Gallery(self.single(rows), offsets)

    def single(self, rows: Integers) -> Floats:
        """Copy some rows out, in single precision."""
        return _single(self.vectors.take(rows, axis=0))

    def best_pairs(self, other: Gallery) -> Floats:
        """Score every pair of images by their most alike views. One row for each image here."""
        scores = np.empty((len(self), len(other)), np.float32)
        for columns, part in self.best_pairs_in_parts(other):
            scores[:, columns] = part
        return scores

    def best_pairs_in_parts(self, other: Gallery) -> Iterator[tuple[slice, Floats]]:
        """`best_pairs`, a run of columns at a time."""
        for start in range(0, len(other), _CHUNK):
            offsets = other.offsets[start : start + _CHUNK + 1]
            chunk = _single(other.vectors[offsets[0] : offsets[-1]])
            by_image = _row_maxima(chunk @ self.vectors.T, offsets - offsets[0])
            yield slice(start, start + _CHUNK), _row_maxima(by_image.T, self.offsets)


def to_offsets(counts: Sequence[int] | Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def gather_runs(offsets: Integers, images: Integers) -> tuple[Integers, Integers]:
    """The rows of some images one after the other, and each image's offset among them."""
    starts = offsets[images]
    counts = offsets[images + 1] - starts
    gathered = to_offsets(counts)
    return np.repeat(starts - gathered[:-1], counts) + np.arange(gathered[-1]), gathered


def rows_with(column: Integers, values: Integers) -> Integers:
    """Where a sorted column has any of some distinct values."""
    runs = np.stack([column.searchsorted(values), column.searchsorted(values, "right")], axis=1)
    return gather_runs(runs.ravel(), np.arange(0, runs.size, 2))[0]


def _single(vectors: Floats) -> Floats:
    """OpenCV widens with the processor's own instruction, several times as fast as NumPy."""
    if vectors.dtype != np.float16 or not vectors.size:
        return vectors.astype(np.float32, copy=False)
    return np.asarray(cv2.multiply(vectors, (1,), dtype=cv2.CV_32F), np.float32)


def _row_maxima(rows: Floats, offsets: Integers) -> Floats:
    """`np.maximum.reduceat`, several times faster for runs as short as an image's views."""
    starts, counts = offsets[:-1], np.diff(offsets)
    if len(starts) == len(rows):
        return rows
    maxima = rows[starts]
    for place in range(1, int(counts.max())):
        longer = np.flatnonzero(counts > place)
        maxima[longer] = np.maximum(maxima[longer], rows[starts[longer] + place])
    return maxima
