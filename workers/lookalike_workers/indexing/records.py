"""Joining a table's rows to a collection's images and earlier records."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from lookalike.collections.items import Entry
from lookalike.collections.register import Record
from lookalike.errors import InvalidInputError
from lookalike.ingest.metadata import Metadata
from lookalike.ingest.sources.files import spellings, to_id
from lookalike.records import Field
from lookalike.text.numbers import split

_EXAMPLES = 5


@dataclass(frozen=True)
class Join:
    """How a table met the images. Rows that name one image are merged into one record."""

    rows: int
    rows_without_image: int
    images_without_row: int
    examples: tuple[str, ...]


class Finder:
    """Finds the id that a typed path means. A guess counts only if it fits a single file."""

    def __init__(self, entries: Mapping[str, Entry], others: Set[str], id_prefix: str) -> None:
        self.entries, self.ids, self.prefix = entries, entries.keys() | others, id_prefix

    def exactly(self, typed: str) -> str | None:
        if self.prefix + typed in self.ids:
            return self.prefix + typed
        ids = (prefix + each for prefix in (self.prefix, "") for each in spellings(typed))
        return next((id for id in ids if id in self.ids), None)

    def guess(self, typed: str, taken: Container[str | None]) -> str | None:
        path = spellings(typed)[1].casefold()
        name = path.rpartition("/")[2]
        named = self._by_name.get(name, ())
        guesses = [id for id in named if self._ends_in(id, path)] or self._by_stem.get(path, [])
        return guesses[0] if len(guesses) == 1 and guesses[0] not in taken else None

    def _ends_in(self, id: str, path: str) -> bool:
        """A path may start anywhere from the root of the disk down to the file's own name."""
        location = self.entries[id].location if id in self.entries else ""
        tail = "/" + path.lstrip("./")
        wholes = f"/{id}", "/" + to_id(location).replace(os.sep, "/")
        return any(whole.casefold().endswith(tail) for whole in wholes)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped(lambda id: id.rpartition("/")[2])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """For a column of serial numbers, after which the files are named."""
        return self._grouped(
            lambda id: id.removeprefix(self.prefix).rpartition("/")[2].rpartition(".")[0]
        )

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for id in self.ids:
            groups[key(id).casefold()].append(id)
        return groups


def joined_records(
    before: Mapping[str, Record],
    gone: Set[str],
    table: Metadata | None,
    fields: Sequence[Field],
    find: Finder,
) -> tuple[dict[str, Record], Join | None]:
    """A table sets the columns that it has, for the images that it names, and leaves the rest.

    Its rows without an image replace those that the same file gave earlier.
    """
    records = {}
    for id, record in before.items():
        if id in find.ids:
            records[id] = record
        elif id not in gone and not (table and record.origin == table.origin):
            # Its image may have arrived since, under another spelling.
            records[find.guess(id.removeprefix(find.prefix), before) or id] = record
    if table is None:
        return records, None

    rows, unmatched = _rows(table, fields, find)
    if len(unmatched) == len(table.paths) and any(unmatched) and find.entries:
        raise InvalidInputError(
            f"No row of {table.origin} names an image: it has {max(unmatched)!r}, and the ids are "
            f"like {next(iter(find.entries))!r}. Nothing was changed."
        )
    for id, cells in rows.items():
        earlier = records.get(id) or before.get(id)
        records[id] = Record.of(table.origin, earlier.cells | cells if earlier else cells)
    without_row = len(find.entries.keys() - records.keys())
    examples = tuple(filter(None, unmatched))[:_EXAMPLES]
    return records, Join(len(table.paths), len(unmatched), without_row, examples)


def _rows(
    table: Metadata, fields: Sequence[Field], find: Finder
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """The cells by id, and the paths that name no file."""
    spelled = {field.name.casefold(): field.name for field in fields}
    names = [spelled.get(name.casefold(), name) for name in table.columns]
    exact = list(map(find.exactly, table.paths))
    taken, unmatched = set(exact), []
    rows: dict[str, dict[str, str]] = {}
    for path, known, *values in zip(table.paths, exact, *table.columns.values(), strict=True):
        cells = dict(zip(names, values, strict=True))
        id = known or (find.guess(path, taken) if path else None)
        if id is None:
            unmatched.append(path)
            # No file's id starts with a slash.
            id = find.prefix + spellings(path)[1] if path else f"/{_hash(values)}"
        rows[id] = _merged(rows[id], cells) if id in rows else cells
    return rows, unmatched


def _merged(first: dict[str, str], second: dict[str, str]) -> dict[str, str]:
    """Registers often give a mark one row for each of its classes."""
    return {
        name: cell
        if cell == second[name]
        else "; ".join(dict.fromkeys(split(f"{cell};{second[name]}")))
        for name, cell in first.items()
    }


def _hash(values: list[str]) -> str:
    return hashlib.sha256("\0".join(values).encode()).hexdigest()[:32]
