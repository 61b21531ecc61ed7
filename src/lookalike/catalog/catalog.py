"""Reading the catalogue.

A mark's row is never changed. A change adds a revision, and notes in the old one the version in
which it died. So every kept version can be read at any time, with no transaction held open.
"""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from lookalike.arrays import Flags, Integers
from lookalike.catalog.marks import StoredMark
from lookalike.catalog.version import Version
from lookalike.database import Database, placeholders
from lookalike.text.ids import spellings

SCHEMA = """
CREATE TABLE IF NOT EXISTS versions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, created REAL, space TEXT, json TEXT
);
CREATE TABLE IF NOT EXISTS images (number INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE);
CREATE TABLE IF NOT EXISTS marks (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, died INTEGER, id TEXT, checksum INTEGER, packed BLOB
);
CREATE INDEX IF NOT EXISTS marks_by_id ON marks (id);
CREATE INDEX IF NOT EXISTS marks_by_death ON marks (died) WHERE died IS NOT NULL;
CREATE TABLE IF NOT EXISTS links (
    revision INTEGER, image INTEGER, held_out INTEGER, PRIMARY KEY (revision, image)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_image ON links (image);
CREATE TABLE IF NOT EXISTS handles (
    revision INTEGER, handle TEXT, PRIMARY KEY (revision, handle)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS handles_by_text ON handles (handle);
CREATE VIRTUAL TABLE IF NOT EXISTS terms
    USING fts5(text, tokenize=ascii, detail=none, columnsize=0);
CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5vocab(terms, instance);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, row);
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON marks BEGIN
    DELETE FROM links WHERE revision = old.revision;
    DELETE FROM handles WHERE revision = old.revision;
END;
"""
PAGE = 4096
_COLUMNS = "revision, id, checksum, packed"
# Each plus keeps SQLite from going by that column's index.
_VISIBLE = "+revision <= ? AND (+died IS NULL OR +died > ?)"
_BETWEEN = "handle >= ? AND handle < ?"


class Catalog(Database):
    def __init__(self, path: Path, schema: str | None = None) -> None:
        super().__init__(path, "Restore the collection from a backup.", schema)

    def live(self) -> Version | None:
        return next(iter(self.versions(1)), None)

    def versions(self, limit: int = -1) -> list[Version]:
        """Those that are kept, the live one first."""
        rows = self.run("SELECT json FROM versions ORDER BY number DESC LIMIT ?", limit)
        try:
            return [Version.model_validate_json(json) for (json,) in rows]
        except ValidationError as error:
            raise self.damaged("a version cannot be read") from error

    def spaces(self) -> list[str]:
        """Those of the kept versions, the live one first."""
        rows = self.run("SELECT space FROM versions GROUP BY space ORDER BY max(number) DESC")
        return [space for (space,) in rows]

    def image(self, digest: bytes) -> int | None:
        rows = self.run("SELECT number FROM images WHERE digest = ?", digest)
        return rows[0][0] if rows else None

    def digests(self, images: Integers) -> list[bytes]:
        return [digest or b"" for digest in self._each("digest", "images ON number", images)]

    def ids(self, revisions: Integers) -> list[str]:
        return list(self._each("marks.id", "marks ON revision", revisions))

    def revisions(self, after: int, last: int) -> Integers:
        """Those in a range that any kept version has."""
        column = "revision" if after else "+revision"  # For all, the index of ids is quicker.
        query = f"SELECT group_concat(revision) FROM marks WHERE {column} > ? AND {column} <= ?"
        return self.numbers(query, after, last)[0]

    def fair_sample(self, images: Integers, size: int) -> Integers:
        """Those with the lowest hashes: the same whatever order they came in."""
        if len(images) <= size:
            return images
        query = f"SELECT number, digest FROM images WHERE digest > ? ORDER BY digest LIMIT {PAGE}"
        sample, last = np.empty(0, np.int64), b""
        while len(sample) < size and (page := self.run(query, last)):
            numbers, last = np.array([number for number, _ in page]), page[-1][1]
            sample = np.concatenate([sample, numbers[np.isin(numbers, images)]])
        return sample[:size]

    def numbers(self, query: str, *values: object) -> list[Integers]:
        """The columns of a query that joins each with `group_concat`: quick for millions."""
        [row] = self.run(query, *values)
        return [np.fromstring(text or "", np.int64, sep=",") for text in row]

    def check(self) -> None:
        """Read everything, and raise if any of it is damaged."""
        for (complaint,) in self.run("PRAGMA integrity_check(1)"):
            if complaint != "ok":
                raise self.damaged(" ".join(complaint.split()))
        for version in self.versions()[:1]:
            for _ in Marks(self, version.number, version.last_revision).all():
                pass

    def _each(self, column: str, join: str, keys: Integers) -> Iterator[Any]:
        query = f"SELECT {column} FROM json_each(?) LEFT JOIN {join} = value ORDER BY key"
        for start in range(0, len(keys), PAGE):
            yield from (
                cell for (cell,) in self.run(query, str(keys[start : start + PAGE].tolist()))
            )


