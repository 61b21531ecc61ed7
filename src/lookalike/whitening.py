"""Choosing the axes of a projection, and the scale of each."""

import numpy as np

from lookalike.arrays import Floats, Integers, unit
from lookalike.encoders.record import Whitening

_ROWS_AT_A_TIME = 512
# What is added to the pairs' variance along every axis, as a share of its mean.
_DOUBT = 0.3
# Fewer pairs than this say little about so many axes, and the doubt grows.
_ENOUGH_PAIRS = 4_000


def whitening_basis(rows: Floats, whitening: Whitening) -> Floats:
    """The matrix to multiply centred rows by."""
    count, width = rows.shape
    # Plain whitening puts a few images equally far apart. This floor under the variances is as
    # large as the noise in their estimates, and fades as the collection grows.
    floor = float(np.vdot(rows, rows)) / count**2 or 1.0

    def gain(variances: Floats) -> Floats:
        return (1 + np.maximum(variances, 0) / floor) ** -whitening.power

    if count < 2 * whitening.dimension:
        # Too few views to choose axes by: a query would lose whatever they happen to lack.
        _, singular, axes = np.linalg.svd(rows, full_matrices=False)
        shrunk: Floats = axes.T * (gain(singular**2 / count) - 1) @ axes
        return np.eye(width, dtype=np.float32) + shrunk

    from scipy.linalg import eigh  # Only fitting needs it, and a search should start quickly.

    kept, spread = (max(0, width - whitening.dimension), width - 1), rows.T @ rows / count
    variances, axes = eigh(spread, subset_by_index=kept)
    basis = np.asarray(axes * gain(variances))
    if not whitening.partners:
        return basis
    first, second = _mutual_neighbours(unit(rows @ basis), whitening.partners)
    differences = rows[first] - rows[second]
    within = differences.T @ differences
    doubt = _DOUBT * max(1, (_ENOUGH_PAIRS / len(first)) ** 2)
    within = within / (np.trace(within) / width or 1) + doubt * np.eye(width, dtype=np.float32)
    variances, axes = eigh(spread, within / (1 + doubt), subset_by_index=kept)
    return np.asarray(axes * gain(variances))


def _mutual_neighbours(vectors: Floats, k: int) -> tuple[Integers, Integers]:
    """The pairs of rows that are among each other's `k` nearest. There is always one."""
    lists = []
    for start in range(0, len(vectors), _ROWS_AT_A_TIME):
        scores = vectors[start : start + _ROWS_AT_A_TIME] @ vectors.T
        rows, found = np.arange(len(scores)), []
        scores[rows, start + rows] = -np.inf
        for _ in range(k):  # Far quicker than a partition, for so few.
            found.append(scores.argmax(axis=1))
            scores[rows, found[-1]] = -np.inf
        lists.append(np.stack(found, axis=1))
    nearest = np.concatenate(lists)
    own = np.arange(len(nearest))[:, None]
    first, place = np.nonzero((nearest[nearest] == own[..., None]).any(axis=2) & (nearest >= own))
    return first, nearest[first, place]
