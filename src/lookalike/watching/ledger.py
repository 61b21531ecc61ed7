"""What a watch remembers. It goes by content hashes, so no rebuild or rollback disturbs it."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Integers
from lookalike.collections.collection import Collection, check_name
from lookalike.collections.view_table import VIEW, to_table, to_views
from lookalike.files import storing
from lookalike.records import Embedding, View

_SCHEMA = """
CREATE TABLE IF NOT EXISTS marks (
    digest BLOB PRIMARY KEY, floor REAL, space TEXT, views BLOB, vectors BLOB
);
CREATE TABLE IF NOT EXISTS screened (images BLOB);
CREATE TABLE IF NOT EXISTS matches (
    mark BLOB, image BLOB, score REAL, views BLOB, PRIMARY KEY (mark, image)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS reported (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_WAIT_SECONDS = 600
_VECTOR, _IMAGE = np.dtype("<f4"), np.dtype("<u8")


class Watched(NamedTuple):
    """A mark that has met all the screened images, with every match from `floor` up kept."""

    floor: float
    embedding: Embedding


class Match(NamedTuple):
    """Kept whatever the filters are, since its item may pass them later."""

    mark: bytes
    image: bytes
    score: float
    views: tuple[View, ...]


def short(digests: Iterable[bytes]) -> Integers:
    """Eight bytes tell images apart, and a million of those are quick to store and compare."""
    return np.frombuffer(b"".join(digest[:8] for digest in digests), _IMAGE)


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    @contextmanager
    def of(cls, collection: Collection, name: str) -> Iterator["Ledger"]:
        path = collection.folder / "watches" / f"{check_name(name, 'watch')}.sqlite"
        with storing(path):
            path.parent.mkdir(exist_ok=True)
            with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as database:
                database.executescript(_SCHEMA)
                yield cls(database)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def marks(self) -> dict[bytes, Watched]:
        marks = {}
        for digest, floor, space, table, values in self._database.execute("SELECT * FROM marks"):
            views = to_views(np.frombuffer(table, VIEW))
            vectors = np.frombuffer(values, _VECTOR).reshape(len(views), -1)
            marks[digest] = Watched(floor, Embedding(space, views, vectors))
        return marks

    def screened(self) -> Integers:
        return np.frombuffer(
            b"".join(b for (b,) in self._database.execute("SELECT * FROM screened")), _IMAGE
        )

    def record(
        self,
        marks: Mapping[bytes, Embedding],
        floor: float,
        images: Integers,
        found: Iterable[Match],
    ) -> None:
        """A mark or an image that is away now is screened again when it returns."""
        matches = ((*match[:3], to_table(match.views).tobytes()) for match in found)
        rows = (
            (
                digest,
                floor,
                e.space,
                to_table(e.views).tobytes(),
                e.vectors.astype(_VECTOR).tobytes(),
            )
            for digest, e in marks.items()
        )
        self._database.executemany("INSERT OR REPLACE INTO matches VALUES (?, ?, ?, ?)", matches)
        self._database.execute("DELETE FROM marks")
        self._database.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", rows)
        self._database.execute("DELETE FROM screened")
        self._database.execute("INSERT INTO screened VALUES (?)", [images.tobytes()])

    def matches(self, mark: bytes, floor: float) -> list[Match]:
        query = "SELECT image, score, views FROM matches WHERE mark = ? AND score >= ?"
        rows = self._database.execute(f"{query} ORDER BY score DESC, image", (mark, floor))
        return [Match(mark, i, score, to_views(np.frombuffer(v, VIEW))) for i, score, v in rows]

    def is_reported(self, key: str) -> bool:
        return bool(
            self._database.execute("SELECT 1 FROM reported WHERE key = ?", [key]).fetchall()
        )

    def acknowledge(self, keys: Iterable[str]) -> None:
        """Outside a transaction each key is committed before the next is asked for."""
        if not self._database.in_transaction:
            # A sync for each would take minutes. The operating system still has every commit.
            self._database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE")
        for key in keys:
            self._database.execute("INSERT OR IGNORE INTO reported VALUES (?)", [key])
