"""Finding a query's best images without scoring them all: the store proposes, scoring decides."""

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.collections.version import Version
from lookalike.projection import unit
from lookalike.search.gallery import Gallery
from lookalike.search.scoring import Neighbours, find_neighbours, score
from lookalike.stores.store import Store

# The store ranks single views in eight bits, and expansion reorders them: ask for more than k.
_OVERFETCH = 3
_LEAST_DEPTH = 64
_ENOUGH_LIVE = 0.7


def retrieve(
    version: Version, store: Store, vectors: Floats, own: int | None, k: int
) -> tuple[Integers, Floats]:
    """Return the `k` best images and their scores, best first."""
    scoring, query = version.encoder.record.scoring, Gallery.of([vectors])
    depth = max(_LEAST_DEPTH, _OVERFETCH * k)
    images = _candidates(version, store, vectors, depth)
    if own is not None:
        images = np.union1d(images, [own])
    gallery = version.gallery.take(images)
    if scoring.neighbours:
        found = find_neighbours(query.best_pairs(gallery)[0], _place(own, images), scoring)
        if len(found.images):
            further = _candidates(version, store, _probes(vectors, gallery, found), depth)
            images = np.union1d(images, further)
            gallery = version.gallery.take(images)
    scores = score(query, [_place(own, images)], gallery, scoring)[0]
    best = np.argsort(-scores, kind="stable")[:k]
    return images[best], scores[best]


def _candidates(version: Version, store: Store, probes: Floats, depth: int) -> Integers:
    """The live images that own one of the `depth` nearest views of any probe, in order."""
    limit = depth
    while True:
        lists = store.nearest(probes, limit)
        live = [_live_owners(version, rows) for rows in lists]
        pairs = zip(lists, live, strict=True)
        if all(len(rows) < limit or len(owners) >= _ENOUGH_LIVE * depth for rows, owners in pairs):
            return np.unique(np.concatenate(live))
        limit *= 2


def _live_owners(version: Version, rows: Integers) -> Integers:
    """A store also holds the points of dead images, and on a server those of later versions."""
    owners = version.gallery.owners(rows[rows < len(version.views)])
    return owners[version.copies[owners] > 0]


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
