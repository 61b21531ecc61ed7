"""One run's change to a collection's contents, worked out step by step."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from lookalike.collections.contents import Contents, now
from lookalike.collections.items import Entry
from lookalike.collections.register import Register, Unreadable
from lookalike.encoders.encoder import Encoder
from lookalike.ingest.metadata import Metadata
from lookalike.ingest.sources.files import Failure
from lookalike.ingest.sources.read import canonical
from lookalike.records import Field
from lookalike_workers.indexing import plan
from lookalike_workers.indexing.encode import refuse_losses
from lookalike_workers.indexing.records import Finder, Join, joined_records
from lookalike_workers.indexing.survey import survey
from lookalike_workers.progress import Progress


class Tally(NamedTuple):
    added: int
    updated: int
    unchanged: int


class Update:
    """Making one scans the sources. The steps then follow in the order in which they stand here."""

    def __init__(
        self, before: Contents, sources: Sequence[plan.Source], id_prefix: str, progress: Progress
    ) -> None:
        self._before, self._sources, self._prefix = before, sources, id_prefix
        entries, self.failures, origins = survey(sources, progress, id_prefix, before.entries)
        self._found, self._records = plan.distinct(entries), before.register.records
        scanned = map(canonical, sources)
        self._unreadable = plan.still_unreadable(
            before.register.unreadable, scanned, id_prefix, self._found
        ) | {id: Unreadable(origins[id], reason) for id, reason in self.failures}

    def settle(self, *, replace: bool, restore: bool, prune: bool, force: bool) -> None:
        """Decide which items go, and which files stay out."""
        old, found = self._before.entries, self._found
        self._gone: set[str] = set()
        if prune:
            self._gone = plan.departed(
                self._sources, self._prefix, old, found, self.failures, force
            )
        self.withheld = set() if restore else self._before.withdrawn & found.keys()
        self._found = {id: entry for id, entry in found.items() if id not in self.withheld}
        if not replace:
            plan.refuse_takeovers(self._found, old)
        self._staying = {id: entry for id, entry in old.items() if id not in self._gone}
        self.entries = self._staying | self._found

    def describe(self, table: Metadata | None, fields: Sequence[Field]) -> Join | None:
        if not table and not self._records:
            return None
        find = Finder(self.entries, self._unreadable.keys() | self._before.withdrawn, self._prefix)
        self._records, join = joined_records(self._records, self._gone, table, fields, find)
        return join

    @property
    def wanted(self) -> list[Entry]:
        """An item keeps its old image if its new one turns out unreadable."""
        return [*self._staying.values(), *self._found.values()]

    def drop(self, reasons: Mapping[bytes, str]) -> None:
        """Leave out the files that could not be encoded."""
        for entry in [entry for entry in self._found.values() if entry.digest in reasons]:
            self.failures.append(Failure(entry.id, reasons[entry.digest]))
            self._unreadable[entry.id] = Unreadable(entry.source, reasons[entry.digest])
            del self._found[entry.id]
        kept = (entry for id, entry in self._staying.items() if id not in self._found)
        refuse_losses([entry for entry in kept if entry.digest in reasons])

    def contents(self, encoder: Encoder, tests: Set[str]) -> Contents:
        before, tally = self._before, self.tally()
        if self.failures and not (self._found or self.withheld):  # It read nothing at all.
            return before
        arrived = (
            tally.added
            or tally.updated
            or any(not before.register.holds(id, record) for id, record in self._records.items())
        )
        return Contents(
            encoder,
            plan.merged(self._staying, self._found, tests),
            before.withdrawn - self._found.keys(),
            Register(self._records, self._unreadable),
            now() if arrived else before.updated,
        )

    def tally(self) -> Tally:
        old = self._before.entries
        same = [old[id].digest == entry.digest for id, entry in self._found.items() if id in old]
        return Tally(len(self._found) - len(same), same.count(False), same.count(True))
