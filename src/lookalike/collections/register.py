"""What a collection knows besides its images: their records, and the files it could not read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic_core import from_json, to_json

from lookalike.catalog.fields import has_value, infer_field, keys_of, terms
from lookalike.index.stores.payloads import Payload, merged
from lookalike.records import Field

# A column's kind is judged by this many cells, spread over the records.
_SAMPLE = 10_000


class Record(NamedTuple):
    """A row of metadata, and the table that last gave it. A million fit in memory as JSON."""

    origin: str
    json: bytes

    @classmethod
    def of(cls, origin: str, cells: Mapping[str, str]) -> Record:
        return cls(origin, to_json({name: cell for name, cell in cells.items() if cell}))

    @property
    def cells(self) -> dict[str, str]:
        cells: dict[str, str] = from_json(self.json, cache_strings="keys")
        return cells


class Unreadable(NamedTuple):
    source: str
    reason: str


@dataclass(frozen=True)
class Register:
    """Both by id. A record without an item waits for its image, and counts as not searched."""

    records: Mapping[str, Record] = field(default_factory=dict)
    unreadable: Mapping[str, Unreadable] = field(default_factory=dict)

    def holds(self, id: str, record: Record) -> bool:
        """Whether it has these very cells, from whichever table."""
        return self.json(id) == record.json

    def json(self, id: str) -> bytes | None:
        return self.records[id].json if id in self.records else None

    def fields(self) -> tuple[Field, ...]:
        columns: dict[str, list[str]] = defaultdict(list)
        for record in self.records.values():
            for name, cell in record.cells.items():
                columns[name].append(cell)
        return tuple(
            infer_field(name, cells[:: 1 + len(cells) // _SAMPLE])
            for name, cells in columns.items()
        )

    def payload(self, ids: Iterable[str], fields: Mapping[str, Field]) -> Payload:
        """The terms of all the records of one image."""
        return merged(
            terms(name, fields[name].kind, cell)
            for id in ids
            if id in self.records
            for name, cell in self.records[id].cells.items()
        )

    def presence(self, ids: Iterable[str], fields: Sequence[Field]) -> Counter[frozenset[str]]:
        """How many of the items have values in each set of fields, by their payload keys."""
        known = {f.name: (keys_of(f.name, f.kind)[0], f.kind) for f in fields}

        def held(id: str) -> frozenset[str]:
            cells = self.records[id].cells if id in self.records else {}
            return frozenset(
                known[n][0] for n, cell in cells.items() if has_value(cell, known[n][1])
            )

        return Counter(map(held, ids))
