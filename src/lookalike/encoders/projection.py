"""From raw features to the unit vectors that are compared, fitted on a collection's own views."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from lookalike.arrays import Floats, Integers, unit
from lookalike.encoders.record import Whitening
from lookalike.encoders.styles import Styles
from lookalike.encoders.whitening import whitening_basis

type Arrays = dict[str, np.ndarray]

# What words and photographs keep of SigLIP's three blocks. The last two mostly tell their layout.
_UNLESS_DRAWING = 1, 0.3, 0
_MOST_PARTS = 4096
# Between these cosines, two parts go from counting as different to counting as the same.
_DIFFERENT, _SAME = 0.7, 0.85


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres and normalises each block of the features, then multiplies by `basis`.

    Without whitening it has no arrays, and only normalises.
    """

    arrays: Arrays

    @classmethod
    def fit(
        cls,
        features: Floats,
        whitening: Whitening | None,
        words: bool = False,
        parts: Integers | None = None,
    ) -> Projection:
        """`words` also fits what `direction` needs, and the rows `parts` what `sharers` does."""
        if whitening is None:
            return cls({})
        styles = Styles.load() if whitening.styles else None
        arrays = balance_of(features, whitening, styles)
        rows = balanced(features, arrays)
        if styles:
            basis = styles.suppress(whitening_basis(unit(styles.suppress(rows)), whitening).T).T
        else:
            basis = whitening_basis(rows, whitening)
        arrays["basis"], vectors = np.ascontiguousarray(basis), unit(rows @ basis)
        if words:
            arrays["text_projection"] = _regression(
                np.split(rows, arrays["cuts"], axis=1)[0], vectors
            )
        if parts is not None and len(parts):
            arrays["parts"] = vectors[parts[:: -(-len(parts) // _MOST_PARTS)]]
        return cls(arrays)

    @classmethod
    def load(cls, path: Path) -> Projection:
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
        return unit(balanced(features, self.arrays) @ self.arrays["basis"])

    def direction(self, leading: Floats, width: int) -> Floats:
        """The vector to expect of a view whose first block of features has this direction."""
        if not self.arrays:
            return np.pad(unit(leading), ((0, 0), (0, max(0, width - leading.shape[1]))))
        # The earliest projections have no regression.
        matrix = self.arrays.get("text_projection", self.arrays["basis"][: leading.shape[1]])
        return unit(leading @ matrix)

    def sharers(self, parts: Floats) -> Floats:
        """For each unit vector of a part, how many marks of the fit have that part too."""
        if "parts" not in self.arrays:
            return np.zeros(len(parts), np.float32)
        likeness = (parts @ self.arrays["parts"].T - _DIFFERENT) / (_SAME - _DIFFERENT)
        return np.asarray(likeness.clip(0, 1).sum(axis=1))


def balance_of(features: Floats, whitening: Whitening, styles: Styles | None) -> Arrays:
    """How `balanced` centres and weighs each block."""
    count, width = len(whitening.blocks), features.shape[1]
    # One view more than there are, so that the only image of a collection is not centred away.
    balance: Arrays = {
        "centre": features.sum(axis=0, dtype=np.float32) / (len(features) + 1),
        "cuts": np.array(whitening.cuts or np.arange(1, count) * (width // count), np.int64),
        "weights": np.array(whitening.blocks, np.float32),
    }
    if styles:
        balance["centre"][: len(styles.centre)] = styles.centre
        kept = (*_UNLESS_DRAWING, *[1] * (count - len(_UNLESS_DRAWING)))
        balance |= {"gate": styles.gate, "kept": np.array(kept, np.float32)}
    return balance


def balanced(features: Floats, balance: Arrays) -> Floats:
    centred: Floats = features - balance["centre"]
    blocks = np.split(centred, balance["cuts"], axis=1)
    weights = np.tile(balance["weights"], (len(features), 1))
    if (gate := balance.get("gate")) is not None:
        drawing = 1 / (1 + np.exp(-unit(blocks[0]) @ gate[:-1, None] - gate[-1]))
        weights *= balance["kept"] + (1 - balance["kept"]) * drawing
    for block, weight in zip(blocks, weights.T, strict=True):
        block[:] = weight[:, None] * unit(block)
    return centred


def _regression(given: Floats, wanted: Floats) -> Floats:
    """Ridge regression, with a penalty of the mean variance."""
    spread = given.T @ given
    penalty = (np.trace(spread) / len(spread) or 1) * np.eye(len(spread), dtype=np.float32)
    return np.ascontiguousarray(np.linalg.solve(spread + penalty, given.T @ wanted))
