"""SQLite files, with their failures as sentences.

They keep a rollback journal and no write-ahead log, which would need every process on one machine
and a folder that readers can write to. So transactions must be short: readers wait while one ends.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from lookalike.errors import DamagedError, LookalikeError, UnavailableError

_WAIT_SECONDS = 600
# Without spilling, a writer keeps readers out only while it commits.
_FOR_WRITING = (
    "PRAGMA journal_mode = TRUNCATE; PRAGMA cache_spill = OFF; PRAGMA secure_delete = ON;"
    "PRAGMA cache_size = -64000;"
)
_DAMAGE = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CANTOPEN,
)


class Database:
    """A connection that threads may share.

    Args:
        remedy: what to tell the user if the file is damaged.
        schema: opens it for writing, and is run first. An empty one leaves a missing file missing.
    """

    def __init__(self, path: Path, remedy: str, schema: str | None = None) -> None:
        self.path, self._remedy, self._lock = path, remedy, threading.Lock()
        try:
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode={'rwc' if schema else 'rw'}",
                uri=True,
                timeout=_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            if schema is not None:
                self._connection.executescript(_FOR_WRITING + schema)
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    def run(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        listed = list(rows)  # They may come from a query of this connection.
        try:
            with self._lock:
                self._connection.executemany(statement, listed)
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def damaged(self, cause: object) -> DamagedError:
        return DamagedError(f"{self.path} is damaged ({cause}). {self._remedy}")

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _translated(self, error: sqlite3.DatabaseError) -> LookalikeError:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            return self.damaged(error)
        return UnavailableError(
            f"Cannot write to {self.path} ({error}). What was published is unharmed."
        )


def placeholders(values: Sequence[object]) -> str:
    """The placeholders of an `IN` list."""
    return ",".join("?" * len(values))
