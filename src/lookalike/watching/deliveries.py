"""The part of a ledger that knows which alerts were given, delivered or held back."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lookalike.database import placeholders

_DELIVERED = "FROM told CROSS JOIN reported USING (key)"


class Told(NamedTuple):
    """An alert that was given, and the status and owner that its item had."""

    key: str
    probe: bytes
    item: str
    state: Mapping[str, str]


class Deliveries:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run, self._run_each, self._database = database.execute, database.executemany, database

    def hold(self, keys: Iterable[str]) -> None:
        self._run_each("INSERT OR IGNORE INTO held VALUES (?)", zip(keys))

    def is_held(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM held WHERE key = ?", [key]).fetchall())

    def tell(self, told: Told, changed: bool = False) -> None:
        """An alert that is given again keeps its first state, which may be all that was read."""
        row = *told[:3], json.dumps(told.state), changed
        self._run("INSERT OR IGNORE INTO told VALUES (?, ?, ?, ?, ?)", row)

    def has_told(self, probes: Sequence[bytes], item: str) -> bool:
        query = f"SELECT 1 {_DELIVERED} WHERE item = ? AND probe IN ({placeholders(probes)})"
        return bool(self._run(query, (item, *probes)).fetchall())

    def changed_since_told(self, probes: Sequence[bytes]) -> list[Told]:
        """The last delivered alert of each item that has a new revision."""
        query = (
            f"SELECT key, probe, item, state {_DELIVERED} "
            f"WHERE changed AND probe IN ({placeholders(probes)}) ORDER BY told.rowid"
        )
        rows = self._run(query, probes)
        latest = {item: Told(key, probe, item, json.loads(x)) for key, probe, item, x in rows}
        return list(latest.values())

    def settle(self, probes: Sequence[bytes], told: Told) -> None:
        """Its item's new revision has nothing to tell."""
        self._run(
            "UPDATE told SET changed = 0, state = ? "
            f"WHERE item = ? AND probe IN ({placeholders(probes)}) AND key IN reported",
            (json.dumps(told.state), told.item, *probes),
        )

    def is_reported(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM reported WHERE key = ?", [key]).fetchall())

    def acknowledge(self, keys: Iterable[str]) -> None:
        """Outside a transaction each key is committed before the next is asked for."""
        if not self._database.in_transaction:
            # A sync for each would take minutes. The operating system still has every commit.
            self._database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE")
        self._run_each("INSERT OR IGNORE INTO reported VALUES (?)", zip(keys))
