"""Putting a new version's vectors into a store."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from lookalike.arrays import Floats
from lookalike.collections.seal import sealed_bytes
from lookalike.collections.version import Version
from lookalike.files import require_room
from lookalike.index.stores.address import EDGE_FOLDER, ServerAddress
from lookalike.index.stores.edge import EdgeStore
from lookalike.index.stores.payloads import IndexKind, Payload
from lookalike.settings import Settings

# Sends vectors and their payloads, from a first row on, to a server.
type Loader = Callable[[ServerAddress, Settings, int, Floats, Iterable[Payload]], None]

# What Edge may take at its peak, while it holds a segment and its indexed successor.
_BYTES_PER_VECTOR_BYTE, _BYTES_PER_POINT, _BYTES_PER_TERM, _SPARE_BYTES = 2.5, 400, 200, 2**25


class Terms(NamedTuple):
    """The payload indexes, the payloads of the new rows in order, and those of changed rows."""

    indexes: Mapping[str, IndexKind]
    new: Iterable[Payload]
    revised: Mapping[int, Payload]


def load_here(
    address: ServerAddress,
    settings: Settings,
    first_row: int,
    vectors: Floats,
    payloads: Iterable[Payload],
) -> None:
    with closing(address.open(settings)) as store:
        store.add(first_row, vectors, payloads)


def moves_server(live: Version, settings: Settings) -> bool:
    """Whether the settings name a server on which the live version is not."""
    address = ServerAddress.of(live.folder)
    return settings.qdrant not in (None, address and address.url)


class Points:
    """A collection stays in the store that it is in, unless the settings name another server."""

    def __init__(
        self, folder: Path, live: Version | None, settings: Settings, load: Loader
    ) -> None:
        self._folder, self._live, self._settings, self._load = folder, live, settings, load
        self._server = ServerAddress.of(live.folder) if live else None
        own = self._server is None or self._server.belongs_to(folder)
        self.can_extend = live is not None and own and not moves_server(live, settings)

    def write(self, vectors: Floats, first_new: int, terms: Terms) -> None:
        """The rows before `first_new` are the live version's."""
        url = self._settings.qdrant or (self._server and self._server.url)
        if url:
            self._to_server(url, vectors, first_new, terms)
        else:
            self._to_edge(vectors, first_new, terms)

    def _to_edge(self, vectors: Floats, first_new: int, terms: Terms) -> None:
        folder = self._folder / EDGE_FOLDER
        if first_new and self._live:
            require_room(self._folder, sealed_bytes(self._live.folder))
            # A reader that opens the live shard makes such a folder for a moment.
            passing = shutil.ignore_patterns(".atomicwrite*")
            shutil.copytree(self._live.folder / EDGE_FOLDER, folder, ignore=passing)
        points = len(vectors) * (_BYTES_PER_POINT + len(terms.indexes) * _BYTES_PER_TERM)
        require_room(self._folder, _BYTES_PER_VECTOR_BYTE * vectors.nbytes + points + _SPARE_BYTES)
        store = EdgeStore.open(folder) if first_new else EdgeStore.create(folder, vectors.shape[1])
        with closing(store):
            store.index(terms.indexes)
            store.revise(terms.revised)
            store.add(first_new, vectors[first_new:], terms.new)
            store.finish()
        EdgeStore.open(folder).close()  # The first opening still writes: it replays the journals.

    def _to_server(self, url: str, vectors: Floats, first_new: int, terms: Terms) -> None:
        settings = self._settings
        address = (first_new and self._server) or ServerAddress.new(url, self._folder)
        with closing(address.open(settings)) as store:
            store.ping()  # Nothing can be left behind on a server that was never reached.
            address.save(self._folder)
            if not first_new:
                store.create(vectors.shape[1], settings.qdrant_shards, settings.qdrant_replicas)
            store.index(terms.indexes)
            store.revise(terms.revised)
            self._load(address, settings, first_new, vectors[first_new:], terms.new)
            store.finish()
