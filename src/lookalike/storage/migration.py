"""Bringing a collection of format 1 to today's, without encoding anything.

Format 1 kept each version as a whole copy. The new files are written beside the old ones, replacing
`collection.json` is the switch, and only then do the old ones go. So a kill loses nothing.
"""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from lookalike.blobs import BlobStore
from lookalike.catalog.catalog import PAGE, SCHEMA, Catalog
from lookalike.catalog.draft import Draft, number_image
from lookalike.catalog.links import Links
from lookalike.catalog.marks import File, State, StoredMark
from lookalike.catalog.version import Indexed
from lookalike.database import Database
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.projection import Projection
from lookalike.errors import DamagedError, UnavailableError
from lookalike.files import exists, storing
from lookalike.formats import read_record, write_record
from lookalike.index.checksums import Checksums
from lookalike.index.features import HALF, Features, FeatureStore
from lookalike.index.graph import GraphRecord, ServerAddress, copy_shard
from lookalike.index.space import ENCODER, Fit, Space
from lookalike.index.vectors import Vectors
from lookalike.index.view_table import flat, view_table_of
from lookalike.ingest.rows import names_in
from lookalike.records import Field as Column
from lookalike.storage.commit import RANKING, describe
from lookalike.storage.folder import CollectionFolder, Marker
from lookalike.storage.names import merge_names
from lookalike.text.ids import to_id

_log = logging.getLogger(__name__)
_REMEDY = "Restore it from a backup, or delete its folder to go back to the version before."
_ROWS = 65_536
_MARKS = """
SELECT ids.id, digest, items.source, location, stamp, held_out, json, unreadable.source, reason,
    ids.id IN withdrawn
FROM ids LEFT JOIN items USING (id) LEFT JOIN images ON image = number
    LEFT JOIN records USING (id) LEFT JOIN unreadable USING (id)
WHERE ids.rowid > ? AND ids.rowid <= ?
"""
_IDS = """
CREATE TEMP TABLE ids AS SELECT id FROM items UNION SELECT id FROM records
    UNION SELECT id FROM withdrawn UNION SELECT id FROM unreadable
"""


class _State(Marker, frozen=True):
    versions: tuple[Annotated[str, Field(pattern=r"^v\d+$")], ...] = ()
    published: int = 0


class _Manifest(BaseModel):
    created: datetime
    updated: datetime
    encoder: str
    space: str
    fitted_on: int
    growth: dict[str, int] | None = None
    images: int
    fields: tuple[Column, ...]


def migrate(folder: CollectionFolder) -> None:
    """Do nothing, unless the collection is of format 1 or a migration was cut short."""
    if not (folder.exists() and exists(folder.path / "versions")):
        return
    if not os.access(folder.path, os.W_OK):
        if not read_record(_State, folder.marker).versions:
            return
        raise UnavailableError(
            f"{folder.path} has format 1. Open it once with the right to write, which converts it."
        )
    with folder.building(), storing(folder.path):
        if (state := read_record(_State, folder.marker)).versions:
            _log.info("Converting the collection %r to format 2.", folder.name)
            _convert(folder, state)
            write_record(Marker(identity=state.identity), folder.marker)
        _remove_old_files(folder.path)


def _remove_old_files(collection: Path) -> None:
    (collection / "thumbnails.sqlite").unlink(missing_ok=True)
    for old in ("features", "versions"):
        shutil.rmtree(collection / old, ignore_errors=True)


def _convert(folder: CollectionFolder, state: _State) -> None:
    shutil.rmtree(folder.spaces, ignore_errors=True)
    BlobStore(folder.catalog_path).delete()
    Catalog(folder.catalog_path, SCHEMA).close()
    kept = [folder.path / "versions" / name for name in state.versions]
    live, *earlier = list(filter(exists, kept)) or kept
    for version in earlier:
        with suppress(DamagedError):  # Nobody could have gone back to it.
            _convert_version(folder, version)
    _convert_version(folder, live)
    with Catalog(folder.catalog_path, schema="") as catalog:
        merge_names(folder, catalog, catalog.versions(1)[0], anew=True)
        catalog.run("UPDATE sqlite_sequence SET seq = ? WHERE name = 'versions'", state.published)
    _convert_thumbnails(folder)
    for shard in folder.path.glob("features/*/*.parquet"):
        name = f"features-{shard.parent.name}.sqlite"
        _convert_shard(shard, FeatureStore(BlobStore(folder.thumbnails.path.with_name(name))))


