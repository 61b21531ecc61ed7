"""A version's items, in SQLite so that they can be fetched one at a time."""

import functools
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.errors import DamagedError
from lookalike.sources.files import spellings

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
"""
_INDEXES = """
CREATE UNIQUE INDEX images_by_digest ON images (digest);
CREATE INDEX items_by_image ON items (image);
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
    path: Path, digests: Sequence[bytes], entries: Iterable[Entry], withdrawn: Iterable[str]
) -> None:
    """`digests` lists the version's images in the order of their vectors."""
    numbers = {digest: number for number, digest in enumerate(digests)}
    rows = (
        (e.id, numbers[e.digest], pack_path(e.source), pack_path(e.location), e.stamp, e.held_out)
        for e in sorted(entries)
    )
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = OFF;" + _SCHEMA)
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

    def find(self, id: str) -> tuple[str, int] | None:
        """The stored spelling of an id, and its image."""
        for spelling in spellings(id):
            for (image,) in self._select("SELECT image FROM items WHERE id = ?", spelling):
                return spelling, image
        return None

    def ids(self, image: int, limit: int) -> list[str]:
        query = "SELECT id FROM items WHERE image = ? ORDER BY id LIMIT ?"
        return [id for (id,) in self._select(query, image, limit)]

    def image_with(self, digest: bytes) -> int | None:
        query = "SELECT number FROM images JOIN items ON image = number WHERE digest = ? LIMIT 1"
        found = self._select(query, digest)
        return int(found[0][0]) if found else None

    def digest(self, image: int) -> bytes:
        return bytes(self._select("SELECT digest FROM images WHERE number = ?", image)[0][0])

    def digests(self) -> list[bytes]:
        return [digest for (digest,) in self._select("SELECT digest FROM images ORDER BY number")]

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
