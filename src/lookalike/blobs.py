"""What is kept of each image, by its content hash: thumbnails, features, words and originals."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lookalike.database import Database, placeholders
from lookalike.files import exists, storing

_SCHEMA = """
CREATE TABLE IF NOT EXISTS blobs (digest BLOB UNIQUE NOT NULL, checksum INTEGER, data BLOB);
"""
_REMEDY = "Delete it, and run `lookalike index --rebuild`."
_PAGE = 256


@dataclass(frozen=True)
class BlobStore:
    """A missing file is an empty store. Each call connects anew, so any process can be given it."""

    path: Path

    def add(self, blobs: Iterable[tuple[bytes, bytes]]) -> None:
        if rows := [(digest, zlib.crc32(data), data) for digest, data in blobs]:
            with self._writing() as database, database.transaction():
                database.run_each("REPLACE INTO blobs VALUES (?, ?, ?)", rows)

    def get(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those that are there and undamaged."""
        rows = self._among("*", digests)
        return {digest: data for digest, checksum, data in rows if _intact(checksum, data)}

    @contextmanager
    def lookup(self) -> Iterator[Callable[[bytes], bytes | None]]:
        """`get` for one digest at a time, over one connection."""
        with ExitStack() as closing:
            opened: list[Database] = []

            def find(digest: bytes) -> bytes | None:
                if not opened and self._select("SELECT 1 FROM blobs LIMIT 1"):
                    opened.append(closing.enter_context(Database(self.path, _REMEDY)))
                query = "SELECT checksum, data FROM blobs WHERE digest = ?"
                rows = opened[0].run(query, digest) if opened else ()
                return next((data for checksum, data in rows if _intact(checksum, data)), None)

            yield find

    def lacking(self, digests: Sequence[bytes]) -> set[bytes]:
        return set(digests) - {digest for (digest,) in self._among("digest", digests)}

    def count(self) -> int:
        return sum(count for (count,) in self._select("SELECT count(*) FROM blobs"))

    def discard_damaged(self) -> None:
        for page in self._pages("checksum, data"):
            self._discard([row for row, checksum, data in page if not _intact(checksum, data)])

    def keep_only(self, wanted: Callable[[bytes], bool]) -> None:
        """The others are overwritten with zeros."""
        for page in self._pages("digest"):
            self._discard([row for row, digest in page if not wanted(digest)])

    def delete(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _pages(self, columns: str) -> Iterator[list[Any]]:
        query, last = f"SELECT rowid, {columns} FROM blobs WHERE rowid > ? LIMIT {_PAGE}", 0
        while page := self._select(query, last):
            last = page[-1][0]
            yield page

    def _discard(self, rows: list[int]) -> None:
        if rows:
            with self._writing() as database:
                database.run(f"DELETE FROM blobs WHERE rowid IN ({placeholders(rows)})", *rows)

    def _among(self, columns: str, digests: Sequence[bytes]) -> list[Any]:
        query = f"SELECT {columns} FROM blobs WHERE digest IN ({placeholders(digests)})"
        return self._select(query, *digests)

    def _select(self, query: str, *values: object) -> list[Any]:
        if not exists(self.path):
            return []
        with Database(self.path, _REMEDY) as database:
            # Its first writer may have been killed before it made the table.
            return database.run(query, *values) if database.run("PRAGMA table_info(blobs)") else []

    def _writing(self) -> Database:
        with storing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return Database(self.path, _REMEDY, _SCHEMA)


def _intact(checksum: object, data: object) -> bool:
    return isinstance(data, bytes) and zlib.crc32(data) == checksum
