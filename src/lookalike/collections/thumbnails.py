"""A collection's thumbnails by content hash, shared by all its versions."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from lookalike.errors import DamagedError

_SCHEMA = "CREATE TABLE IF NOT EXISTS thumbnails (digest BLOB UNIQUE NOT NULL, jpeg BLOB NOT NULL)"
_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Thumbnails:
    path: Path

    def add(self, thumbnails: Iterable[tuple[bytes, bytes]]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database, database:
            database.execute(_SCHEMA)
            database.executemany("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", thumbnails)

    def get(self, digest: bytes) -> bytes:
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database:
                query = "SELECT jpeg FROM thumbnails WHERE digest = ?"
                [(jpeg,)] = database.execute(query, [digest])
        except (sqlite3.DatabaseError, ValueError) as error:
            raise DamagedError(f"{self.path} lacks a thumbnail ({error}).") from error
        return bytes(jpeg)
