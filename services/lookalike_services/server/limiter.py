"""Admission: a bound on the calls that run, and on those that wait for their turn."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from lookalike.errors import DeadlineError, OverloadedError
from lookalike_services.server.telemetry import ADMITTED


class ConcurrencyLimiter:
    """Calls take their turns in the order in which they came."""

    def __init__(self, name: str, running: int, waiting: int) -> None:
        self.capacity = running + waiting
        self._name, self._free, self._room = name, running, waiting
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def turn(self, seconds_left: float | None) -> Iterator[None]:
        with ADMITTED.labels(self._name).track_inprogress():
            self._enter(seconds_left)
            try:
                yield
            finally:
                with self._lock:
                    if self._queue:
                        self._queue.popleft().set()
                    else:
                        self._free += 1

    def _enter(self, seconds_left: float | None) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            if len(self._queue) >= self._room:
                raise OverloadedError(f"The {self._name} queue is full. Try again later.")
            self._queue.append(called := threading.Event())
        called.wait(None if seconds_left is None else min(seconds_left, threading.TIMEOUT_MAX))
        with self._lock:
            if not called.is_set():
                self._queue.remove(called)
                raise DeadlineError("The deadline passed while the call was waiting.")
