"""The server as one caller may use it. gRPC and HTTP reach collections only through this."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from lookalike.collection import Collection
from lookalike.encoders.catalogue import DEFAULT, NAMED
from lookalike.errors import ForbiddenError, InvalidInputError, NotFoundError
from lookalike.federation import Federation, distinct
from lookalike.records import CollectionInfo, Removal, Written
from lookalike_services.server.service import Queue, Service
from lookalike_services.server.telemetry import WRITES, log_event
from lookalike_services.server.tokens import Grant


@dataclass(frozen=True)
class Caller:
    """To a caller, a collection that its token does not cover looks like one that does not exist.

    Attributes:
        seconds_left: how long its call may wait for a turn.
    """

    service: Service
    grant: Grant
    seconds_left: float | None

    @classmethod
    def of(cls, service: Service, header: str, seconds_left: float | None) -> Caller:
        return cls(service, service.authenticator.grant(header), seconds_left)

    @property
    def default(self) -> str:
        """What an empty name means: the server's own collection, or else the token's first."""
        own = self.service.settings.collection
        return own if self.grant.covers(own) else self.grant.collections[0]

    def collections(self) -> list[CollectionInfo]:
        self._require("read")
        return self._visible()

    def readable(self, name: str) -> Collection:
        self._require("read")
        return self._collection(name)

    @contextmanager
    def reading(self, name: str, queue: Queue = "query") -> Iterator[Collection]:
        collection = self.readable(name)
        with self.service.limiters[queue].turn(self.seconds_left):
            yield collection

    @contextmanager
    def searching(
        self, name: str, others: Sequence[str], written: str = ""
    ) -> Iterator[Federation]:
        """`written` is a version of the first collection that the answer must not be older than."""
        names = distinct(each or self.default for each in (name, *others))
        with self.reading(names[0]) as first:
            first.catch_up(written)
            yield Federation([first, *map(self._collection, names[1:])])

    def write[T: (Written, Removal)](
        self, name: str, action: str, change: Callable[[Collection], T]
    ) -> T:
        self._require("write")
        collection = self._collection(name)
        with self.service.limiters["write"].turn(self.seconds_left):
            done = change(collection)
        counts = {key: value for key, value in vars(done).items() if key != "misfits"}
        self._log(action, collection, **counts)
        return done

    def create(self, name: str, encoder: str) -> CollectionInfo:
        """A caller names no folder and no download, so only the encoders with a name will do."""
        collection = self._to_manage(name)
        if encoder and encoder not in NAMED:
            raise InvalidInputError(f"There is no encoder {encoder!r}. Give {', '.join(NAMED)}.")
        with self.service.limiters["write"].turn(self.seconds_left):
            collection.create(encoder or DEFAULT)
        if encoder and (info := collection.info()).encoder != encoder:
            raise InvalidInputError(f"{name!r} exists, with the encoder {info.encoder}.")
        self._log("create", collection)
        return collection.info()

    def delete(self, name: str) -> bool:
        """Returns whether there was one, so that a repeated call does not fail."""
        collection = self._to_manage(name)
        try:
            with self.service.limiters["write"].turn(self.seconds_left):
                collection.delete()
        except NotFoundError:
            return False
        self._log("delete", collection)
        return True

    def _to_manage(self, name: str) -> Collection:
        self._require("write")
        if not name:
            raise InvalidInputError("Name the collection.")
        if not self.grant.covers(name):
            raise ForbiddenError(f"This token is for {', '.join(self.grant.collections)} only.")
        return self.service.collection(name)

    def _collection(self, name: str) -> Collection:
        collection = self.service.collection(name or self.default)
        if not (self.grant.covers(collection.folder.name) and collection.folder.exists()):
            others = ", ".join(info.name for info in self._visible())
            there = f"There are: {others}." if others else "Create it first."
            raise NotFoundError(f"There is no collection {collection.folder.name!r}. {there}")
        return collection

    def _visible(self) -> list[CollectionInfo]:
        return [info for info in self.service.collections() if self.grant.covers(info.name)]

    def _require(self, right: str) -> None:
        if right in self.grant.access:
            return
        if self.service.authenticator.is_required():
            raise ForbiddenError(f"The token {self.grant.name} may not {right}.")
        raise ForbiddenError(
            "This server takes no writes. Start it with --allow-writes, or with tokens."
        )

    def _log(self, action: str, collection: Collection, **facts: object) -> None:
        name = collection.folder.name
        WRITES.labels(name, action).inc()
        log_event("write", action=action, collection=name, token=self.grant.name, **facts)
