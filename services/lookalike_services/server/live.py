"""Keeping each collection's live version open."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from lookalike.collections.collection import Collection, State
from lookalike.errors import LookalikeError
from lookalike.search.searcher import Searcher
from lookalike.settings import Settings
from lookalike_services.server.telemetry import log_event

# Calls wait this long after a switch for the new version. From then on the old one answers.
_PATIENCE_SECONDS = 1
_RETRY_SECONDS = 5
_LOOK_SECONDS = 0.5


@dataclass(frozen=True)
class _Opening:
    state: State
    began: float
    searcher: Future[Searcher]
    before: Searcher | None

    def succeeded(self) -> bool:
        return self.searcher.done() and self.searcher.exception() is None

    def newest(self) -> Searcher | None:
        return self.searcher.result() if self.succeeded() else self.before

    def should_retry(self) -> bool:
        due = self.before is None or time.monotonic() > self.began + _RETRY_SECONDS
        return due and self.searcher.done() and not self.succeeded()


class LiveCollections:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._openings: dict[str, _Opening] = {}
        self._lock = threading.Lock()
        self._opener = ThreadPoolExecutor(2)

    def __getitem__(self, name: str) -> Searcher:
        """A call keeps the searcher that it got, so its answer comes from one version."""
        opening = self._current(Collection(self.settings, name))
        if opening.before is not None:
            wait([opening.searcher], max(0, opening.began + _PATIENCE_SECONDS - time.monotonic()))
            if not opening.succeeded():
                return opening.before
        return opening.searcher.result()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Open new versions, and let go of old ones, without waiting for a call."""
        ended = threading.Event()

        def follow() -> None:
            while not ended.wait(_LOOK_SECONDS):
                for name in list(self._openings):
                    with suppress(LookalikeError, KeyError):  # The next call reports it.
                        self._follow(Collection(self.settings, name))

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _follow(self, collection: Collection) -> None:
        """Only a call retries a version that failed to open."""
        opening = self._openings[collection.name]
        if opening.succeeded() or opening.state != collection.state():
            self._current(collection)

    def _current(self, collection: Collection) -> _Opening:
        with self._lock:
            state, opening = collection.state(), self._openings.pop(collection.name, None)
            if not state.versions:
                raise collection.not_found()
            if opening and opening.state.identity != state.identity:
                opening = None
            if opening and opening.before and opening.succeeded():
                opening = replace(opening, before=None)  # Which frees the old version.
            if opening is None or opening.state != state or opening.should_retry():
                before = opening.newest() if opening else None
                opening = _Opening(
                    state, time.monotonic(), self._opener.submit(_warm, collection), before
                )
            self._openings[collection.name] = opening
            return opening


def _warm(collection: Collection) -> Searcher:
    try:
        searcher = Searcher(collection, quick=False)
        searcher.warm_up()
    except Exception as error:
        log_event("cannot open", collection=collection.name, error=str(error))
        raise
    log_event("opened", collection=collection.name, version=searcher.version.manifest.version)
    return searcher
