"""A collection's thumbnails by content hash, shared by all its versions."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from lookalike.errors import DamagedError, NotFoundError
from lookalike.files import storing

_SCHEMA = "CREATE TABLE IF NOT EXISTS thumbnails (digest BLOB UNIQUE NOT NULL, jpeg BLOB NOT NULL)"
_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Thumbnails:
    path: Path

    def add(self, thumbnails: Iterable[tuple[bytes, bytes]]) -> None:
        with storing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database, database:
                database.execute(_SCHEMA)
                database.executemany("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", thumbnails)

    def get(self, digest: bytes) -> bytes:
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database:
                query = "SELECT jpeg FROM thumbnails WHERE digest = ?"
                for (jpeg,) in database.execute(query, [digest]).fetchall():
                    return bytes(jpeg)
        except sqlite3.DatabaseError as error:
            raise DamagedError(f"{self.path} is damaged ({error}).") from error
        raise NotFoundError(f"There is no thumbnail of the image {digest.hex()[:64]}.")
