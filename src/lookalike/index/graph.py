"""Where a space's first rows are searched: in a Qdrant Edge shard, or on a Qdrant server.

The rows after those are scanned until the graph is extended. A shard is never written once it is
in use: a longer copy is made aside, and takes its place.
"""

import functools
import logging
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from pydantic import BaseModel, Field

from lookalike.arrays import Floats
from lookalike.errors import DamagedError, LookalikeError
from lookalike.files import copy_sparsely, exists, require_room, storing
from lookalike.formats import read_record, write_record
from lookalike.index.checksums import MEND, Checksums
from lookalike.index.stores.edge import EdgeStore
from lookalike.index.stores.store import Store, chunks
from lookalike.index.vectors import Vectors
from lookalike.settings import Settings
from lookalike.tasks import IMAGES_PER_TASK, Map, Workers

if TYPE_CHECKING:
    from lookalike.index.stores.server import ServerStore

_log = logging.getLogger(__name__)
# What Edge may take at its peak, while it holds a segment and its indexed successor.
_BYTES_PER_VECTOR_BYTE, _BYTES_PER_POINT, _SPARE_BYTES = 3.5, 800, 2**25
# From here on building takes enough memory to be kept out of a job's driver.
_ROWS_FOR_A_WORKER = 100_000


class ServerAddress(BaseModel, frozen=True):
    """`owner` is the folder of the collection that made it. A copy of that folder only reads it."""

    url: str
    name: str
    owner: str

    def belongs_to(self, space: Path) -> bool:
        return self.owner == _owner(space)

    def open(self, settings: Settings) -> ServerStore:
        from lookalike.index.stores.server import ServerStore, connect  # It imports slowly.

        return ServerStore(connect(self.url, settings), self.name)


class GraphRecord(BaseModel, frozen=True):
    """Replacing this record is the switch to another graph, which holds the first `rows`."""

    FILE: ClassVar = "graph.json"

    rows: int = 0
    shard: str = Field(default="", pattern=r"^[\w-]*$")
    server: ServerAddress | None = None

    @classmethod
    def load(cls, space: Path) -> GraphRecord:
        try:
            return read_record(cls, space / cls.FILE)
        except DamagedError as error:
            raise DamagedError(f"{error} {MEND}") from error


class Graph(NamedTuple):
    """`store` is None while it holds no rows."""

    record: GraphRecord
    store: Store | None

    @classmethod
    def open(cls, space: Path, settings: Settings, quick: bool, known: Graph | None) -> Graph:
        record = GraphRecord.load(space)
        if known and known.record == record:
            return known
        if not record.rows:
            return cls(record, None)
        if server := record.server:
            # A reader may know the same server by another name, from inside a cluster for example.
            named = server.model_copy(update={"url": settings.qdrant or server.url})
            return cls(record, named.open(settings))
        try:
            return cls(record, _open_shard(space / record.shard, quick))
        except LookalikeError, OSError:
            if GraphRecord.load(space) == record:
                raise
            return cls.open(space, settings, quick, known)  # A longer one has just replaced it.


def extend_graph(space: Path, settings: Settings, url: str | None, workers: Workers) -> None:
    """Make it hold all the space's rows. `url` names a server for one that has no store yet."""
    record, vectors = GraphRecord.load(space), Vectors.load(space).gallery.vectors
    with storing(space):
        _remove_other_shards(space, record)  # A killed run's.
        if url := record.server.url if record.server else url:
            record = _on_server(space, record, vectors, settings, url, workers.anywhere)
        elif len(vectors):
            run = workers.aside if len(vectors) >= _ROWS_FOR_A_WORKER else map
            [record] = run(functools.partial(_in_shard, space), [record])
        write_record(record, space / GraphRecord.FILE)
    _remove_other_shards(space, record)


def server_of(space: Path) -> ServerAddress | None:
    return GraphRecord.load(space).server if exists(space / GraphRecord.FILE) else None


