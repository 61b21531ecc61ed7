"""The indexing job."""

import dataclasses
import logging
import os
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lookalike.catalog.catalog import Catalog, Marks
from lookalike.catalog.draft import Draft
from lookalike.catalog.version import Version
from lookalike.encoders.catalogue import DEFAULT, adjusted, find_encoder
from lookalike.encoders.encoder import Encoder
from lookalike.errors import DamagedError, InvalidInputError
from lookalike.evaluation.results import QuerySet
from lookalike.files import storing
from lookalike.index.space import ENCODER
from lookalike.ingest.metadata import Metadata, read_metadata
from lookalike.ingest.offices.changes import Loaded
from lookalike.ingest.outcome import Outcome
from lookalike.ingest.records import Join
from lookalike.ingest.scan import Source
from lookalike.ingest.sources.files import Failure
from lookalike.ingest.update import Applied, Options, Update
from lookalike.progress import Progress, unwatched
from lookalike.records import several
from lookalike.settings import Settings
from lookalike.storage.commit import RANKING, commit
from lookalike.storage.compaction import compact
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.names import merge_names, names_are_damaged
from lookalike.storage.reading import open_catalog
from lookalike.storage.snapshot import Snapshot, ranking_applied
from lookalike.storage.sweep import sweep
from lookalike.text.dates import DateOrder
from lookalike.text.numbers import DecimalMark
from lookalike_workers.indexing.run import Run
from lookalike_workers.pool import Pool

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexReport:
    """What a run did.

    Attributes:
        version: the live one after it, or None if there still is none.
        added: this, `updated` and `unchanged` count marks if there are keys or records, else files.
        withheld: files and rows that were passed over because their marks had been removed.
        ambiguous: files that joined no mark, since their names spell two keys.
        metadata: how the run's table met the images, if it had one.
        broken: offices' files that could not be read to their end. They are among the `failed`.
        unknown_statuses: how many records have each status that is neither live nor dead.
    """

    collection: str
    version: str | None
    added: int
    updated: int
    unchanged: int
    removed: int
    withheld: int
    total: int
    failed: tuple[Failure, ...]
    metadata: Join | None
    ambiguous: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    unknown_statuses: Mapping[str, int] = dataclasses.field(default_factory=dict)

    @property
    def read_any(self) -> bool:
        return (
            not self.failed
            or self.added + self.updated + self.unchanged + self.withheld + self.removed > 0
        )


def index(
    sources: Sequence[Source] = (),
    settings: Settings | None = None,
    *,
    encoder: str | Encoder | None = None,
    changes: Mapping[str, object] | None = None,
    metadata: str | os.PathLike[str] | Metadata | None = None,
    key: str | None = None,
    types: Mapping[str, str] | None = None,
    metadata_column: str | None = None,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    hold_out: Sequence[QuerySet] = (),
    id_prefix: str = "",
    replace: bool = False,
    restore: bool = False,
    prune: bool = False,
    force: bool = False,
    rebuild: bool = False,
    reread: bool = False,
    progress: Progress = unwatched,
) -> IndexReport:
    """Add the new and changed marks of some sources and a table, as one version.

    Args:
        sources: folders, files, archives or URLs of object storage, with images or offices' XML.
        encoder: a name or folder. By default the collection's own, or else `marks`.
        changes: settings of that encoder, such as `{"minsupp": 5}`.
        metadata: a table's file, or what `read_metadata` made of it.
        key: the table's column that gives each mark its id. This and the next four options are
            those of `read_metadata`.
        hold_out: keep their test split out of the projection's fit. A data set's own always is.
        id_prefix: put before each file's path within its source, to make its id.
        replace: let a file take over an id that names another source's image.
        restore: bring back items that were removed.
        prune: remove the items that have left these sources.
        force: prune even most of a source.
        rebuild: fit the projection and load the store again, from the stored features.
        reread: read the words of every image again, as after a change of the reader's weights.
    """
    folder = CollectionFolder(settings or Settings.load())
    chosen = find_encoder(encoder) if isinstance(encoder, str) else encoder
    listed: list[Source] = list(several(sources))
    if not isinstance(metadata, str | os.PathLike) and (key or types):
        raise InvalidInputError("A key or a type needs the file of a table. Add --metadata FILE.")
    creates = listed or key or (isinstance(metadata, Metadata) and metadata.keys)
    with (
        folder.building(),
        storing(folder.path, (sqlite3.Error,)),
        folder.new_catalog()
        if creates and not folder.exists()
        else open_catalog(folder) as catalog,
        Pool(folder.settings) as pool,
    ):
        version = catalog.live() or Version()
        if isinstance(metadata, str | os.PathLike):
            reading = metadata_column, dates, decimal
            metadata = read_metadata(metadata, *reading, key=key, types=types, known=version.kinds)
        live = _undamaged(folder, catalog, version, rebuild)
        chosen = adjusted(chosen or _own_encoder(folder, version), changes or {})
        marks = Marks(catalog, version.number, version.last_revision)
        options = Options(id_prefix, replace, restore, prune, force)
        update = Update.prepare(marks, listed, metadata, options, progress, pool.workers.anywhere)
        if version.number and (rebuild or names_are_damaged(folder)):
            merge_names(folder, catalog, version, anew=True)
        try:
            run = Run(folder, version, update, chosen, pool, progress)
            applied, after = carry_out(run, None if rebuild else live, hold_out, reread)
        finally:
            sweep(folder)
        loaded = applied.loaded or Loaded()
        tally, join, counts = applied.tally, applied.join, after.counts
        return IndexReport(
            collection=folder.name,
            version=after.name if after.number else None,
            **{outcome.value: tally[outcome] for outcome in Outcome},
            removed=(len(update.pruned) if after is not version else 0) + loaded.removed,
            total=counts.items,
            failed=tuple(update.failures()),
            metadata=join and dataclasses.replace(join, images_without_row=counts.undescribed),
            ambiguous=applied.ambiguous,
            broken=tuple(failure.id for failure in update.offices.broken),
            unknown_statuses=dict(loaded.unknown_statuses),
        )


