"""One score from a picture's and a name's. Search and evaluation both rank by it."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.search.calibration import Background
from lookalike.search.scoring import COPY

# Strong matches: a copy or a picture as rare as this in 10,000, and a name with this score.
RARE, STRONG_NAME = 1, 0.7
_MARGIN = 1e-9


def either[T: (float, Floats)](picture: T, name: T) -> T:
    return picture + (1 - picture) * name


def fuse(
    pictures: Floats, names: Floats, background: Background | None, lift: bool = True
) -> Floats:
    """Each kind is a chance of a conflict, and the score that of either. It is at least the higher.

    Args:
        pictures: minus infinity for a mark without one, which counts as an unrelated picture does.
        names: 0 for a mark without wording.
        lift: the n-th best strong match of either kind scores at least as the 2n-th hit does.
    """
    typical = max(0, background.median) if background else 0
    known = np.where(np.isfinite(pictures), pictures, typical).astype(np.float64)
    scores = either(known, names)
    rare = min(COPY, background.least_score(RARE)) if background else COPY
    strong = [
        (own, np.flatnonzero(own >= least))
        for own, least in ((pictures, rare), (names, STRONG_NAME))
    ]
    others = scores[scores < 1]  # An identical file stays first, and alone scores 1.
    count = min(len(others), 2 * max(len(rows) for _, rows in strong))
    if lift and count:
        top = np.sort(np.partition(others, -count)[-count:])[::-1]
        for own, rows in strong:
            # Equals share the last of their places, so that order alone decides nothing.
            places = np.sort(-own[rows]).searchsorted(-own[rows], "right")
            floors = top[np.minimum(2 * places, count) - 1]
            buried = scores[rows] < floors
            scores[rows[buried]] = (floors + _MARGIN * own[rows])[buried]
    return scores
