"""What each kind of view counts for. The weight is stored as the length of its vector."""

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.encoders.projection import Projection
from lookalike.encoders.record import Scoring
from lookalike.index.view_table import ViewTable, of_kinds
from lookalike.records import ViewKind


def shareable(views: ViewTable, scoring: Scoring) -> Integers:
    """The rows of the parts that count for less if many marks have them."""
    return of_kinds(views, ViewKind.FIGURE, ViewKind.WORD)[: None if scoring.rarity else 0]


def weighted(vectors: Floats, views: ViewTable, scoring: Scoring, projection: Projection) -> Floats:
    """Shorten unit vectors, so that a plain dot product discounts parts and turned views."""
    weights = np.ones(len(views), np.float32)
    weights[of_kinds(views, ViewKind.FIGURE, ViewKind.WORD, ViewKind.INSIDE)] = scoring.part_weight
    weights[of_kinds(views, ViewKind.MIRRORED, ViewKind.TURNED)] = scoring.turned_weight
    parts = shareable(views, scoring)
    weights[parts] *= np.maximum(projection.sharers(vectors[parts]), 1) ** -scoring.rarity
    return vectors * weights[:, None]
