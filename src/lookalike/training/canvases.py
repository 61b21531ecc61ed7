"""Training images, decoded once into a file that every rank maps."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookalike.arrays import Integers, Pixels


@dataclass(frozen=True, eq=False)
class Canvases:
    """Instance i is `pixels[rows[i]]`, whatever order the file was written in."""

    pixels: Pixels
    rows: Integers

    @classmethod
    def map(cls, path: Path, side: int, rows: Integers) -> Canvases:
        return cls(np.memmap(path, np.uint8, "r").reshape(-1, side, side, 3), rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, instances: Integers | slice) -> Pixels:
        return np.asarray(self.pixels[self.rows[instances]])
