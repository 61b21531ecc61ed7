"""Random choices for a batch, drawn beforehand so that no rank count changes them."""

from torch import Tensor

THROWS = 96


class Dice:
    """Hands out the columns of (n, THROWS) uniform numbers, shaped (n, k, 1, 1)."""

    def __init__(self, throws: Tensor) -> None:
        self._throws, self._used = throws, 0

    def between(self, low: float, high: float, count: int = 1) -> Tensor:
        self._used += count
        return low + (high - low) * self._throws[:, self._used - count : self._used, None, None]

    def of(self, samples: Tensor) -> Dice:
        """The columns that are left, for some of the samples."""
        return Dice(self._throws[samples, self._used :])

    def chance(self, probability: float) -> Tensor:
        return self.between(0, 1) < probability
