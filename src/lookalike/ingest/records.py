"""What a table's rows do to the marks."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lookalike.catalog.fields import StoredField, is_misfit
from lookalike.catalog.marks import File, State, StoredMark, path_tail
from lookalike.errors import InvalidInputError
from lookalike.ingest.files import FileChanges
from lookalike.ingest.finder import Finder, tails
from lookalike.ingest.metadata import Metadata
from lookalike.ingest.rows import is_name_column, merge_rows, names_in
from lookalike.records import Misfit
from lookalike.text.folding import split
from lookalike.text.ids import spellings

_EXAMPLES = 5


@dataclass(frozen=True)
class Join:
    """How a table met the marks.

    Attributes:
        examples: of the rows without an image.
        cleared: values that an empty cell has removed.
        superseded: marks for which a later row has replaced a value of an earlier one.
    """

    rows: int
    rows_without_image: int
    examples: tuple[str, ...]
    cleared: int
    superseded: int
    misfits: tuple[Misfit, ...]
    images_without_row: int = 0


def misfits(fields: Sequence[StoredField], columns: Iterable[Sequence[str]]) -> tuple[Misfit, ...]:
    found = []
    for field, cells in zip(fields, columns, strict=True):
        if odd := {cell for cell in set(cells) if is_misfit(cell, field.kind)}:
            listed = [cell for cell in cells if cell in odd]
            found.append(Misfit(field.name, field.kind, len(listed), listed[0]))
    return tuple(found)


def refuse_unrelated(table: Metadata, prefix: str, live: Finder, arriving: Iterable[File]) -> None:
    """A table without keys, none of whose rows names an image, is most likely the wrong one."""
    paths = list(filter(None, table.paths))
    if (
        table.keys
        or not paths
        or any(live.exactly(p, prefix) or live.fitting(p, prefix) for p in paths)
    ):
        return
    typed = set(map(path_tail, paths))
    if not any(typed & tails(file) for file in arriving):
        raise InvalidInputError(
            f"No row of {table.origin} names an image: it has {max(paths)!r}. Nothing was changed. "
            "If the rows are the marks, name the column of their ids with --key."
        )


class TableChanges:
    """A table sets the columns that it has, for the marks that it names, and leaves the rest.

    Attributes:
        rows: the numbers of each mark's rows.
    """

    def __init__(self, files: FileChanges, table: Metadata, prefix: str) -> None:
        self._files, self._draft, self._table, self._prefix = files, files.draft, table, prefix
        self._fields = [
            files.draft.field(name, cells, table.types.get(name.casefold()))
            for name, cells in table.columns.items()
        ]
        self._cleared = self._superseded = 0
        self.rows: dict[str, list[int]] = defaultdict(list)
        for row, ids in enumerate(self._ids()):
            for id in ids:
                self.rows[id].append(row)

    def apply(self) -> None:
        unsettled: list[str] = []
        for id, rows in self.rows.items():
            old = self._draft.get(id) or StoredMark(id)
            # Only its file brings back a mark that has one of its own.
            waits = old.withdrawn and old.files and not old.keyed
            mark = old if waits else self._files.admit(old)
            mark = self._located(mark, rows)
            self._draft.put(mark if mark.state is State.ERASED else self._described(mark, rows))
            if mark.keyed and (old.keyed, old.state, old.paths) != (True, mark.state, mark.paths):
                unsettled.append(id)
        # Only now is it known whether a name spells one key or two.
        self._files.settle(unsettled)

    def report(self) -> Join:
        table, unmatched = self._table, []
        for id, rows in self.rows.items():
            if (mark := self._draft.get(id)) and mark.present and not mark.files:
                unmatched += rows
        examples = tuple(filter(None, ((table.keys or table.paths)[row] for row in unmatched)))
        return Join(
            len(table.paths),
            len(unmatched),
            examples[:_EXAMPLES],
            cleared=self._cleared,
            superseded=self._superseded,
            misfits=misfits(self._fields, table.columns.values()),
        )

    def _ids(self) -> Iterable[list[str]]:
        """Each row's marks. A guess takes no file that another row names exactly."""
        table, finder, prefix = self._table, self._files.finder, self._prefix
        if table.keys:
            yield from ([prefix + key] for key in table.keys)
            return
        exact = [finder.exactly(path, prefix) if path else None for path in table.paths]
        taken = set(exact)
        for row, (path, id) in enumerate(zip(table.paths, exact, strict=True)):
            if path and not id and (guess := finder.guess(path, prefix)) not in taken:
                id = guess
            if id:
                yield [mark.id for mark in finder.holders(id)] or [id]
            elif path:
                yield [prefix + spellings(path)[1]]
            else:  # No file's id starts with a slash.
                cells = "\0".join(self._cells(row).values())
                yield [f"/{hashlib.sha256(cells.encode()).hexdigest()[:32]}"]

    def _cells(self, row: int) -> dict[str, str]:
        columns = zip(self._fields, self._table.columns.values(), strict=True)
        return {field.name: cells[row] for field, cells in columns}

    def _located(self, mark: StoredMark, rows: Sequence[int]) -> StoredMark:
        """With the paths of its files. An empty cell takes no image away."""
        cells = [self._table.paths[row] for row in rows]
        if self._table.keys:
            paths = tuple(dict.fromkeys(path for cell in cells for path in split(cell)))
            # The rows may still name the place from which a file has been seen to move.
            stale = set(paths) < set(mark.paths) and not all(
                self._files.finder.meant(path, mark) for path in paths
            )
            kept = mark.paths if stale or not paths else paths
            return mark._replace(keyed=True, paths=kept, prefix=self._prefix)
        if mark.files or mark.keyed:
            return mark
        return mark._replace(paths=tuple(filter(None, cells[:1])), prefix=self._prefix)

    def _described(self, mark: StoredMark, rows: Sequence[int]) -> StoredMark:
        each = list(map(self._cells, rows))
        cells, superseded = merge_rows(each, self._fields)
        self._superseded += superseded
        self._cleared += sum(not cell and name in mark.record for name, cell in cells.items())
        record = {name: cell for name, cell in {**mark.record, **cells}.items() if cell}
        names = names_in(*reversed(each)) if any(map(is_name_column, cells)) else mark.names
        return mark._replace(names=names, record=record)
