"""What a watch remembers. It goes by content hashes, so no rebuild or rollback disturbs it."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Integers
from lookalike.errors import NotFoundError
from lookalike.files import exists, storing
from lookalike.index.view_table import VIEW, to_table, to_views
from lookalike.limits import FALLBACK_WATCH_SCORE
from lookalike.records import Embedding, View
from lookalike.storage.folder import CollectionFolder, check_name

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
# Each is applied once, to a new ledger and to an older one alike.
_ADDED_COLUMNS = (
    ("marks", "false_matches", "REAL DEFAULT 0"),
    ("matches", "false_matches", "REAL"),
)
# A match from a collection that was too small to count in, or from 0.1.0, goes by its score.
_OPEN_MATCHES = """
SELECT image, score, false_matches, views FROM matches WHERE open AND mark = ?
AND (score >= ? OR false_matches <= ? OR false_matches IS NULL AND score >= ?)
AND (-score, image) > (?, ?) ORDER BY score DESC, image LIMIT ?
"""
_FIRST_PAGE = 16
_WAIT_SECONDS = 600
_VECTOR, HASH = np.dtype("<f4"), np.dtype("<u8")


class Reach(NamedTuple):
    """The matches with a score from `floor` up, and those with no more than `false_matches`."""

    floor: float
    false_matches: float

    def covers(self, other: Reach) -> bool:
        return self.floor <= other.floor and self.false_matches >= other.false_matches


class Watched(NamedTuple):
    """A mark that has met all the images seen, with every match within `reach` kept."""

    reach: Reach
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
    false_matches: float | None
    views: tuple[View, ...]


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run, self._run_each, self._database = database.execute, database.executemany, database

    @classmethod
    @contextmanager
    def of(cls, folder: CollectionFolder, name: str, create: bool) -> Iterator[Ledger]:
        path = folder.path / "watches" / f"{check_name(name, 'watch')}.sqlite"
        if not create and not exists(path):
            raise NotFoundError(f"No watch named {name!r} has run on {folder.name!r}.")
        with storing(path):
            path.parent.mkdir(exist_ok=True)
        with (
            storing(path, (sqlite3.Error,)),  # An OSError comes from the caller's marks or output.
            closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as database,
        ):
            database.executescript(_SCHEMA)
            ledger = cls(database)
            ledger._add_columns()
            yield ledger

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._database:
            self._run("BEGIN IMMEDIATE")
            yield

    def marks(self) -> dict[bytes, Watched]:
        marks = {}
        for digest, floor, space, table, values, most in self._run("SELECT * FROM marks"):
            views = _views(table)
            vectors = np.frombuffer(values, _VECTOR).reshape(len(views), -1)
            marks[digest] = Watched(Reach(floor, most), Embedding(space, views, vectors))
        return marks

    def seen(self) -> Seen:
        filters, *hashes = self._run("SELECT * FROM seen").fetchone() or ("", b"", b"")
        return Seen(filters, *(np.frombuffer(each, HASH) for each in hashes))

    def record(self, marks: Mapping[bytes, Embedding], reach: Reach, seen: Seen) -> None:
        """A mark or an image that is away now is screened again when it returns."""
        self._run("UPDATE marks SET floor = ?, false_matches = 0", [math.inf])
        for digest, mark in marks.items():
            arrays = to_table(mark.views).tobytes(), mark.vectors.astype(_VECTOR).tobytes()
            row = digest, reach.floor, mark.space, *arrays, reach.false_matches
            self._run("REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?)", row)
        self._run("DELETE FROM seen")
        hashes = seen.images.tobytes(), seen.states.tobytes()
        self._run("INSERT INTO seen VALUES (?, ?, ?)", (seen.filters, *hashes))

    def add(self, matches: Iterable[Match]) -> None:
        rows = ((*m[:3], to_table(m.views).tobytes(), m.false_matches) for m in matches)
        self._run_each("REPLACE INTO matches VALUES (?, ?, ?, ?, 1, ?)", rows)

    def reopen(self, images: Iterable[bytes] | None) -> None:
        """The matches of some images, or of all."""
        if images is None:
            self._run("UPDATE matches SET open = 1")
        else:
            self._run_each("UPDATE matches SET open = 1 WHERE image = ?", zip(images))

    def close(self, match: Match) -> None:
        self._run("UPDATE matches SET open = 0 WHERE image = ? AND mark = ?", match[:2])

    def open_matches(self, mark: bytes, reach: Reach) -> Iterator[Match]:
        """Best first, in growing pages, since a run may take only the first few of each mark."""
        last, size = (-math.inf, b""), _FIRST_PAGE
        uncounted = FALLBACK_WATCH_SCORE if reach.false_matches > 0 else math.inf
        while True:
            rows = self._run(_OPEN_MATCHES, (mark, *reach, uncounted, *last, size)).fetchall()
            for image, score, most, table in rows:
                yield Match(image, mark, score, most, _views(table))
            if len(rows) < size:
                return
            last, size = (-rows[-1][1], rows[-1][0]), 2 * size

    def is_reported(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM reported WHERE key = ?", [key]).fetchall())

    def acknowledge(self, keys: Iterable[str]) -> None:
        """Outside a transaction each key is committed before the next is asked for."""
        if not self._database.in_transaction:
            # A sync for each would take minutes. The operating system still has every commit.
            self._database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE")
        self._run_each("INSERT OR IGNORE INTO reported VALUES (?)", zip(keys))

    def _add_columns(self) -> None:
        for table, column, kind in _ADDED_COLUMNS:
            query = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"
            with self.transaction():
                if not self._run(query, (table, column)).fetchall():
                    self._run(f"ALTER TABLE {table} ADD COLUMN {column} {kind}")


def _views(table: bytes) -> tuple[View, ...]:
    return to_views(np.frombuffer(table, VIEW))
