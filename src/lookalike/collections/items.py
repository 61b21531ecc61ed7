"""A version's items, in SQLite so that they can be fetched one at a time."""

import functools
import heapq
import itertools
import sqlite3
import threading
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from lookalike.arrays import Integers
from lookalike.collections.register import Record, Register, Unreadable
from lookalike.errors import DamagedError
from lookalike.ingest.sources.files import spellings
from lookalike.records import Copy

# The file is written aside, and synced when it is published.
_PRAGMAS = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;"
_SCHEMA = """
CREATE TABLE images (number INTEGER PRIMARY KEY, digest BLOB NOT NULL);
CREATE TABLE items (
    id TEXT PRIMARY KEY,
    image INTEGER NOT NULL,
    source BLOB NOT NULL,
    location BLOB NOT NULL,
    stamp TEXT NOT NULL,
    held_out INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE withdrawn (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE records (id TEXT NOT NULL, origin BLOB NOT NULL, json BLOB NOT NULL);
CREATE TABLE unreadable (id TEXT NOT NULL, source BLOB NOT NULL, reason BLOB NOT NULL);
CREATE TABLE presence (keys TEXT NOT NULL, items INTEGER NOT NULL);
"""
_INDEXES = """
CREATE UNIQUE INDEX images_by_digest ON images (digest);
CREATE INDEX items_by_image ON items (image);
CREATE UNIQUE INDEX records_by_id ON records (id);
"""


class Entry(NamedTuple):
    """An item: the SHA-256 of its file, and where that file was last seen.

    No projection is fitted, and no encoder trained, on an item that is `held_out`.
    """

    id: str
    digest: bytes
    source: str
    location: str
    stamp: str = ""
    held_out: bool = False


def write_items(
    path: Path,
    digests: Sequence[bytes],
    entries: Iterable[Entry],
    withdrawn: Iterable[str],
    register: Register,
    presence: Mapping[frozenset[str], int],
) -> None:
    """`digests` lists the version's images in the order of their vectors."""
    numbers = {digest: number for number, digest in enumerate(digests)}
    rows = (
        (e.id, numbers[e.digest], pack_path(e.source), pack_path(e.location), e.stamp, e.held_out)
        for e in sorted(entries)
    )
    records = ((id, pack_path(r.origin), r.json) for id, r in register.records.items())
    unreadable = ((id, *map(pack_path, file)) for id, file in register.unreadable.items())
    counts = ((" ".join(sorted(keys)), count) for keys, count in presence.items())
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_PRAGMAS + _SCHEMA)
        database.executemany("INSERT INTO records VALUES (?, ?, ?)", records)
        database.executemany("INSERT INTO unreadable VALUES (?, ?, ?)", unreadable)
        database.executemany("INSERT INTO presence VALUES (?, ?)", counts)
        database.executemany("INSERT INTO images VALUES (?, ?)", enumerate(digests))
        database.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?)", rows)
        database.executemany("INSERT INTO withdrawn VALUES (?)", zip(withdrawn))
        database.executescript(_INDEXES)


class Items:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.Lock()
        self._database = sqlite3.connect(
            f"{path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
        )
        self._database.create_function("crc32", 2, lambda id, json: zlib.crc32(id + json))

    def find(self, id: str) -> tuple[str, int] | None:
        """The stored spelling of an id, and its image."""
        for spelling in spellings(id):
            for (image,) in self._select("SELECT image FROM items WHERE id = ?", spelling):
                return spelling, image
        return None

    def ids(self, image: int) -> list[str]:
        query = "SELECT id FROM items WHERE image = ? ORDER BY id"
        return [id for (id,) in self._select(query, image)]

    def copies(self, image: int, limit: int = -1) -> list[Copy]:
        """The items of an image, with their metadata."""
        query = "SELECT id, json FROM items LEFT JOIN records USING (id) WHERE image = ?"
        rows = self._select(f"{query} ORDER BY id LIMIT ?", image, limit)
        return [Copy(id, from_json(json) if json else {}) for id, json in rows]

    def metadata(self, id: str) -> dict[str, str]:
        rows = self._select("SELECT json FROM records WHERE id = ?", id)
        return from_json(rows[0][0]) if rows else {}

    def image_with(self, digest: bytes) -> int | None:
        query = "SELECT number FROM images JOIN items ON image = number WHERE digest = ? LIMIT 1"
        found = self._select(query, digest)
        return int(found[0][0]) if found else None

    def digest(self, image: int) -> bytes:
        return bytes(self._select("SELECT digest FROM images WHERE number = ?", image)[0][0])

    def digests(self) -> list[bytes]:
        return [digest for (digest,) in self._select("SELECT digest FROM images ORDER BY number")]

    def fair_sample(self, size: int) -> list[int]:
        """The live images with the lowest hashes."""
        live = "EXISTS (SELECT 1 FROM items WHERE image = number)"
        rows = self._select(f"SELECT number FROM images WHERE {live} ORDER BY digest LIMIT ?", size)
        return [number for (number,) in rows]

    def entries(self) -> dict[str, Entry]:
        columns = "id, digest, source, location, stamp, held_out"
        rows = self._select(f"SELECT {columns} FROM items JOIN images ON image = number")
        sources = functools.cache(unpack_path)  # A million items share a few.
        return {
            id: Entry(id, digest, sources(source), unpack_path(location), stamp, bool(held_out))
            for id, digest, source, location, stamp, held_out in rows
        }

    def withdrawn(self) -> set[str]:
        return {id for (id,) in self._select("SELECT id FROM withdrawn")}

    def register(self) -> Register:
        origins = functools.cache(unpack_path)
        records = self._select("SELECT * FROM records ORDER BY rowid")
        unreadable = self._select("SELECT * FROM unreadable")
        return Register(
            {id: Record(origins(origin), json) for id, origin, json in records},
            {id: Unreadable(*map(unpack_path, file)) for id, *file in unreadable},
        )

    def checksums(self) -> tuple[Integers, Integers]:
        """Each item's image, and a checksum of its id and record."""
        query = "SELECT image, crc32(CAST(id AS BLOB), ifnull(json, x'')) FROM items"
        rows = self._select(f"{query} LEFT JOIN records USING (id)")
        pairs = np.fromiter(itertools.chain.from_iterable(rows), np.uint64).reshape(-1, 2)
        return pairs[:, 0].astype(np.intp), pairs[:, 1]

    def presence(self) -> Counter[frozenset[str]]:
        rows = self._select("SELECT * FROM presence")
        return Counter({frozenset(keys.split()): count for keys, count in rows})

    def images(self) -> list[tuple[str, int]]:
        """Every id, with its image."""
        return self._select("SELECT id, image FROM items")

    def is_held_out(self, id: str) -> bool:
        return bool(self._select("SELECT 1 FROM items WHERE id = ? AND held_out", id))

    def close(self) -> None:
        self._database.close()

    def _select(self, query: str, *values: object) -> list[Any]:
        try:
            with self._turn:
                return self._database.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise DamagedError(f"{self._path} is damaged ({error}).") from error


def pack_path(path: str) -> bytes:
    """A path need not be valid Unicode, which SQLite's text must be."""
    return path.encode("utf-8", "surrogatepass")


def unpack_path(path: bytes) -> str:
    return path.decode("utf-8", "surrogatepass")


def fair_sample(digests: Iterable[bytes], size: int) -> list[bytes]:
    """The lowest hashes: the same whatever order the images came in, and nearly so as they grow."""
    return heapq.nsmallest(size, digests)
