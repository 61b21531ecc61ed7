"""One runtime for all the threads and versions of a process that use the same network."""

import threading
import weakref
from collections import deque
from concurrent.futures import Future

import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.runtimes.choose import Runtime, open_runtime
from lookalike.settings import Settings

_LARGEST_BATCH = 32


class Batching:
    """Joins the calls that arrive while the network is busy into its next batch."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._waiting: deque[tuple[Pixels, Future[Floats]]] = deque()
        self._turn = threading.Lock()

    def __call__(self, canvases: Pixels) -> Floats:
        answer: Future[Floats] = Future()
        self._waiting.append((canvases, answer))
        while not answer.done():
            with self._turn:
                if not answer.done():
                    self._run_batch()
        return answer.result()

    def _run_batch(self) -> None:
        calls = [self._waiting.popleft() for _ in range(min(len(self._waiting), _LARGEST_BATCH))]
        try:
            features = self._runtime(np.concatenate([canvases for canvases, _ in calls]))
        except BaseException as error:
            for _, answer in calls:
                answer.set_exception(error)
            return
        for canvases, answer in calls:
            answer.set_result(features[: len(canvases)])
            features = features[len(canvases) :]


_open: weakref.WeakValueDictionary[object, Batching] = weakref.WeakValueDictionary()
_opening = threading.Lock()


def shared_runtime(encoder: Encoder, settings: Settings) -> Runtime:
    key = encoder.record.features_key, settings.runtime, settings.precision, settings.cpus
    with _opening:
        return _open.get(key) or _open.setdefault(key, Batching(open_runtime(encoder, settings)))
