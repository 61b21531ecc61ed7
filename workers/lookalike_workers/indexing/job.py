"""The indexing job."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from lookalike.collections.build import Contents
from lookalike.collections.collection import Collection
from lookalike.collections.points import moves_server
from lookalike.encoders.catalogue import DEFAULT, adjusted, find_encoder
from lookalike.encoders.encoder import Encoder
from lookalike.evaluation.results import QuerySet
from lookalike.settings import Settings
from lookalike.sources.files import Failure
from lookalike_workers.indexing import plan
from lookalike_workers.indexing.candidate import candidate, encode_missing, refuse_losses
from lookalike_workers.indexing.survey import survey
from lookalike_workers.progress import Progress, unwatched


@dataclass(frozen=True)
class IndexReport:
    """What a run did.

    Attributes:
        version: the live one after it, or None if there still is none.
        withheld: files that were passed over because their items had been removed.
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

    @property
    def read_any(self) -> bool:
        return self.added + self.updated + self.unchanged + self.withheld > 0


def index(
    sources: Sequence[str | os.PathLike[str]],
    settings: Settings | None = None,
    *,
    encoder: str | Encoder | None = None,
    changes: Mapping[str, object] | None = None,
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
        sources: folders, files, archives, or URLs of object storage.
        encoder: a name or folder. By default the collection's own, or else `marks`.
        changes: settings of that encoder, such as `{"minsupp": 5}`.
        hold_out: keep their test split out of the projection's fit. A data set's own always is.
        id_prefix: put before each file's path within its source, to make its id.
        replace: let a file take over an id that names another source's image.
        restore: bring back items that were removed.
        prune: remove the items that have left these sources.
        force: prune even most of a source.
        rebuild: fit the projection and load the store again, from the feature shards.
    """
    collection = Collection(settings or Settings.load())
    chosen = find_encoder(encoder) if isinstance(encoder, str) else encoder
    with collection.writing(), ExitStack() as stack:
        live = stack.enter_context(closing(collection.live())) if collection.exists() else None
        chosen = adjusted(
            chosen or (live.encoder if live else find_encoder(DEFAULT)), changes or {}
        )
        before, withdrawn = (live.items.entries(), live.items.withdrawn()) if live else ({}, set())

        entries, failures = survey(sources, progress, id_prefix, before)
        found = plan.distinct(entries)
        gone = plan.departed(sources, id_prefix, before, found, failures, force) if prune else set()
        withheld = set() if restore else withdrawn & found.keys()
        found = {id: entry for id, entry in found.items() if id not in withheld}
        if not replace:
            plan.refuse_takeovers(found, before)
        staying = {id: entry for id, entry in before.items() if id not in gone}
        tests = plan.test_split(sources, id_prefix, hold_out, staying | found)

        reasons = encode_missing([*staying.values(), *found.values()], chosen, collection, progress)
        failures += [
            Failure(e.id, reasons[e.digest]) for e in found.values() if e.digest in reasons
        ]
        read = {id: entry for id, entry in found.items() if entry.digest not in reasons}
        after = plan.merged(staying, read, tests)
        refuse_losses([entry for entry in after.values() if entry.digest in reasons])

        leaked = any(id in before and not before[id].held_out for id in tests)
        retooled = live and (
            live.encoder.record != chosen.record or moves_server(live, collection.settings)
        )
        if (read or withheld) and (rebuild or retooled or plan.differs(before, after)):
            contents = Contents(chosen, after.values(), withdrawn - read.keys())
            with candidate(collection, contents, live, progress, rebuild or leaked) as folder:
                collection.publish(folder)
        else:
            after = before
        known = [before[id].digest == entry.digest for id, entry in read.items() if id in before]
        return IndexReport(
            collection=collection.name,
            version=next(iter(collection.state().versions), None),
            added=len(read) - len(known),
            updated=known.count(False),
            unchanged=known.count(True),
            removed=len(before.keys() - after.keys()),
            withheld=len(withheld),
            total=len(after),
            failed=tuple(sorted(failures)),
        )
