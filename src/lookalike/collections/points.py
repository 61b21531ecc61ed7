"""Putting a new version's vectors into a store."""

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

from lookalike.arrays import Floats
from lookalike.collections.version import Version
from lookalike.settings import Settings
from lookalike.stores.address import EDGE_FOLDER, ServerAddress
from lookalike.stores.edge import EdgeStore

# Sends vectors, from a first row on, to a server.
Loader: TypeAlias = Callable[[ServerAddress, Settings, int, Floats], None]


def load_here(address: ServerAddress, settings: Settings, first_row: int, vectors: Floats) -> None:
    with closing(address.open(settings)) as store:
        store.add(first_row, vectors)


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

    def write(self, vectors: Floats, first_new: int) -> None:
        """The rows before `first_new` are the live version's."""
        url = self._settings.qdrant or (self._server and self._server.url)
        if url:
            self._to_server(url, vectors, first_new)
        else:
            self._to_edge(vectors, first_new)

    def _to_edge(self, vectors: Floats, first_new: int) -> None:
        folder = self._folder / EDGE_FOLDER
        if first_new and self._live:
            # A reader that opens the live shard makes such a folder for a moment.
            passing = shutil.ignore_patterns(".atomicwrite*")
            shutil.copytree(self._live.folder / EDGE_FOLDER, folder, ignore=passing)
        store = EdgeStore.open(folder) if first_new else EdgeStore.create(folder, vectors.shape[1])
        with closing(store):
            store.add(first_new, vectors[first_new:])
            store.finish()

    def _to_server(self, url: str, vectors: Floats, first_new: int) -> None:
        settings = self._settings
        address = (first_new and self._server) or ServerAddress.new(url, self._folder)
        address.save(self._folder)
        with closing(address.open(settings)) as store:
            if not first_new:
                store.create(vectors.shape[1], settings.qdrant_shards, settings.qdrant_replicas)
            self._load(address, settings, first_new, vectors[first_new:])
            store.finish()
