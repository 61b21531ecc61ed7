"""The steps of an indexing run, between its scan and its commit."""

import itertools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lookalike.arrays import Integers
from lookalike.blobs import BlobStore
from lookalike.catalog.catalog import PAGE, Catalog
from lookalike.catalog.draft import Draft, number_image
from lookalike.catalog.marks import File
from lookalike.catalog.version import Version
from lookalike.encoders.encoder import Encoder
from lookalike.errors import DamagedError
from lookalike.evaluation.datasets.read import reserved_for_testing
from lookalike.evaluation.results import QuerySet, Split
from lookalike.images.thumbnail import thumbnail
from lookalike.index.graph import server_url
from lookalike.index.space import Space
from lookalike.ingest.finder import Finder
from lookalike.ingest.update import Update
from lookalike.progress import Progress
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.snapshot import Snapshot
from lookalike.storage.spaces import SpaceBuilder, graph_is_behind
from lookalike.text.ids import spellings
from lookalike_workers.indexing.backfill import Make, backfill, reading
from lookalike_workers.indexing.encode import (
    encode_missing,
    refuse_losses,
)
from lookalike_workers.labels import labelled
from lookalike_workers.pool import Pool

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """`version` is the one that was live at the start, and `encoder` that of the next."""

    folder: CollectionFolder
    version: Version
    update: Update
    encoder: Encoder
    pool: Pool
    progress: Progress

    def test_split(self, hold_out: Sequence[QuerySet]) -> dict[str, list[File]]:
        """The images that the given labels, or the sources' own layout, keep for testing, by id."""
        prefix = self.update.options.id_prefix
        given = (label for label, _ in labelled(hold_out, self._images, self._is_keyed))
        own = (x for source in self.update.sources for x in reserved_for_testing(Path(source)))
        ids = [id for x in given if x.split is Split.TEST for id in spellings(x.id)]
        ids += [prefix + label.id for label in own if label.split is Split.TEST]
        return {id: images for id in dict.fromkeys(ids) if (images := self._images(id))}

    def was_fitted_on(self, ids: Iterable[str]) -> bool:
        return any(not file.held_out for id in ids for file in self._stored(id))

    def encode(self, everything: bool) -> None:
        """Encode the run's files, and with `everything` the stored images too."""
        self.update.fail(self._encode(self.update.readable()))
        if everything and (reasons := self._encode(self.update.staying())):
            refuse_losses([file for file in self.update.staying() if file.digest in reasons])

    def catch_up(self, draft: Draft) -> None:
        """Encode what was put or restored while the run went on, if the encoder is another."""
        if reasons := self._encode(self._arrived(draft)):
            refuse_losses([file for file in self._arrived(draft) if file.digest in reasons])

    def mend_thumbnails(self) -> None:
        files = itertools.chain(self.update.readable(), self.update.staying())
        if lost := self._backfill(self.folder.thumbnails, thumbnail, files, "Drawing thumbnails"):
            _log.warning("%d lost thumbnails cannot be drawn again: their files are gone.", lost)

    def read(self, again: bool) -> bool:
        """Read the images that have not been. Returns whether stored marks may gain words."""
        if not self.encoder.record.reads:
            return False
        counts, folder = self.version.counts, self.folder
        stored = again or counts.read < counts.searchable
        files = itertools.chain(self.update.readable(), self.update.staying() if stored else ())
        unread = (file for file in files if again or file.words is None)
        if lost := self._backfill(folder.readings, reading(folder.settings), unread, "Reading"):
            _log.warning("The words of %d images cannot be read: their files are gone.", lost)
        return stored

    def new_space(self, live: Snapshot | None, held_out: Iterable[File]) -> Space | None:
        """Fit a new one unless `live` is given and still serves. Then it gets the new images."""
        self.progress("Building the index", 0, None)
        folder, update, url = self.folder, self.update, self.folder.settings.qdrant
        with Catalog(folder.catalog_path, schema="") as catalog:
            kept = live.links.images if live else _numbered(catalog, update.staying())
            images = np.union1d(kept, _numbered(catalog, update.readable()))

            def held() -> Integers:
                stored = (file for mark in update.live.all() for file in mark.images)
                earlier = (file for file in stored if file.held_out)
                return np.unique(_numbered(catalog, itertools.chain(earlier, held_out)))

            builder = SpaceBuilder(folder, catalog, images, held, self.pool.workers)
            if not live:
                return builder.fitted(self.encoder, url or self._own_server())
            if space := builder.renewed(live.space, url):
                return space
            builder.fill(live.space)
            if graph_is_behind(live.space):
                builder.merge_recent(live.space)
        return None

    def _encode(self, files: Iterable[File]) -> dict[bytes, str]:
        return encode_missing(files, self.encoder, self.folder, self.pool, self.progress)

    def _backfill(self, blobs: BlobStore, make: Make, files: Iterable[File], task: str) -> int:
        located = map(self.folder.located, files)
        return backfill(blobs, make, located, self.pool, self.progress, task)

    def _arrived(self, draft: Draft) -> Iterable[File]:
        return (file for mark in draft.all(self.version.last_revision) for file in mark.images)

    def _images(self, id: str) -> list[File]:
        new = self.update.files.get(id)
        return [new] if new and not new.error else self._stored(id)

    def _is_keyed(self, id: str) -> bool:
        mark = self.update.live.get(id)
        return (
            bool(mark and mark.keyed)
            or id in self._new_keys
            or bool(self.update.offices.records.get(id))
        )

    @cached_property
    def _new_keys(self) -> set[str]:
        table, prefix = self.update.table, self.update.options.id_prefix
        return {prefix + key for key in (table.keys if table else None) or ()}

    def _stored(self, id: str) -> list[File]:
        mark, file = self.update.live.get(id), Finder(self.update.live).file(id)
        return mark.images if mark else [file] if file and file.digest else []

    def _own_server(self) -> str | None:
        try:
            return server_url(self.folder.spaces / self.version.index.space)
        except DamagedError:
            return None


def _numbered(catalog: Catalog, files: Iterable[File]) -> Integers:
    numbers = [np.empty(0, np.int64)]
    for batch in itertools.batched(files, PAGE, strict=False):
        with catalog.transaction():
            numbers.append(np.array([number_image(catalog, file.digest) for file in batch]))
    return np.concatenate(numbers)