class Marks:
    """The marks of one version, with its tombstones."""

    def __init__(self, catalog: Catalog, number: int, last_revision: int) -> None:
        self.catalog, self._version = catalog, (last_revision, number)

    def get(self, id: str) -> StoredMark | None:
        return next(iter(self._marks("marks", "id = ?", id)), None)

    def find(self, typed: str) -> StoredMark | None:
        return next(filter(None, map(self.get, dict.fromkeys(spellings(typed)))), None)

    def revision_of(self, id: str) -> int | None:
        """It tells which of two marks was changed last."""
        return next((row[0] for row in self._rows("marks", "id = ?", id)), None)

    def revision(self, revision: int) -> StoredMark:
        return self._marks("marks", "revision = ?", revision)[0]

    def with_handle(self, handles: Sequence[str]) -> list[StoredMark]:
        condition = f"handle IN ({placeholders(handles)})"
        return self._marks("handles CROSS JOIN marks USING (revision)", condition, *handles)

    def with_handle_between(self, low: str, high: str) -> Iterator[StoredMark]:
        rows = self._rows("handles CROSS JOIN marks USING (revision)", _BETWEEN, low, high)
        return map(self.unpack, dict.fromkeys(rows))

    def has_handle_between(self, low: str, high: str) -> bool:
        """In any kept version."""
        return bool(self.catalog.run(f"SELECT 1 FROM handles WHERE {_BETWEEN} LIMIT 1", low, high))

    def showing(self, image: int) -> list[Any]:
        """The marks that have an image, by id, as `unpack` takes them and then its digest."""
        tables = "images CROSS JOIN links ON image = number CROSS JOIN marks USING (revision)"
        query = f"SELECT {_COLUMNS}, digest FROM {tables} WHERE {_VISIBLE} AND number = ?"
        return self.catalog.run(f"{query} ORDER BY id", *self._version, image)

    def all(self, after: int = 0) -> Iterator[StoredMark]:
        return (mark for _, mark in self.revisions(after))

    def revisions(self, after: int = 0) -> Iterator[tuple[int, StoredMark]]:
        while page := self._rows("marks", f"revision > ? ORDER BY revision LIMIT {PAGE}", after):
            after = page[-1][0]
            yield from ((row[0], self.unpack(row)) for row in page)

    def by_id(self, wanted: Flags, after: str = "") -> Iterator[StoredMark]:
        """Those whose revisions are flagged, in the order of their ids."""
        query = "SELECT revision, id FROM marks WHERE (id, revision) > (?, ?) ORDER BY 2, 1 LIMIT ?"
        revisions, last = np.flatnonzero(wanted), (after, len(wanted))
        if len(revisions) <= PAGE:
            for id, revision in sorted(
                zip(self.catalog.ids(revisions), revisions.tolist(), strict=True)
            ):
                if id > after:
                    yield self.revision(revision)
            return
        while page := self.catalog.run(query, *last, PAGE):
            last = page[-1][::-1]
            yield from (self.revision(r) for r, _ in page if r < len(wanted) and wanted[r])

    def postings(self, low: str, high: str) -> Integers:
        """The revisions, of any version, that have a term from `low` up to `high`."""
        query = "SELECT group_concat(doc) FROM postings WHERE term >= ? AND term < ?"
        return self.catalog.numbers(query, low, high)[0]

    def terms_around(self, term: str, low: str, high: str, count: int) -> list[list[str]]:
        """The terms between `low` and `high` that are below one, and above it, nearest first."""
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ? ORDER BY term {} LIMIT ?"
        sides = (query.format("DESC"), low, term), (query.format("ASC"), term, high)
        return [[each for (each,) in self.catalog.run(*side, count)] for side in sides]

    def unpack(self, row: Sequence[Any]) -> StoredMark:
        _, id, stored, packed = row
        if (
            not (isinstance(id, str) and isinstance(packed, bytes))
            or checksum(id, packed) != stored
        ):
            raise self.catalog.damaged(f"the mark {id!r} fails its checksum")
        return StoredMark.unpack(id, packed)

    def _marks(self, tables: str, condition: str, *values: object) -> list[StoredMark]:
        return list(map(self.unpack, dict.fromkeys(self._rows(tables, condition, *values))))

    def _rows(self, tables: str, condition: str, *values: object) -> list[Any]:
        query = f"SELECT {_COLUMNS} FROM {tables} WHERE {_VISIBLE} AND {condition}"
        return self.catalog.run(query, *self._version, *values)


def checksum(id: str, packed: bytes) -> int:
    return zlib.crc32(packed, zlib.crc32(id.encode()))
