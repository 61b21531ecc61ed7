"""What a server offers, whichever protocol a call comes by: its collections, behind queues."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from lookalike.collection import Collection, list_collections
from lookalike.errors import LookalikeError, NotFoundError
from lookalike.records import CollectionInfo
from lookalike.settings import Settings
from lookalike_services.server.limiter import ConcurrencyLimiter
from lookalike_services.server.telemetry import log_event
from lookalike_services.server.tokens import Authenticator

type Queue = Literal["query", "evaluation", "watch", "write", "stream"]

_WAITING_JOBS = 4
_STREAMS = 64
# One commits while the other encodes. More would only take time from searches.
_WRITERS = 2
_LOOK_SECONDS = 0.5


class Service:
    """Writes, evaluations and watches have queues of their own, so that no search waits for one."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.authenticator = settings, Authenticator(settings)
        sizes: dict[Queue, tuple[int, int]] = {
            "query": (settings.concurrency, settings.queue),
            "evaluation": (1, _WAITING_JOBS),
            "watch": (1, _WAITING_JOBS),
            "write": (_WRITERS, settings.queue),
            "stream": (_STREAMS, 0),
        }
        self.limiters = {name: ConcurrencyLimiter(name, *size) for name, size in sizes.items()}
        self.capacity = sum(limiter.capacity for limiter in self.limiters.values())
        self._open: dict[str, Collection] = {}

    def collection(self, name: str) -> Collection:
        if not (collection := self._open.get(name)):
            collection = Collection(self.settings, name, serving=True)
            if collection.folder.exists():  # Callers may ask for any number of other names.
                collection = self._open.setdefault(name, collection)
        return collection

    def collections(self) -> list[CollectionInfo]:
        return list(list_collections(self.settings))

    @contextmanager
    def following(self) -> Iterator[None]:
        """Open new versions, and let go of old ones, without waiting for a call."""
        ended = threading.Event()
        threading.Thread(target=self._follow, args=[ended], daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _follow(self, ended: threading.Event) -> None:
        failed: dict[str, CollectionInfo] = {}
        while not ended.wait(_LOOK_SECONDS):
            for name, collection in list(self._open.items()):
                with suppress(LookalikeError):  # The next call reports it.
                    # Only a call tries a version again that has failed to open.
                    if name not in failed or failed[name] != collection.info():
                        failed.pop(name, None)
                        self._refresh(name, collection, failed)

    def _refresh(
        self, name: str, collection: Collection, failed: dict[str, CollectionInfo]
    ) -> None:
        try:
            collection.snapshot()
        except NotFoundError:
            del self._open[name]
        except LookalikeError as error:
            log_event("cannot open", collection=name, error=str(error))
            failed[name] = collection.info()