def carry_out(
    run: Run, live: Snapshot | None, hold_out: Sequence[QuerySet] = (), reread: bool = False
) -> tuple[Applied, Version]:
    """Without `live`, the projection is fitted anew."""
    folder, update, tests = run.folder, run.update, run.test_split(hold_out)
    if live and (run.was_fitted_on(tests) or not _same_vectors(live.encoder, run.encoder)):
        live = None
    mending = _thumbnails_left(folder) < run.version.index.images or not live
    if reread:
        folder.readings.delete()
    run.encode(everything=not live)
    keyed = (update.table and update.table.keys) or len(update.offices.records)
    if update.sources and not (any(update.readable()) or update.withheld or keyed):
        return Applied(Counter()), run.version
    if mending and run.version.number:
        run.mend_thumbnails()
    gaining = run.read(reread)
    space = run.new_space(live, [file for files in tests.values() for file in files])

    def edit(draft: Draft) -> Applied:
        applied = update.apply(draft, list(tests))
        run.catch_up(draft)
        for mark in draft.all() if gaining else ():
            if reread or not mark.is_read:
                draft.put(mark)
        return applied

    scoring = run.encoder.record.scoring
    applied, version, untidy = commit(folder, edit, space=space, scoring=scoring, known=live)
    return applied, compact(folder, run.pool.workers) if untidy else version


def _undamaged(
    folder: CollectionFolder, catalog: Catalog, version: Version, thoroughly: bool
) -> Snapshot | None:
    """The live version, unless it must be built again. Damaged features are dropped for that."""
    if not version.number:
        return None
    if thoroughly:
        with folder.committing():  # A change that waited for so long a read would stop all others.
            catalog.check()
    else:
        try:
            live = Snapshot(
                folder, catalog, version, folder.space(version.index.space, quick=False)
            )
            live.space.graph()
            return live
        except DamagedError:
            _log.info("%s is damaged. Building it again from the stored features.", folder.spaces)
    with suppress(DamagedError):  # Then only --encoder can tell what to build.
        features = folder.features(_own_encoder(folder, version)).blobs
        features.discard_damaged()
    _thumbnails_left(folder, checked=True)
    return None


def _own_encoder(folder: CollectionFolder, version: Version) -> Encoder:
    if not version.number:
        return find_encoder(DEFAULT)
    return ranking_applied(Encoder.load(folder.spaces / version.index.space / ENCODER), version)


def _thumbnails_left(folder: CollectionFolder, checked: bool = False) -> int:
    try:
        if checked:
            folder.thumbnails.discard_damaged()
        return folder.thumbnails.count()
    except DamagedError:
        folder.thumbnails.delete()
        return 0


def _same_vectors(first: Encoder, second: Encoder) -> bool:
    mine, theirs = (
        each.record.model_dump(exclude={"scoring": RANKING}) for each in (first, second)
    )
    return mine == theirs
