"""Where a version's points are: in its own folder, or in a collection on a server."""

import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from lookalike.files import exists
from lookalike.formats import read_record, write_record
from lookalike.index.stores.edge import EdgeStore
from lookalike.index.stores.store import Store
from lookalike.settings import Settings

if TYPE_CHECKING:
    from lookalike.index.stores.server import ServerStore

EDGE_FOLDER = "qdrant"
_FILE = "qdrant-server.json"


class ServerAddress(BaseModel, frozen=True):
    """Saved before the collection is made, so that even a killed run's can be found and dropped.

    `owner` is the folder of the collection that made it. A copy of that folder may read the points,
    and must never change or drop them.
    """

    url: str
    name: str
    owner: str

    @classmethod
    def of(cls, version: Path) -> ServerAddress | None:
        return read_record(cls, version / _FILE) if exists(version / _FILE) else None

    @classmethod
    def new(cls, url: str, version: Path) -> ServerAddress:
        collection = version.resolve().parents[1]
        name = f"lookalike-{collection.name}-{uuid.uuid4().hex[:12]}"
        return cls(url=url, name=name, owner=str(collection))

    def belongs_to(self, version: Path) -> bool:
        return self.owner == str(version.resolve().parents[1])

    def save(self, version: Path) -> None:
        write_record(self, version / _FILE)

    def open(self, settings: Settings) -> ServerStore:
        from lookalike.index.stores.server import ServerStore, connect  # The client imports slowly.

        return ServerStore(connect(self.url, settings), self.name)


def open_store(version: Path, settings: Settings) -> Store:
    address = ServerAddress.of(version)
    if address is None:
        return EdgeStore.open(version / EDGE_FOLDER)
    # A reader may know the same server by another name, from inside a cluster for example.
    return address.model_copy(update={"url": settings.qdrant or address.url}).open(settings)
