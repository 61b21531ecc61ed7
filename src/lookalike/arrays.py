"""Names for the array types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# (height, width, 3) RGB, or a batch of them.
Pixels: TypeAlias = NDArray[np.uint8]
# (height, width): 1 where there is ink.
Mask: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-30)
