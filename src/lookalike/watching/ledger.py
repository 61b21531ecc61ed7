"""What a watch remembers. It goes by content hashes, so no rebuild or rollback disturbs it."""

import json
import math
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.database import placeholders
from lookalike.errors import NotFoundError
from lookalike.files import exists, storing
from lookalike.index.view_table import VIEW, to_table, to_views
from lookalike.limits import FALLBACK_WATCH_SCORE
from lookalike.records import Embedding, View
from lookalike.search.ranking import Worded
from lookalike.storage.folder import CollectionFolder, check_name
from lookalike.watching.deliveries import Deliveries
from lookalike.watching.entries import Claim, Match, Reach, Seen

# In `marks` and `matches`, a mark is a claim on a probe, and an image is a match's target.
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
CREATE TABLE IF NOT EXISTS held (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS told (
    key TEXT, probe BLOB, item TEXT, state TEXT, changed INTEGER, UNIQUE (key, probe)
);
CREATE INDEX IF NOT EXISTS told_by_item ON told (item, probe);
CREATE INDEX IF NOT EXISTS told_changed ON told (probe) WHERE changed;
CREATE TABLE IF NOT EXISTS claims (
    digest BLOB PRIMARY KEY, probe BLOB, label TEXT, classes TEXT, owners TEXT
);
CREATE TABLE IF NOT EXISTS readings (image BLOB PRIMARY KEY, wordings TEXT);
CREATE TABLE IF NOT EXISTS origin (one INTEGER PRIMARY KEY, source BLOB);
"""
# Each is applied once, to a new ledger and to an older one alike.
_ADDED_COLUMNS = (
    ("marks", "false_matches", "REAL DEFAULT 0"),
    ("matches", "false_matches", "REAL"),
    ("matches", "wording", "TEXT"),
    ("seen", "marks", "BLOB DEFAULT x''"),
)
# A match from a collection that was too small to count in, or from 0.1.0, goes by its score.
_MATCHES = """
SELECT image, mark, score, false_matches, views, wording FROM matches
WHERE (score >= ? OR false_matches <= ? OR false_matches IS NULL AND score >= ?) AND {}
ORDER BY score DESC, image LIMIT ?
"""
_FIRST_PAGE = 16
_WAIT_SECONDS = 600
_VECTOR, HASH = np.dtype("<f4"), np.dtype("<u8")


def ledger_path(folder: CollectionFolder, name: str) -> Path:
    return folder.path / "watches" / f"{check_name(name, 'watch')}.sqlite"


def watch_names(folder: CollectionFolder) -> list[str]:
    return sorted(path.stem for path in (folder.path / "watches").glob("[!.]*.sqlite"))


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run, self._run_each, self._database = database.execute, database.executemany, database
        self.deliveries = Deliveries(database)

    @classmethod
    @contextmanager
    def of(cls, folder: CollectionFolder, name: str, create: bool) -> Iterator[Ledger]:
        path = ledger_path(folder, name)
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

    def copy_to(self, other: Ledger) -> None:
        self._database.backup(other._database)

    def origin(self) -> str:
        """Where the portfolio of a watch without a name was last."""
        return "".join(os.fsdecode(source) for (source,) in self._run("SELECT source FROM origin"))

    def set_origin(self, source: str) -> None:
        self._run("REPLACE INTO origin VALUES (1, ?)", [os.fsencode(source)])

    def claims(self) -> list[Claim]:
        return list(map(Claim._make, self._run("SELECT * FROM claims")))

    def remember_claims(self, claims: Iterable[Claim]) -> None:
        self._run_each("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", claims)

    def embeddings(self, space: str) -> dict[bytes, Embedding]:
        query, found = "SELECT digest, views, vectors FROM marks WHERE space = ?", {}
        for probe, table, values in self._run(query, [space]):
            views = _views(table)
            vectors = np.frombuffer(values, _VECTOR).reshape(len(views), -1)
            found[probe] = Embedding(space, views, vectors)
        return found

    def readings(self) -> dict[bytes, list[tuple[str, bool]]]:
        rows = self._run("SELECT * FROM readings")
        return {image: list(map(tuple, json.loads(wordings))) for image, wordings in rows}

    def remember_reading(self, image: bytes, wordings: Sequence[tuple[str, bool]]) -> None:
        self._run("REPLACE INTO readings VALUES (?, ?)", (image, json.dumps(wordings)))

    def reaches(self) -> dict[bytes, Reach]:
        """Each probe has met all that was seen, and every match within its reach is kept."""
        rows = self._run("SELECT digest, floor, false_matches FROM marks")
        return {probe: Reach(*reach) for probe, *reach in rows}

    def seen(self) -> Seen:
        filters, *hashes, marks = self._run("SELECT * FROM seen").fetchone() or ("", *[b""] * 3)
        images, states = (np.frombuffer(each, HASH) for each in hashes)
        return Seen(filters, images, states, np.unpackbits(np.frombuffer(marks, np.uint8)) > 0)

    def record(
        self, reaches: Mapping[bytes, Reach], pictures: Mapping[bytes, Embedding], seen: Seen
    ) -> None:
        """A probe or an item that is away now is screened again when it returns."""
        self._run("UPDATE marks SET floor = ?, false_matches = 0", [math.inf])
        for probe, reach in reaches.items():
            row = probe, reach.floor, *_packed(pictures.get(probe)), reach.false_matches
            self._run("REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?)", row)
        self._run("DELETE FROM seen")
        arrays = (each.tobytes() for each in (seen.images, seen.states, np.packbits(seen.marks)))
        self._run("INSERT INTO seen VALUES (?, ?, ?, ?)", (seen.filters, *arrays))

    def add(self, matches: Iterable[Match]) -> None:
        self._run_each("REPLACE INTO matches VALUES (?, ?, ?, ?, 1, ?, ?)", map(_row, matches))

    def note_changes(self, items: Sequence[str]) -> None:
        """Their wordings will be matched again, and their states compared with what was told."""
        self._run_each("DELETE FROM matches WHERE image = ?", ([id.encode()] for id in items))
        self._run_each("UPDATE told SET changed = 1 WHERE item = ?", zip(items))

    def reopen(self, images: Iterable[bytes] | None) -> None:
        """The matches of some images, or of all."""
        if images is None:
            self._run("UPDATE matches SET open = 1")
        else:
            self._run_each("UPDATE matches SET open = 1 WHERE image = ?", zip(images))

    def close(self, match: Match) -> None:
        self._run("UPDATE matches SET open = 0 WHERE image = ? AND mark = ?", match[:2])

    def open_matches(self, probe: bytes, reach: Reach) -> Iterator[Match]:
        """Best first, in growing pages, since a run may take only the first few of each mark."""
        condition = "open AND mark = ? AND (-score, image) > (?, ?)"
        last, size = (-math.inf, b""), _FIRST_PAGE
        while True:
            yield from (page := self._matches(reach, condition, probe, *last, limit=size))
            if len(page) < size:
                return
            last, size = (-page[-1].score, page[-1].target), 2 * size

    def matches(self, probes: Iterable[bytes], targets: list[bytes], reach: Reach) -> list[Match]:
        """Open or closed, best first."""
        if not (targets and (listed := list(probes))):
            return []
        condition = f"image IN ({placeholders(targets)}) AND mark IN ({placeholders(listed)})"
        return self._matches(reach, condition, *targets, *listed)

    def release(self) -> None:
        self._run("DELETE FROM held")
        self.reopen(None)

    def forget(self, is_gone: Callable[[str], bool]) -> None:
        """Wipe the wordings, statuses and owners of some items. Their ids stay."""
        worded = "SELECT CAST(image AS TEXT) FROM matches WHERE wording NOT NULL"
        query = f"SELECT item FROM told UNION {worded}"
        with self.transaction():
            gone = [id for (id,) in self._run(query).fetchall() if is_gone(id)]
            self.note_changes(gone)
            self._run_each("UPDATE told SET state = '{}' WHERE item = ?", zip(gone))
        self._run("VACUUM")

    def _matches(self, reach: Reach, where: str, *values: object, limit: int = -1) -> list[Match]:
        uncounted = FALLBACK_WATCH_SCORE if reach.false_matches > 0 else math.inf
        rows = self._run(_MATCHES.format(where), (*reach, uncounted, *values, limit))
        return list(map(_match, rows))

    def _add_columns(self) -> None:
        for table, column, kind in _ADDED_COLUMNS:
            query = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"
            with self.transaction():
                if not self._run(query, (table, column)).fetchall():
                    self._run(f"ALTER TABLE {table} ADD COLUMN {column} {kind}")


def _packed(picture: Embedding | None) -> tuple[object, ...]:
    if picture is None:
        return None, None, None
    arrays = to_table(picture.views), picture.vectors.astype(_VECTOR)
    return picture.space, *(each.tobytes() for each in arrays)


def _row(match: Match) -> tuple[object, ...]:
    if isinstance(match.evidence, Worded):
        return *match[:3], None, match.false_matches, json.dumps(match.evidence)
    return *match[:3], to_table(match.evidence).tobytes(), match.false_matches, None


def _match(row: Sequence[Any]) -> Match:
    target, probe, score, chance, table, wording = row
    if wording:
        return Match(target, probe, score, chance, Worded(*json.loads(wording)))
    mine, theirs = _views(table)
    return Match(target, probe, score, chance, (mine, theirs))


def _views(table: bytes) -> tuple[View, ...]:
    return to_views(np.frombuffer(table, VIEW))