def server_url(space: Path) -> str | None:
    server = server_of(space)
    return server.url if server else None


def drop_from_server(space: Path, in_use: Collection[object], settings: Settings) -> None:
    try:
        server = server_of(space)
        if server and server not in in_use and server.belongs_to(space):
            with closing(server.open(settings)) as store:
                store.drop()
    except LookalikeError as error:
        _log.info("The points of %s may be left in Qdrant: %s", space, error)


def copy_shard(source: Path, target: Path) -> None:
    # A reader that opens the shard makes such a folder for a moment.
    passing = shutil.ignore_patterns(".atomicwrite*", "checksums.json")
    shutil.copytree(source, target, ignore=passing, copy_function=copy_sparsely)


def _remove_other_shards(space: Path, record: GraphRecord) -> None:
    for shard in set(space.glob("qdrant-*")) - {space / record.shard}:
        # Windows refuses while a server has the files open. The next extension gets them.
        shutil.rmtree(shard, ignore_errors=True)


def _open_shard(folder: Path, quick: bool) -> EdgeStore:
    Checksums.load(folder).verify(folder, quick)
    if os.access(folder, os.W_OK):
        return EdgeStore.open(folder)
    # Edge has no read-only mode, and writes even to open a shard.
    scratch = Path(tempfile.mkdtemp(prefix="lookalike-"))
    try:
        with storing(scratch):
            copy_shard(folder, scratch / "shard")
            for each in [scratch, *scratch.rglob("*/")]:
                each.chmod(0o700)
        store = EdgeStore.open(scratch / "shard")
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    weakref.finalize(store, shutil.rmtree, scratch, ignore_errors=True)
    return store


def _in_shard(space: Path, record: GraphRecord) -> GraphRecord:
    vectors = Vectors.load(space).gallery.vectors
    folder = space / f"qdrant-{uuid.uuid4().hex[:12]}"
    room = _BYTES_PER_VECTOR_BYTE * vectors.nbytes + _BYTES_PER_POINT * len(vectors)
    require_room(space, room + _SPARE_BYTES)
    if record.rows:
        Checksums.load(space / record.shard).verify(space / record.shard, quick=False)
        copy_shard(space / record.shard, folder)
        store = EdgeStore.extend(folder, vectors.shape[1], record.rows)
    else:
        store = EdgeStore.create(folder, vectors.shape[1])
    with closing(store):
        store.add(record.rows, vectors[record.rows :])
        store.finish()
    EdgeStore.open(folder).close()  # The first opening still writes: it replays the journals.
    Checksums.write(folder)
    return GraphRecord(rows=len(vectors), shard=folder.name)


def _on_server(
    space: Path, record: GraphRecord, vectors: Floats, settings: Settings, url: str, workers: Map
) -> GraphRecord:
    server, rows = record.server, record.rows
    if not server or not server.belongs_to(space):
        name = f"lookalike-{space.resolve().parents[1].name}-{uuid.uuid4().hex[:12]}"
        server, rows = ServerAddress(url=url, name=name, owner=_owner(space)), 0
    with closing(server.open(settings)) as store:
        store.ping()  # Nothing can be left behind on a server that was never reached.
        # Saved first, so that even a killed run's points can be found and dropped.
        write_record(GraphRecord(rows=rows, server=server), space / GraphRecord.FILE)
        if len(vectors):
            store.create(vectors.shape[1], settings.qdrant_shards, settings.qdrant_replicas)
            parts = chunks(rows, vectors[rows:], IMAGES_PER_TASK)
            for _ in workers(functools.partial(_upload, server, settings), parts):
                pass
            store.finish()
    return GraphRecord(rows=len(vectors), server=server)


def _upload(server: ServerAddress, settings: Settings, part: tuple[int, Floats]) -> None:
    """A task that is run twice writes the same points twice, which is harmless."""
    with closing(server.open(settings)) as store:
        store.add(*part)


def _owner(space: Path) -> str:
    return str(space.resolve().parents[1])
