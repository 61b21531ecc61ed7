"""Random choices for a batch, drawn beforehand so that no rank count changes them."""

from torch import Tensor

DRAWS = 96


class RandomParams:
    """Hands out the columns of (n, DRAWS) uniform numbers, shaped (n, k, 1, 1)."""

    def __init__(self, draws: Tensor) -> None:
        self._draws, self._used = draws, 0

    def between(self, low: float, high: float, count: int = 1) -> Tensor:
        self._used += count
        return low + (high - low) * self._draws[:, self._used - count : self._used, None, None]

    def of(self, samples: Tensor) -> RandomParams:
        """The columns that are left, for some of the samples."""
        return RandomParams(self._draws[samples, self._used :])

    def chance(self, probability: float) -> Tensor:
        return self.between(0, 1) < probability
