"""Raw half-precision features by content hash.

They let a run go on where it stopped, and a space be built again without encoding anything.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.blobs import BlobStore
from lookalike.errors import DamagedError
from lookalike.index.gallery import to_offsets
from lookalike.index.view_table import VIEW, ViewTable
from lookalike.tasks import IMAGES_PER_TASK

HALF = np.dtype("<f2")


class Features(NamedTuple):
    """Image i has the next `counts[i]` rows of `views` and `values`."""

    digests: Sequence[bytes]
    counts: Integers
    views: ViewTable
    values: Floats


@dataclass(frozen=True)
class FeatureStore:
    """An image's blob is the number of its views, then those views, then their features."""

    blobs: BlobStore

    def add(self, features: Features) -> None:
        values, views = features.values.astype(HALF, copy=False), features.views
        runs = itertools.pairwise(to_offsets(features.counts).tolist())
        packed = (bytes([b - a]) + views[a:b].tobytes() + values[a:b].tobytes() for a, b in runs)
        self.blobs.add(zip(features.digests, packed, strict=True))

    def read(self, digests: Iterable[bytes]) -> Iterator[Features]:
        """In the order given, a batch at a time."""
        return map(self.get, itertools.batched(digests, IMAGES_PER_TASK, strict=False))

    def get(self, digests: Sequence[bytes]) -> Features:
        found = self.blobs.get(digests)
        if missing := set(digests) - found.keys():
            raise DamagedError(
                f"{self.blobs.path} lacks the features of {len(missing):,} or more images. "
                "`lookalike index --rebuild` encodes them again."
            )
        cut = [(memoryview(found[d]), 1 + found[d][0] * VIEW.itemsize) for d in digests]
        views = np.frombuffer(b"".join(blob[1:end] for blob, end in cut), VIEW)
        values = np.frombuffer(b"".join(blob[end:] for blob, end in cut), HALF)
        counts = np.array([blob[0] for blob, _ in cut])
        return Features(digests, counts, views, values.reshape(len(views), -1))

    def gather(self, digests: Iterable[bytes]) -> tuple[ViewTable, Floats]:
        """The views and features of some images, each in one array."""
        views, values = zip(*(batch[2:] for batch in self.read(digests)), strict=True)
        return np.concatenate(views), np.concatenate(values)
