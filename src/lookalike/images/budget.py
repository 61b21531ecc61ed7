"""A bound on the pixels that the threads of a process decode and cut at the same time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Cutting a picture into views takes up to 30 bytes a pixel.
BUDGET = 24_000_000
# An ordinary logo never waits behind a poster.
_FREE = 1_100_000


class PixelBudget:
    """First come, first served. An image that is larger than the whole budget gets all of it."""

    def __init__(self) -> None:
        self._left, self._queue, self._returned = BUDGET, threading.Lock(), threading.Condition()

    @contextmanager
    def reserve(self, pixels: int) -> Iterator[None]:
        share = min(pixels, BUDGET) if pixels > _FREE else 0
        if share:
            with self._queue, self._returned:
                self._returned.wait_for(lambda: self._left >= share)
                self._left -= share
        try:
            yield
        finally:
            with self._returned:
                self._left += share
                self._returned.notify()


pixel_budget = PixelBudget()
