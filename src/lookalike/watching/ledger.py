"""What a watch remembers. It goes by content hashes, so no rebuild or rollback disturbs it."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Integers
from lookalike.collections.collection import Collection, check_name
from lookalike.collections.view_table import VIEW, to_table, to_views
from lookalike.errors import NotFoundError
from lookalike.files import storing
from lookalike.records import Embedding, View

_SCHEMA = """
CREATE TABLE IF NOT EXISTS marks (
    digest BLOB PRIMARY KEY, floor REAL, space TEXT, views BLOB, vectors BLOB
);
CREATE TABLE IF NOT EXISTS seen (filters TEXT, images BLOB, states BLOB);
CREATE TABLE IF NOT EXISTS matches (
    image BLOB, mark BLOB, score REAL, views BLOB, open INTEGER, PRIMARY KEY (image, mark)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS open_matches ON matches (mark) WHERE open;
CREATE TABLE IF NOT EXISTS reported (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_WAIT_SECONDS = 600
_VECTOR, HASH = np.dtype("<f4"), np.dtype("<u8")


class Watched(NamedTuple):
    """A mark that has met all the images seen, with every match from `floor` up kept."""

    floor: float
    embedding: Embedding


class Seen(NamedTuple):
    """A run's filters, and a hash of each of its images: alone, and with its items and records."""

    filters: str
    images: Integers
    states: Integers


class Match(NamedTuple):
    """Kept whatever the filters are, since its items may pass them later.

    It is closed once it gives no alert, and opened again when its items or the filters change.
    """

    image: bytes
    mark: bytes
    score: float
    views: tuple[View, ...]


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run, self._run_each, self._database = database.execute, database.executemany, database

    @classmethod
    @contextmanager
    def of(cls, collection: Collection, name: str, create: bool) -> Iterator["Ledger"]:
        path = collection.folder / "watches" / f"{check_name(name, 'watch')}.sqlite"
        if not create and not path.exists():
            raise NotFoundError(f"No watch named {name!r} has run on {collection.name!r}.")
        with storing(path):
            path.parent.mkdir(exist_ok=True)
        with (
            storing(path, (sqlite3.Error,)),  # An OSError comes from the caller's marks or output.
            closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as database,
        ):
            database.executescript(_SCHEMA)
            yield cls(database)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._database:
            self._run("BEGIN IMMEDIATE")
            yield

    def marks(self) -> dict[bytes, Watched]:
        marks = {}
        for digest, floor, space, table, values in self._run("SELECT * FROM marks"):
            views = _views(table)
            vectors = np.frombuffer(values, _VECTOR).reshape(len(views), -1)
            marks[digest] = Watched(floor, Embedding(space, views, vectors))
        return marks

    def seen(self) -> Seen:
        filters, *hashes = self._run("SELECT * FROM seen").fetchone() or ("", b"", b"")
        return Seen(filters, *(np.frombuffer(each, HASH) for each in hashes))

    def record(self, marks: Mapping[bytes, Embedding], floor: float, seen: Seen) -> None:
        """A mark or an image that is away now is screened again when it returns."""
        self._run("UPDATE marks SET floor = ?", [math.inf])
        for digest, mark in marks.items():
            arrays = to_table(mark.views).tobytes(), mark.vectors.astype(_VECTOR).tobytes()
            self._run(
                "REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", (digest, floor, mark.space, *arrays)
            )
        self._run("DELETE FROM seen")
        hashes = seen.images.tobytes(), seen.states.tobytes()
        self._run("INSERT INTO seen VALUES (?, ?, ?)", (seen.filters, *hashes))

    def add(self, matches: Iterable[Match]) -> None:
        rows = ((*match[:3], to_table(match.views).tobytes()) for match in matches)
        self._run_each("REPLACE INTO matches VALUES (?, ?, ?, ?, 1)", rows)

    def reopen(self, images: Iterable[bytes] | None) -> None:
        """The matches of some images, or of all."""
        if images is None:
            self._run("UPDATE matches SET open = 1")
        else:
            self._run_each("UPDATE matches SET open = 1 WHERE image = ?", zip(images))

    def close(self, match: Match) -> None:
        self._run("UPDATE matches SET open = 0 WHERE image = ? AND mark = ?", match[:2])

    def open_matches(self, mark: bytes, floor: float) -> list[Match]:
        query = "SELECT image, score, views FROM matches WHERE open AND mark = ? AND score >= ?"
        rows = self._run(f"{query} ORDER BY score DESC, image", (mark, floor))
        return [Match(image, mark, score, _views(table)) for image, score, table in rows]

    def is_reported(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM reported WHERE key = ?", [key]).fetchall())

    def acknowledge(self, keys: Iterable[str]) -> None:
        """Outside a transaction each key is committed before the next is asked for."""
        if not self._database.in_transaction:
            # A sync for each would take minutes. The operating system still has every commit.
            self._database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE")
        self._run_each("INSERT OR IGNORE INTO reported VALUES (?)", zip(keys))


def _views(table: bytes) -> tuple[View, ...]:
    return to_views(np.frombuffer(table, VIEW))
