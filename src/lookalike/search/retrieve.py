"""Finding a query's best images without scoring them all: the store proposes, scoring decides."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers, unit
from lookalike.collections.version import Version
from lookalike.encoders.record import Scoring
from lookalike.index.gallery import Gallery
from lookalike.index.stores.payloads import Condition
from lookalike.index.stores.store import Store
from lookalike.search.scoring import Neighbours, find_neighbours, score

# The store ranks single views in eight bits, and expansion reorders them: ask for more than k.
_OVERFETCH = 3
_LEAST_DEPTH = 64
_ENOUGH_LIVE = 0.7


@dataclass(frozen=True)
class Retrieval:
    """One query's way through a store.

    Attributes:
        own: the image that has the query's bytes, if any.
        where: what the store filters by. Images that fail it may still be among those yielded.
        exact: scan every point, for a query to which the graph is a poor guide.
    """

    version: Version
    store: Store
    vectors: Floats
    own: int | None
    scoring: Scoring
    where: Sequence[Condition] = ()
    exact: bool = False

    def ranked(self, k: int) -> Iterator[tuple[int, float]]:
        """Yield images and scores, best first, digging deeper if many more than `k` are taken."""
        depth, seen = max(_LEAST_DEPTH, _OVERFETCH * k), set[int]()
        while True:
            images, scores, exhausted = self._to_depth(depth)
            order = np.argsort(-scores, kind="stable")[: None if exhausted else depth // 2]
            for image, value in zip(images[order].tolist(), scores[order].tolist(), strict=True):
                if image not in seen:
                    seen.add(image)
                    yield image, value
            if exhausted:
                return
            depth *= 4

    def _to_depth(self, depth: int) -> tuple[Integers, Floats, bool]:
        query, gallery = Gallery.of([self.vectors]), self.version.gallery
        images = np.array([] if self.own is None else [self.own], np.int64)
        probes, exhausted = self.vectors, False
        if self.scoring.neighbours:  # A filter does not change who expands a query.
            near, exhausted = self._candidates(probes, _LEAST_DEPTH if self.where else depth, ())
            images = np.union1d(images, near)
            taken, own = gallery.take(images), _place(self.own, images)
            found = find_neighbours(query.best_pairs(taken)[0], own, self.scoring)
            further = _probes(self.vectors, taken, found)
            probes = np.concatenate([probes, further]) if self.where else further
        if not exhausted:
            more, exhausted = self._candidates(probes, depth, self.where)
            images = np.union1d(images, more)
        if not len(images):
            return images, np.empty(0), True
        scores = score(query, [_place(self.own, images)], gallery.take(images), self.scoring)
        return images, scores[0], exhausted

    def _candidates(
        self, probes: Floats, depth: int, where: Sequence[Condition]
    ) -> tuple[Integers, bool]:
        """The live images that own the `depth` nearest views of each probe, and if that is all."""
        for limit in (depth * 2**turn for turn in itertools.count()):
            lists = self.store.nearest(probes, limit, where, self.exact)
            live = [self._live_owners(rows) for rows in lists]
            exhausted = all(len(rows) < limit for rows in lists)
            if exhausted or all(len(owners) >= _ENOUGH_LIVE * depth for owners in live):
                break
        return np.unique(np.concatenate(live)), exhausted

    def _live_owners(self, rows: Integers) -> Integers:
        """A store also holds the points of dead images, and on a server those of later versions."""
        owners = self.version.gallery.owners(rows[rows < len(self.version.views)])
        return owners[self.version.copies[owners] > 0]


def _probes(vectors: Floats, gallery: Gallery, found: Neighbours) -> Floats:
    """Directions in which the expanded score is high.

    It is a weighted sum of dot products, so the same sum of vectors leads to its best images. Each
    view of the query is summed with the view of each neighbour that is most like it, and the views
    of neighbours that this leaves out are probes of their own.
    """
    summed, left_out = vectors.copy(), []
    for image, weight in zip(*found, strict=True):
        views = gallery.vectors[gallery.rows(image)]
        matching = (vectors @ views.T).argmax(axis=1)
        summed += weight * views[matching]
        left_out.append(np.delete(views, matching, axis=0))
    return unit(np.concatenate([summed, *left_out]))


def _place(image: int | None, images: Integers) -> int | None:
    return None if image is None else int(np.searchsorted(images, image))
