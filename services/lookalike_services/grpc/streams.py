"""Working on several messages of a stream at once."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

import grpc


def in_order[In, Out](
    answer: Callable[[In], Out], requests: Iterator[In], ahead: int
) -> Iterator[Out]:
    """Like `map`, on `ahead` threads. No answer waits for a request that has not been sent."""
    answers: SimpleQueue[Future[Out] | None] = SimpleQueue()
    room = threading.Semaphore(ahead)

    def read() -> None:
        with suppress(grpc.RpcError, RuntimeError):  # The caller has left, or the pool has closed.
            for request in requests:
                room.acquire()
                answers.put(pool.submit(answer, request))
        answers.put(None)

    try:
        with ThreadPoolExecutor(ahead) as pool:
            threading.Thread(target=read, daemon=True).start()
            for future in iter(answers.get, None):
                assert future is not None
                yield future.result()
                room.release()
    finally:
        room.release()
