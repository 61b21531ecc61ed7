"""Keeping NumPy's matrix products on one thread while queries run.

After a product, OpenBLAS's other threads spin for a tenth of a second. That takes cores from the
network's next call, and on two cores nearly doubles its time. A query's products are tiny anyway.
"""

import functools
import threading
from contextlib import ExitStack

from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)


class _OneThread:
    """The limit is the whole process's: the first query in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


one_blas_thread = _OneThread()
