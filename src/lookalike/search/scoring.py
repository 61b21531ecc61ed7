"""The one scoring function. Search applies it to candidates, and evaluation to everything."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.encoders.record import EncoderRecord, Scoring
from lookalike.index.gallery import Gallery
from lookalike.records import Embedding, View

# Only an identical file scores 1. The rest are scaled to stay below it, for all their rounding.
BELOW_IDENTICAL = 0.999
# From here on the closest image is taken for a copy of the query, rescaled or saved again.
COPY = 0.8
_MARGIN = 1e-5


class Neighbours(NamedTuple):
    """A query's best distinct hits, closest first, and what each counts for beside the query."""

    images: Integers
    weights: Floats


def copy_score(record: EncoderRecord) -> float:
    """Without whitening, unrelated images may score as high as a copy does with it."""
    return COPY if record.whitening else 1


def direct_scores(queries: Gallery, gallery: Gallery) -> Floats:
    """As `best_pair` gives them, but for an identical file."""
    return BELOW_IDENTICAL * queries.best_pairs(gallery)


def best_pair(query: Embedding, item: Embedding, same_file: bool) -> tuple[float, View, View]:
    """The direct score of one image, and the two views that give it."""
    products = query.vectors @ item.vectors.T
    mine, theirs = divmod(int(products.argmax()), len(item.views))
    direct = 1.0 if same_file else BELOW_IDENTICAL * float(products[mine, theirs])
    return direct, query.views[mine], item.views[theirs]


def find_neighbours(direct: Floats, own: int | None, scoring: Scoring) -> Neighbours:
    count = min(scoring.neighbours + 1, len(direct))
    best = np.argpartition(direct, -count)[-count:]
    best = best[np.lexsort((best, -direct[best]))]
    best = best[(best != own) & (direct[best] > 0)][: scoring.neighbours]
    return Neighbours(best, direct[best] ** scoring.power)


def score(
    queries: Gallery,
    own: Sequence[int | None],
    gallery: Gallery,
    scoring: Scoring,
    absent: Integers | None = None,
) -> Floats:
    """Return a (queries, gallery) matrix of scores.

    An image's direct score is that of its best pair of views. Expansion then averages the query's
    list of direct scores with those of its neighbours.

    Args:
        queries: weighted single-precision vectors.
        own: for each query, the image of `gallery` that has the same bytes, if any.
        absent: images that expand nothing and score minus infinity.
    """
    scores = queries.best_pairs(gallery)
    if absent is not None:
        scores[:, absent] = -np.inf
    if scoring.neighbours:
        found = [find_neighbours(*pair, scoring) for pair in zip(scores, own, strict=True)]
        _expand(scores, found, gallery)
    scores *= BELOW_IDENTICAL
    for row, image in zip(scores, own, strict=True):
        if image is not None and np.isfinite(row[image]):
            row[image] = 1
    return scores


def _expand(scores: Floats, found: Sequence[Neighbours], gallery: Gallery) -> None:
    closest = [row[each.images[:1]] for row, each in zip(scores, found, strict=True)]
    images = np.unique(np.concatenate([each.images for each in found]))
    weights = np.zeros((len(found), len(images)), np.float32)
    for row, each in zip(weights, found, strict=True):
        row[np.searchsorted(images, each.images)] = each.weights
    for columns, theirs in gallery.take(images).best_pairs_in_parts(gallery):
        scores[:, columns] += weights @ theirs
    for expanded, each, direct in zip(scores, found, closest, strict=True):
        expanded /= 1 + each.weights.sum()
        if (direct >= COPY).any():  # A crowd of similar marks must not outvote a copy.
            expanded[each.images[0]] = max(direct[0], expanded.max() + _MARGIN)
