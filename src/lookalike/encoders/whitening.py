"""Choosing the axes of a projection, and the scale of each."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.encoders.record import Whitening


def whitening_basis(rows: Floats, whitening: Whitening) -> Floats:
    """The matrix to multiply centred rows by."""
    count, width = rows.shape
    # Plain whitening puts a few images equally far apart. This floor under the variances is at
    # least as large as the noise in their estimates.
    floor = float(np.vdot(rows, rows)) / count * max(1 / count, whitening.floor) or 1.0

    def gain(variances: Floats) -> Floats:
        return (1 + np.maximum(variances, 0) / floor) ** -whitening.power

    if count < 2 * whitening.dimension:
        # Too few views to choose axes by: a query would lose whatever they happen to lack.
        _, singular, axes = np.linalg.svd(rows, full_matrices=False)
        shrunk: Floats = axes.T * (gain(singular**2 / count) - 1) @ axes
        return np.eye(width, dtype=np.float32) + shrunk

    from scipy.linalg import eigh  # Only fitting needs it, and a search should start quickly.

    kept = max(0, width - whitening.dimension), width - 1
    variances, axes = eigh(rows.T @ rows / count, subset_by_index=kept)
    return np.asarray(axes * gain(variances))
