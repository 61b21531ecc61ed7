"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# (height, width, 3) RGB, or a batch of them.
type Pixels = NDArray[np.uint8]
# (height, width): 1 where there is ink.
type Mask = NDArray[np.uint8]
type Flags = NDArray[np.bool_]
type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-30)
