"""The indexing job."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from lookalike.collections.collection import Collection
from lookalike.collections.contents import Contents
from lookalike.collections.points import moves_server
from lookalike.collections.version import Version
from lookalike.encoders.catalogue import DEFAULT, adjusted, find_encoder
from lookalike.encoders.encoder import Encoder
from lookalike.errors import DamagedError
from lookalike.evaluation.results import QuerySet
from lookalike.index.stores.address import open_store
from lookalike.ingest.metadata import Metadata, read_metadata
from lookalike.ingest.sources.files import Failure
from lookalike.records import several
from lookalike.settings import Settings
from lookalike_workers.indexing import plan
from lookalike_workers.indexing.candidate import candidate
from lookalike_workers.indexing.encode import encode_missing
from lookalike_workers.indexing.records import Join
from lookalike_workers.indexing.update import Update
from lookalike_workers.progress import Progress, unwatched

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexReport:
    """What a run did.

    Attributes:
        version: the live one after it, or None if there still is none.
        withheld: files that were passed over because their items had been removed.
        metadata: how the run's table met the images, if it had one.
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

    @property
    def read_any(self) -> bool:
        return not self.failed or self.added + self.updated + self.unchanged + self.withheld > 0


def index(
    sources: Sequence[str | os.PathLike[str]],
    settings: Settings | None = None,
    *,
    encoder: str | Encoder | None = None,
    changes: Mapping[str, object] | None = None,
    metadata: str | os.PathLike[str] | Metadata | None = None,
    hold_out: Sequence[QuerySet] = (),
    id_prefix: str = "",
    replace: bool = False,
    restore: bool = False,
    prune: bool = False,
    force: bool = False,
    rebuild: bool = False,
    progress: Progress = unwatched,
) -> IndexReport:
    """Add the new and changed images of some sources, and publish the result.

    Args:
        sources: folders, files, archives, or URLs of object storage. None, to change only the rest.
        encoder: a name or folder. By default the collection's own, or else `marks`.
        changes: settings of that encoder, such as `{"minsupp": 5}`.
        metadata: a table's file, or what `read_metadata` made of it.
        hold_out: keep their test split out of the projection's fit. A data set's own always is.
        id_prefix: put before each file's path within its source, to make its id.
        replace: let a file take over an id that names another source's image.
        restore: bring back items that were removed.
        prune: remove the items that have left these sources.
        force: prune even most of a source.
        rebuild: fit the projection and load the store again, from the feature shards.
    """
    collection, sources = Collection(settings or Settings.load()), list(several(sources))
    chosen = find_encoder(encoder) if isinstance(encoder, str) else encoder
    table = read_metadata(metadata) if isinstance(metadata, str | os.PathLike) else metadata
    with collection.writing(), ExitStack() as stack:
        live = None
        if collection.exists() or not sources:
            live = Version(collection.live_folder(), quick=False, mending=True)
            stack.callback(live.close)
            rebuild = rebuild or _needs_mending(live, collection.settings)
        before = Contents.of(live) if live else Contents(chosen or find_encoder(DEFAULT))
        chosen = adjusted(chosen or before.encoder, changes or {})

        update = Update(before, sources, id_prefix, progress)
        update.settle(replace=replace, restore=restore, prune=prune, force=force)
        tests = plan.test_split(sources, id_prefix, hold_out, update.entries)
        # Before any encoding, so that a table which fits nothing fails at once.
        join = update.describe(table, live.manifest.fields if live else ())
        update.drop(encode_missing(update.wanted, chosen, collection, progress))
        after = update.contents(chosen, tests)

        moves = live is not None and moves_server(live, collection.settings)
        if after.entries and (rebuild or moves or plan.differs(before, after)):
            leaked = any(not before.entries[id].held_out for id in tests & before.entries.keys())
            base = (live, before) if live else None
            with candidate(collection, after, base, progress, rebuild or leaked) as folder:
                collection.publish(folder)
        return IndexReport(
            collection=collection.name,
            version=next(iter(collection.state().versions), None),
            **update.tally()._asdict(),
            removed=len(before.entries.keys() - after.entries.keys()),
            withheld=len(update.withheld),
            total=len(after.entries),
            failed=tuple(sorted(update.failures)),
            metadata=join,
        )


def _needs_mending(live: Version, settings: Settings) -> bool:
    try:
        if not live.damaged:
            open_store(live.folder, settings).close()
            return False
    except DamagedError:
        pass
    _log.info("%s is damaged. Building it again from the stored features.", live.folder)
    return True