def _convert_version(folder: CollectionFolder, old: Path) -> None:
    manifest, encoder = read_record(_Manifest, old / "manifest.json"), Encoder.load(old / ENCODER)
    damaged = read_record(Checksums, old / "seal.json").damaged(old, quick=False)
    if lost := [name for name in damaged if name.startswith(("items", ENCODER))]:
        raise DamagedError(f"{old / lost[0]} is damaged. {_REMEDY}")
    with (
        Database(old / "items.sqlite", _REMEDY) as items,
        Draft.open(folder.catalog_path, int(old.name[1:])) as draft,
    ):
        for column in manifest.fields:
            draft.field(column.name, (), column.kind)
        for mark in _marks(items):
            draft.put(mark)
        for mark in draft.before.all():
            if not items.run("SELECT 1 FROM ids WHERE id = ?", mark.id):
                draft.delete(mark.id)
        version = draft.finish()
        version.created, version.updated = manifest.created, manifest.updated
        ranking = encoder.record.scoring.model_dump(include=RANKING)
        if damaged:  # The marks are saved, and the next `index` builds their vectors again.
            encoder.save(folder.spaces / old.name / ENCODER)
            version.index = Indexed(space=old.name, encoder=manifest.encoder, ranking=ranking)
        else:
            digests = items.run("SELECT digest FROM images ORDER BY number")
            images = np.array([number_image(draft.catalog, digest) for (digest,) in digests])
            space = _convert_space(folder, old, manifest, images)
            shown = Links.of(draft.catalog, version).distinct_images()
            version.index = describe(space, shown, ranking)
        draft.publish()


def _marks(items: Database) -> Iterator[StoredMark]:
    items.run(_IDS)
    items.run("CREATE INDEX temp.ids_by_id ON ids (id)")
    [(count,)] = items.run("SELECT count(*) FROM ids")
    for first in range(0, count, PAGE):
        for id, digest, *facts, cells, origin, reason, withdrawn in items.run(
            _MARKS, first, first + PAGE
        ):
            source, location, stamp, held_out = facts
            source, location, error = map(_path, (source or origin, location, reason))
            file = File(id, digest or b"", source, location, stamp or "", bool(held_out))
            files = (
                (file._replace(prefix=_prefix(file), error=error),)
                if digest or error or withdrawn
                else ()
            )
            record, state = (
                json.loads(cells or "{}"),
                State.WITHDRAWN if withdrawn else State.PRESENT,
            )
            paths = () if files or id.startswith("/") else (id,)
            yield StoredMark(id, names_in(record), record, files, paths=paths, state=state)


def _path(packed: bytes | None) -> str:
    return (packed or b"").decode("utf-8", "surrogatepass")


def _prefix(file: File) -> str:
    """Format 1 did not store it, but the id is the prefix and then the path below the source."""
    below = to_id(file.location.removeprefix(file.source)).replace(os.sep, "/").lstrip("/")
    below = below or to_id(os.path.basename(file.location))
    return file.id.removesuffix(below) if below and file.id.endswith(below) else ""


def _convert_space(
    folder: CollectionFolder, old: Path, manifest: _Manifest, images: np.ndarray
) -> Space:
    arrays = Projection.load(old / "projection.safetensors").arrays
    projection = Projection({k.replace("guess", "text_projection"): v for k, v in arrays.items()})
    growth = manifest.growth or {"then": manifest.fitted_on, "since": 0}
    among = manifest.images if not manifest.growth and growth["then"] == 20_000 else growth["then"]
    fit = Fit(fingerprint=manifest.space, among=among, settled=len(images) - growth["since"])
    encoder = Encoder.load(old / ENCODER)
    space = Space.create(folder.spaces, folder.settings, encoder, projection, fit)

    offsets, views = (np.load(old / name, mmap_mode="r") for name in ("offsets.npy", "views.npy"))
    rows = np.memmap(old / "vectors.f16", HALF, "r").reshape(len(views), -1)
    for first in range(0, len(images), _ROWS):
        ends = offsets[first : first + _ROWS + 1]
        run = slice(ends[0], ends[-1])
        batch = Vectors.of(images[first : first + _ROWS], np.diff(ends), views[run], rows[run])
        batch.append_to(space.folder)

    graph = GraphRecord(rows=len(views), shard="qdrant-1")
    if exists(address := old / "qdrant-server.json"):
        graph = GraphRecord(rows=len(views), server=read_record(ServerAddress, address))
    else:
        copy_shard(old / "qdrant", space.folder / graph.shard)
        Checksums.write(space.folder / graph.shard)
    write_record(graph, space.folder / GraphRecord.FILE)
    return space


def _convert_thumbnails(folder: CollectionFolder) -> None:
    query, last = f"SELECT rowid, digest, jpeg FROM thumbnails WHERE rowid > ? LIMIT {PAGE}", 0
    # The next `index` draws those that are lost.
    with suppress(DamagedError), Database(folder.path / "thumbnails.sqlite", "") as old:
        while page := old.run(query, last):
            folder.thumbnails.add(row[1:] for row in page)
            last = page[-1][0]


def _convert_shard(path: Path, store: FeatureStore) -> None:
    import pyarrow as pa  # Opening a collection of today should not wait for it.
    import pyarrow.parquet as pq

    data = path.read_bytes()  # So that a failing disk is not taken for a damaged shard.
    try:
        table = pq.read_table(pa.BufferReader(data), page_checksum_verification=True).drop_null()
    except OSError, pa.ArrowException:
        _log.warning("%s is damaged. `lookalike index --rebuild` encodes its images again.", path)
        return
    if len(table):
        views, counts = view_table_of(table)
        values = flat(table["features"]).reshape(len(views), -1)
        store.add(Features(table["digest"].to_pylist(), counts, views, values))
