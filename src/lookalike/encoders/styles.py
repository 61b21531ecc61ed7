"""What changes in SigLIP's features when a mark is only restyled, and so should count for little.

It is fitted once, on invented marks, by `benchmarks/fit_styles.py`, and ships with the package. So
it is the same for a collection of any size, and for a query from outside.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from lookalike.arrays import Floats

FILE = Path(__file__).with_name("styles.safetensors")


@dataclass(frozen=True, eq=False)
class Styles:
    """Of features with d values.

    Attributes:
        centre: (d,), the mean features of the invented marks.
        gate: a logistic regression from the first block to "is a drawing", with its bias last. The
            other kinds of view are words and photographs.
        axes: (d, r), orthonormal. Along these, the styles of one mark differ most.
        gains: (r,), from 0 to 1. What is kept along each.
    """

    centre: Floats
    gate: Floats
    axes: Floats
    gains: Floats

    @classmethod
    def load(cls) -> Styles:
        return cls(**{name: array.astype(np.float32) for name, array in load_file(FILE).items()})

    def save(self) -> None:
        save_file(
            {name: np.ascontiguousarray(x, np.float16) for name, x in vars(self).items()}, FILE
        )

    def suppress(self, rows: Floats) -> Floats:
        """A symmetric linear map. Values past the first d, as a joined encoder has, are kept."""
        own, suppressed = rows[:, : len(self.axes)], rows.copy()
        suppressed[:, : len(self.axes)] += (own @ self.axes * (self.gains - 1)) @ self.axes.T
        return suppressed
