"""From raw features to the unit vectors that are compared, fitted on a collection's own views."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from lookalike.arrays import Floats, unit
from lookalike.encoders.record import Whitening
from lookalike.whitening import whitening_basis


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres and normalises each block of the features, then multiplies by `basis`.

    Without whitening it has no arrays, and only normalises.
    """

    arrays: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls, features: Floats, whitening: Whitening | None, words: bool = False
    ) -> "Projection":
        """`words` also fits what `direction` needs."""
        if whitening is None:
            return cls({})
        count, width = len(whitening.blocks), features.shape[1]
        # One view more than there are, so that the only image of a collection is not centred away.
        balance = {
            "centre": features.sum(axis=0, dtype=np.float32) / (len(features) + 1),
            "cuts": np.array(whitening.cuts or np.arange(1, count) * (width // count), np.int64),
            "weights": np.array(whitening.blocks, np.float32),
        }
        rows = _balanced(features, balance)
        basis = np.ascontiguousarray(whitening_basis(rows, whitening))
        arrays = balance | {"basis": basis}
        if words:
            leading = np.split(rows, balance["cuts"], axis=1)[0]
            arrays["guess"] = _regression(leading, unit(rows @ basis))
        return cls(arrays)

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
        return unit(_balanced(features, self.arrays) @ self.arrays["basis"])

    def direction(self, leading: Floats, width: int) -> Floats:
        """The vector to expect of a view whose first block of features has this direction."""
        if not self.arrays:
            return np.pad(unit(leading), ((0, 0), (0, width - leading.shape[1])))
        return unit(leading @ self.arrays["guess"])


def _regression(given: Floats, wanted: Floats) -> Floats:
    """Ridge regression, with a penalty of the mean variance."""
    spread = given.T @ given
    penalty = (np.trace(spread) / len(spread) or 1) * np.eye(len(spread), dtype=np.float32)
    return np.ascontiguousarray(np.linalg.solve(spread + penalty, given.T @ wanted))


def _balanced(features: Floats, balance: dict[str, np.ndarray]) -> Floats:
    centred: Floats = features - balance["centre"]
    blocks = np.split(centred, balance["cuts"], axis=1)
    for block, weight in zip(blocks, balance["weights"], strict=True):
        block[:] = weight * unit(block)
    return centred
