"""Small changes, made in the caller's process."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from lookalike.catalog.draft import Draft
from lookalike.catalog.version import Version
from lookalike.encoders.encoder import Encoder
from lookalike.errors import InvalidInputError
from lookalike.images.files import unreadable
from lookalike.index.encoding import encode_here
from lookalike.index.space import Space
from lookalike.ingest.marks import Put, withdraw
from lookalike.ingest.outcome import Outcome
from lookalike.records import Mark, Misfit, Removal, Written, several
from lookalike.storage.commit import commit
from lookalike.storage.compaction import tidy
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.snapshot import Snapshot, ranking_applied
from lookalike.storage.spaces import SpaceBuilder
from lookalike.tasks import IMAGES_PER_TASK


def create(folder: CollectionFolder, encoder: Encoder) -> None:
    """Make an empty collection, unless there is one."""
    with folder.building():
        if not folder.exists():
            with folder.new_catalog() as catalog:
                if catalog.live():
                    return
                none = np.empty(0, np.int64)
                builder = SpaceBuilder(folder, catalog, none, lambda: none)
                space = builder.fitted(encoder, folder.settings.qdrant)
            commit(folder, lambda draft: None, space=space, scoring=encoder.record.scoring)


def put(live: Snapshot, marks: Iterable[Mark]) -> Written:
    folder, change = live.folder, Put.of(marks)

    def store_images(space: Space, version: Version) -> None:
        stores = folder.stores(ranking_applied(space.encoder, version))
        if failure := encode_here(change.images, space, stores, folder.settings):
            raise unreadable(change.owner(failure[0]), failure[1])

    def edit(draft: Draft) -> tuple[Counter[Outcome], tuple[Misfit, ...]]:
        # It finds work only after an erasure or a new encoder since the first time.
        name = draft.base.index.space
        store_images(live.space if name == live.space.name else folder.space(name), draft.base)
        applied = change.apply(draft)
        for digests in itertools.batched(change.images, IMAGES_PER_TASK, strict=False):
            folder.originals.add((d, change.images[d]) for d in folder.originals.lacking(digests))
        return applied

    store_images(live.space, live.version)
    return _written(live, edit)


def update(
    live: Snapshot, id: str, metadata: Mapping[str, object], names: str | Iterable[str] | None
) -> Written:
    return _written(live, lambda draft: Put.patching(draft, id, metadata, names).apply(draft))


def _written(
    live: Snapshot, edit: Callable[[Draft], tuple[Counter[Outcome], tuple[Misfit, ...]]]
) -> Written:
    (tally, misfits), version, untidy = commit(live.folder, edit, known=live)
    tidy(live.folder, untidy)
    counts = (tally[each] for each in (Outcome.ADDED, Outcome.UPDATED, Outcome.UNCHANGED))
    added, updated, unchanged = counts
    return Written(version.name, added, updated, unchanged, version.counts.items, misfits)


def remove(live: Snapshot, ids: Iterable[str]) -> Removal:
    named = list(several(ids))
    for id in (id for id in named if not isinstance(id, str)):
        raise InvalidInputError(f"{id!r} is no id. Give a text.")
    removed, version, untidy = commit(live.folder, lambda draft: withdraw(draft, named), known=live)
    tidy(live.folder, untidy)
    return Removal(version.name, removed, version.counts.items)
