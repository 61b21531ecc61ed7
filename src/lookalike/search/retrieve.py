"""Finding a query's best images without scoring them all: the store proposes, scoring decides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers, unit
from lookalike.encoders.record import Scoring
from lookalike.index.gallery import Gallery
from lookalike.search.candidates import Candidates, nearest_images
from lookalike.search.scoring import Neighbours, find_neighbours, score
from lookalike.storage.snapshot import Selection, Snapshot

# The store ranks single views in eight bits, and expansion reorders them: ask for more than k.
OVERFETCH = 3
LEAST_DEPTH = 64


@dataclass(frozen=True)
class Retrieval:
    """One query's way through a store.

    Attributes:
        own: the image that has the query's bytes, if any.
        selection: what is searched. Other images may still be among those yielded.
        exact: scan every point, for a query to which the graph is a poor guide.
    """

    snapshot: Snapshot
    selection: Selection
    vectors: Floats
    own: int | None
    scoring: Scoring
    exact: bool = False

    def ranked(self, k: int) -> Iterator[tuple[int, float]]:
        """Yield images and scores, best first, digging deeper if many more than `k` are taken."""
        depth, seen = max(LEAST_DEPTH, OVERFETCH * k), set[int]()
        while True:
            images, scores, exhausted = self.to_depth(depth)
            order = np.argsort(-scores, kind="stable")[: None if exhausted else depth // 2]
            for image, value in zip(images[order].tolist(), scores[order].tolist(), strict=True):
                if image not in seen:
                    seen.add(image)
                    yield image, value
            if exhausted:
                return
            depth *= 4

    def to_depth(self, depth: int, also: Integers | None = None) -> tuple[Integers, Floats, bool]:
        """The candidates and `also` some others, rising, their scores, and if there are no more."""
        query, gallery = Gallery.of([self.vectors]), self.snapshot.gallery
        if not self.selection.views:
            return np.empty(0, np.int64), np.empty(0), True
        everything = self.snapshot.select()
        filtered = self.selection is not everything
        images = np.array([] if self.own is None else [self.own], np.int64)
        probes, exhausted = self.vectors, False
        if self.scoring.neighbours:  # A filter does not change who expands a query.
            near, exhausted = self._candidates(
                probes, LEAST_DEPTH if filtered else depth, everything
            )
            images = np.union1d(images, near)
            taken, own = gallery.take(images), _place(self.own, images)
            found = find_neighbours(query.best_pairs(taken)[0], own, self.scoring)
            further = _probes(self.vectors, taken, found)
            probes = np.concatenate([probes, further]) if filtered else further
        if not exhausted:
            more, exhausted = self._candidates(probes, depth, self.selection)
            images = np.union1d(images, more)
        images = images if also is None else np.union1d(images, also)
        scores = score(query, [_place(self.own, images)], gallery.take(images), self.scoring)
        return images, scores[0], exhausted

    def _candidates(self, probes: Floats, depth: int, selection: Selection) -> Candidates:
        return nearest_images(self.snapshot, selection, probes, depth, self.exact)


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
