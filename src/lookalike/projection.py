"""From raw features to the unit vectors that are compared, fitted on a collection's own views."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from lookalike.arrays import Floats
from lookalike.encoders.record import Whitening


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-30)


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres and normalises each block of the features, then multiplies by `basis`.

    Without whitening it has no arrays, and only normalises.
    """

    arrays: dict[str, Floats]

    @classmethod
    def fit(cls, features: Floats, whitening: Whitening | None) -> "Projection":
        if whitening is None:
            return cls({})
        weights = np.array(whitening.blocks, np.float32)[:, None]
        blocks = features.reshape(len(features), len(weights), -1)
        # One view more than there are, so that the only image of a collection is not centred away.
        centres = blocks.sum(axis=0, dtype=np.float32) / (len(features) + 1)
        basis = _whitening_basis(_balanced(features, centres, weights), whitening)
        return cls({"centres": centres, "weights": weights, "basis": np.ascontiguousarray(basis)})

    @classmethod
    def load(cls, path: Path) -> "Projection":
        return cls(load_file(path))

    def save(self, path: Path) -> None:
        save_file(self.arrays, path)

    @property
    def fingerprint(self) -> str:
        contents = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(contents).hexdigest()[:16]

    def __call__(self, features: Floats) -> Floats:
        if not self.arrays:
            return unit(features.astype(np.float32))
        balanced = _balanced(features, self.arrays["centres"], self.arrays["weights"])
        return unit(balanced @ self.arrays["basis"])

    def direction(self, leading: Floats, width: int) -> Floats:
        """Project a direction that is given in the first block of the features alone."""
        if not self.arrays:
            return np.pad(unit(leading), ((0, 0), (0, width - leading.shape[1])))
        return unit(leading @ self.arrays["basis"][: leading.shape[1]])


def _balanced(features: Floats, centres: Floats, weights: Floats) -> Floats:
    blocks = unit(features.reshape(len(features), *centres.shape) - centres) * weights
    return blocks.reshape(len(features), -1)


def _whitening_basis(rows: Floats, whitening: Whitening) -> Floats:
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

    kept = (max(0, width - whitening.dimension), width - 1)
    variances, axes = eigh(rows.T @ rows / count, subset_by_index=kept)
    return np.asarray(axes * gain(variances))
