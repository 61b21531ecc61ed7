"""A mapping in a temporary file, so that a run's memory does not grow with its files."""

import pickle
import sqlite3
from collections.abc import Iterator

_PAGE = 1024


class Spool[K: (str, bytes), V]:
    """It keeps the order in which its keys first came. The file has no name, and ends with it."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._run = self._database.execute
        self._run("PRAGMA journal_mode = OFF")
        self._run("PRAGMA cache_size = -32000")
        self._run("CREATE TABLE spool (key UNIQUE, value BLOB)")

    def get(self, key: K) -> V | None:
        row = self._run("SELECT value FROM spool WHERE key = ?", [key]).fetchone()
        return pickle.loads(row[0]) if row else None

    def __setitem__(self, key: K, value: V) -> None:
        upsert = "INSERT INTO spool VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
        self._run(upsert, (key, pickle.dumps(value)))

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM spool").fetchone()[0])

    def items(self) -> Iterator[tuple[K, V]]:
        query, last = f"SELECT rowid, key, value FROM spool WHERE rowid > ? LIMIT {_PAGE}", 0
        while page := self._run(query, [last]).fetchall():
            last = page[-1][0]
            yield from ((key, pickle.loads(value)) for _, key, value in page)

    def values(self) -> Iterator[V]:
        return (value for _, value in self.items())

    def __del__(self) -> None:
        self._database.close()
