"""One run of `index` as a change: checked against the live marks, then applied to a draft."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lookalike.catalog.catalog import Marks
from lookalike.catalog.draft import Draft
from lookalike.catalog.marks import File
from lookalike.errors import InvalidInputError
from lookalike.ingest.files import FileChanges
from lookalike.ingest.finder import Finder
from lookalike.ingest.metadata import Metadata
from lookalike.ingest.offices.changes import Loaded, apply_records
from lookalike.ingest.offices.load import OfficeFiles
from lookalike.ingest.outcome import Outcome, outcome_for
from lookalike.ingest.prune import departed
from lookalike.ingest.records import Join, TableChanges, refuse_unrelated
from lookalike.ingest.scan import Source, scan
from lookalike.ingest.sources.files import Failure
from lookalike.ingest.sources.read import canonical, describe_location, is_archive
from lookalike.ingest.spool import Spool
from lookalike.progress import Progress
from lookalike.tasks import Map


class Options(NamedTuple):
    """As `index` takes them."""

    id_prefix: str = ""
    replace: bool = False
    restore: bool = False
    prune: bool = False
    force: bool = False


class Applied(NamedTuple):
    """`tally` counts marks if there are records or keys, and otherwise files."""

    tally: Counter[Outcome]
    ambiguous: tuple[str, ...] = ()
    join: Join | None = None
    loaded: Loaded | None = None


@dataclass(frozen=True)
class Update:
    """The files of some sources, by id, the offices' records among them, and a table.

    Attributes:
        live: the marks that it was checked against. Others may have changed them since.
        withheld: how many files were left out, as their marks are withdrawn.
        pruned: the ids of the stored files that have left the sources.
    """

    live: Marks
    sources: Sequence[str]
    files: Spool[str, File]
    offices: OfficeFiles
    table: Metadata | None
    options: Options
    withheld: int
    pruned: set[str]

    @classmethod
    def prepare(
        cls,
        live: Marks,
        sources: Sequence[Source],
        table: Metadata | None,
        options: Options,
        progress: Progress,
        workers: Map,
    ) -> Update:
        """Scan the sources. Whatever refuses the run does so here, before any encoding."""
        finder, files, offices = Finder(live), Spool[str, File](), OfficeFiles()
        withheld, taken_over = 0, []

        def take(file: File) -> None:
            nonlocal withheld
            old = finder.file(file.id)
            if not (old or options.restore) and finder.is_withheld(file):
                withheld += 1
                return
            files[file.id] = _sole(files.get(file.id), file)
            if old and old.source != file.source and _differ(old, file):
                taken_over.append(old)

        prefix, names = options.id_prefix, list(map(canonical, sources))
        gaps = scan(sources, take, progress, prefix, finder.file, workers, offices)
        if taken_over and not options.replace:
            raise InvalidInputError(
                f"{len(taken_over)} of these ids already name other images, such as "
                f"{taken_over[0].id!r} from {taken_over[0].source}. Nothing was changed. Keep both "
                "with --id-prefix, or use --replace."
            )
        for gap in (*gaps, *offices.broken) if options.prune else ():
            raise InvalidInputError(f"Nothing was pruned or added, since {gap.id}: {gap.reason}.")
        stored = (file for mark in live.all() for file in mark.images if file.id)
        gone = departed(stored, files.get, names, prefix, options.force) if options.prune else set()
        if table:
            refuse_unrelated(table, prefix, finder, files.values())
        return cls(live, names, files, offices, table, options, withheld, gone)

    def readable(self) -> Iterator[File]:
        return (file for file in self.files.values() if not file.error)

    def failures(self) -> list[Failure]:
        files = (Failure(file.id, file.error) for file in self.files.values() if file.error)
        return sorted([*files, *self.offices.failures, *self.offices.broken])

    def staying(self) -> Iterator[File]:
        """The stored images that it neither removes nor brings a file for."""
        for mark in self.live.all():
            for file in mark.images:
                new = self.files.get(file.id)
                if file.id not in self.pruned and not (new and not new.error):
                    yield file

    def fail(self, reasons: Mapping[bytes, str]) -> None:
        """Note why some images could not be encoded."""
        for file in self.readable() if reasons else ():
            if file.digest in reasons:
                self.files[file.id] = file._replace(digest=b"", error=reasons[file.digest])

    def apply(self, draft: Draft, held_out: Sequence[str]) -> Applied:
        changes, prefix = FileChanges(draft, self.options.restore), self.options.id_prefix
        changes.prune(sorted(self.pruned))
        for file in changes.unreadable():
            scanned = file.source in self.sources and file.id.startswith(prefix)
            if scanned and not self.files.get(file.id):
                changes.forget_failure(file)
        records = self.offices.records
        loaded = apply_records(changes, records.values(), prefix) if len(records) else None
        tally, new = Counter({Outcome.WITHHELD: self.withheld}), Spool[str, None]()
        for file in self.files.values():
            outcome = changes.place(file)
            tally[outcome] += not file.error
            if outcome is Outcome.ADDED:
                new[file.id] = None
        changes.follow_moves(sorted(self.pruned))
        changes.join(id for id, _ in new.items())
        rows = self.table and TableChanges(changes, self.table, prefix)
        if rows:
            rows.apply()
        for id in held_out:
            changes.hold_out(id)
        if rows and self.table and self.table.keys:
            holders = (m.id for file in self.readable() for m in changes.finder.holders(file.id))
            tally = Counter(outcome_for(draft, id) for id in {*rows.rows, *holders})
            tally[Outcome.WITHHELD] += self.withheld
        elif loaded:
            tally = (
                loaded.tally
                + self._tally_of_others(changes)
                + Counter({Outcome.WITHHELD: self.withheld})
            )
        join = rows.report() if rows else None
        return Applied(tally, tuple(sorted(changes.ambiguous)), join, loaded)

    def _tally_of_others(self, changes: FileChanges) -> Counter[Outcome]:
        """Of the marks that have a file of this run, and no record in it."""
        ids = {m.id for file in self.readable() for m in changes.finder.holders(file.id)}
        others = (
            id
            for id in ids
            if not self.offices.records.get(id.removeprefix(self.options.id_prefix))
        )
        return Counter(outcome_for(changes.draft, id) for id in others)


def _sole(first: File | None, second: File) -> File:
    """Two files may share an id only if they have the same bytes.

    Within an archive the later of two members counts, as it does for `tar`.
    """
    if not first or first.error or (first.source == second.source and is_archive(first.source)):
        return second
    if _differ(first, second):
        raise InvalidInputError(
            f"{describe_location(first.location)} and {describe_location(second.location)} "
            f"differ, and would both get the id {first.id!r}. "
            "Index the folder that holds both, or each source with an --id-prefix of its own."
        )
    return first


def _differ(first: File, second: File) -> bool:
    return bool(first.digest and second.digest) and first.digest != second.digest
