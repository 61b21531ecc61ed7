"""Writing the catalogue: every change to the marks goes through a draft of the next version.

No reader sees a draft's rows until its version's row is written. So a large change takes many short
transactions and is still atomic. The next draft undoes what a failure or a rollback left behind.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from lookalike.catalog.catalog import PAGE, Catalog, Marks, checksum
from lookalike.catalog.fields import StoredField, infer_kind
from lookalike.catalog.marks import File, StoredMark
from lookalike.catalog.terms import terms
from lookalike.catalog.version import Version, now
from lookalike.records import FieldKind

VERSIONS_KEPT = 100
# Beyond those, a version is kept this long after the next one, for calls that still read it.
_READING_SECONDS = 3600
_SPACES_KEPT = 2
_WRITES_PER_TRANSACTION = 16_384
_EVERY_REVISION = 2**62

type Reading = Callable[[bytes], bytes | None]


class Draft(Marks):
    """It reads its own writes. Only one may be open on a catalogue at a time.

    Args:
        reading: gives the words that were read in an image, which `put` stores with its marks.
    """

    def __init__(self, catalog: Catalog, number: int | None, reading: Reading) -> None:
        self._reading = reading
        self.base = catalog.live() or Version()
        [(used,)] = catalog.run("SELECT max(seq) FROM sqlite_sequence WHERE name = 'versions'")
        changes = {"number": number or (used or 0) + 1, "created": now(), "compaction": False}
        self.version = self.base.model_copy(update=changes, deep=True)
        super().__init__(catalog, self.version.number, _EVERY_REVISION)
        self.before = Marks(catalog, self.base.number, self.base.last_revision)
        self._fields = {field.name.casefold(): field for field in self.version.fields}
        self._former_fields, self._writes = dict(self._fields), 0
        self._forget("revision > ?", self.base.last_revision)
        catalog.run("UPDATE marks SET died = NULL WHERE died > ?", self.base.number)

    @classmethod
    @contextmanager
    def open(
        cls, path: Path, number: int | None = None, reading: Reading = lambda digest: None
    ) -> Iterator[Draft]:
        with Catalog(path, schema="") as catalog, catalog.transaction():
            yield cls(catalog, number, reading)

    @property
    def changed(self) -> bool:
        return self._writes > 0 or list(self._fields.values()) != self.base.fields

    def field(self, name: str, cells: Sequence[str], declared: FieldKind | None) -> StoredField:
        """The field that some cells go into. Declaring another kind rewrites the marks with it."""
        known = self._fields.get(name.casefold())
        if known and known.settled and declared in (None, known.kind):
            return known
        kind = declared or infer_kind(name, cells)
        if known and not kind:
            return known
        name, number = (known.name, known.number) if known else (name, len(self._fields))
        field = StoredField(name, number, kind or FieldKind.TEXT, settled=kind is not None)
        self._fields[name.casefold()] = field
        for mark in self.before.all() if known and known.marks else ():
            if name in mark.record and mark == self.get(mark.id):
                self.delete(mark.id)
                self._write(mark)
        return field

    def put(self, mark: StoredMark) -> None:
        """A file that was only touched, or a record that was only sent again, makes no version."""
        old, mark = self.get(mark.id), mark._replace(files=tuple(map(self._read, mark.files)))
        if old and _unstamped(old) == _unstamped(mark):
            if old != mark:
                update = "UPDATE marks SET checksum = ?, packed = ? WHERE id = ? AND died IS NULL"
                self.catalog.run(update, checksum(mark.id, mark.pack()), mark.pack(), mark.id)
            return
        if old:
            self.delete(mark.id)
        old = old or StoredMark(mark.id)
        new_images = {file.digest for file in mark.images} - {file.digest for file in old.images}
        if mark.present and (new_images or old[1:3] != mark[1:3]):
            self.version.updated = self.version.created
        self._write(mark)

    def delete(self, id: str) -> None:
        """Leave not even a tombstone."""
        self.catalog.run(
            "DELETE FROM marks WHERE id = ? AND revision > ?", id, self.base.last_revision
        )
        self.catalog.run(
            "UPDATE marks SET died = ? WHERE id = ? AND died IS NULL", self.version.number, id
        )
        self._wrote()

    def finish(self) -> Version:
        """Count the change and index its terms. No mark may be written after this."""
        died = "SELECT group_concat(revision) FROM marks WHERE died = ?"
        for revision in self.catalog.numbers(died, self.version.number)[0].tolist():
            self._count(self.before.revision(revision), self._former_fields, -1)
        for revision, mark in self.revisions(self.base.last_revision):
            self.version.last_revision = revision
            if text := " ".join(self._count(mark, self._fields, 1)):
                self.catalog.run("INSERT INTO terms (rowid, text) VALUES (?, ?)", revision, text)
                self._wrote()
        self.version.fields = list(self._fields.values())
        # Vectors are now stored under the images' numbers, which no failure may free for others.
        self._next_transaction()
        return self.version

    def publish(self, history: bool = True) -> None:
        """It takes effect when the draft is closed. Without `history`, no earlier one is kept."""
        version, run = self.version, self.catalog.run
        row = version.number, time.time(), version.index.space, version.model_dump_json()
        run("INSERT INTO versions VALUES (?, ?, ?, ?)", *row)
        newest = f"SELECT number FROM versions ORDER BY 1 DESC LIMIT 1 OFFSET {VERSIONS_KEPT - 1}"
        [(oldest,)] = run(
            f"SELECT max(number) FROM versions WHERE created < ? AND number <= ({newest})",
            time.time() - _READING_SECONDS,
        )
        for space in self.catalog.spaces()[_SPACES_KEPT:][:1]:
            [(last,)] = run("SELECT max(number) FROM versions WHERE space = ?", space)
            oldest = max(oldest or 0, last + 1)
        run("DELETE FROM versions WHERE number < ?", oldest if history else version.number)
        self._forget("died <= (SELECT min(number) FROM versions)")

    def _read(self, file: File) -> File:
        words = self._reading(file.digest) if file.digest else None
        return file if words is None else file._replace(words=words.decode())

    def _write(self, mark: StoredMark) -> None:
        """No other revision of it may be alive."""
        self._wrote()
        packed, run = mark.pack(), self.catalog.run
        [(revision,)] = run(
            "INSERT INTO marks (id, checksum, packed) VALUES (?, ?, ?) RETURNING revision",
            *(mark.id, checksum(mark.id, packed), packed),
        )
        handles = ((revision, handle) for handle in set(mark.handles()))
        self.catalog.run_each("INSERT INTO handles VALUES (?, ?)", handles)
        for file in mark.images:
            image = number_image(self.catalog, file.digest)
            run("REPLACE INTO links VALUES (?, ?, ?)", revision, image, file.held_out)

    def _count(self, mark: StoredMark, fields: Mapping[str, StoredField], step: int) -> list[str]:
        """Returns the terms of a mark that is added."""
        if not mark.present:
            return []
        self.version.counts.count(mark, step)
        cells = [(fields[name.casefold()], cell) for name, cell in mark.record.items()]
        has_image, is_word_mark = bool(mark.images), mark.is_word_mark
        for field, cell in cells:
            field.count(cell, has_image, is_word_mark, step)
        return [terms(field.number, field.kind, cell) for field, cell in cells if step > 0]

    def _forget(self, condition: str, *values: object) -> None:
        query = f"SELECT revision FROM marks WHERE {condition} LIMIT {PAGE}"
        while revisions := self.catalog.run(query, *values):
            self.catalog.run_each("DELETE FROM terms WHERE rowid = ?", revisions)
            self.catalog.run_each("DELETE FROM marks WHERE revision = ?", revisions)
            if len(revisions) == PAGE:
                self._next_transaction()

    def _wrote(self) -> None:
        self._writes += 1
        if self._writes % _WRITES_PER_TRANSACTION == 0:
            self._next_transaction()

    def _next_transaction(self) -> None:
        self.catalog.run("COMMIT")
        self.catalog.run("BEGIN IMMEDIATE")


def number_image(catalog: Catalog, digest: bytes) -> int:
    """An image keeps its number in every version and space."""
    insert = "INSERT INTO images (digest) VALUES (?) RETURNING number"
    return catalog.image(digest) or int(catalog.run(insert, digest)[0][0])


def _unstamped(mark: StoredMark) -> StoredMark:
    files = tuple(file._replace(stamp="") for file in mark.files)
    return mark._replace(files=files, dated="." * bool(mark.dated))
