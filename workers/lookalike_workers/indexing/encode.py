"""Encoding the images whose features are not stored yet."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from lookalike.blobs import BlobStore
from lookalike.catalog.marks import File
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.joining import SHARED, trained_part
from lookalike.errors import InvalidInputError
from lookalike.index.encoding import Stores
from lookalike.index.features import Features
from lookalike.index.view_table import flat, view_table_of
from lookalike.ingest.sources.read import describe_location
from lookalike.ingest.spool import Spool
from lookalike.progress import Progress
from lookalike.storage.folder import CollectionFolder
from lookalike.tasks import IMAGES_PER_TASK
from lookalike_workers.pool import Pool

if TYPE_CHECKING:
    import pyarrow as pa

type Reasons = dict[bytes, str]

# The driver holds this many locations at a time. Each round starts the actors anew.
_IMAGES_PER_ROUND = 131_072


def encode_missing(
    files: Iterable[File],
    encoder: Encoder,
    folder: CollectionFolder,
    pool: Pool,
    progress: Progress,
) -> Reasons:
    """Encode each image that the collection lacks, once. Returns why some could not be."""
    located = map(folder.located, files)
    return encode_into(folder.stores(encoder), located, encoder, pool, progress)


def encode_into(
    stores: Stores,
    files: Iterable[File],
    encoder: Encoder,
    pool: Pool,
    progress: Progress,
) -> Reasons:
    waiting, reasons, done = lacking_from(files, stores.features.blobs), dict[bytes, str](), 0
    total = len(waiting)
    for some in itertools.batched(waiting.items(), _IMAGES_PER_ROUND, strict=False):
        # Ray takes seconds to import, and a run that changes little never needs it.
        from lookalike_workers.indexing.extract import extract
        from lookalike_workers.indexing.pipeline import encoding

        progress("Encoding", done, total)
        pool.start()
        pipeline = encoding(encoder, pool.settings, stores.readings is not None)
        with closing(extract(dict(some), pipeline, pool.settings)) as batches:
            for batch in batches:
                reasons |= _store(batch, stores)
                progress("Encoding", done := done + len(batch), total)
    return reasons


def encode_joined(
    files: Sequence[File],
    joined: Encoder,
    live: Encoder,
    folder: CollectionFolder,
    pool: Pool,
    progress: Progress,
) -> Reasons:
    """Like `encode_missing`, but run only the trained network: the live features have the rest."""
    part = trained_part(joined)
    store, own = folder.features(joined), folder.features(part)
    lacking = {digest for digest, _ in lacking_from(files, store.blobs).items()}
    wanted = (folder.located(file) for file in files if file.digest in lacking)
    reasons = encode_into(Stores(own), wanted, part, pool, progress)
    for batch in folder.features(live).read(lacking - reasons.keys()):
        values = np.hstack([batch.values[:, :SHARED], own.get(batch.digests).values])
        store.add(batch._replace(values=values))
    own.blobs.delete()
    return reasons


def refuse_losses(lost: list[File]) -> None:
    if lost:
        raise InvalidInputError(
            f"{len(lost)} items must be encoded again, and their files are gone or changed, such "
            f"as {describe_location(lost[0].location) or 'one that was put'}. Nothing was "
            "published. Index the sources where they are now, or remove those items."
        )


def lacking_from(files: Iterable[File], blobs: BlobStore) -> Spool[bytes, str]:
    """The locations of the images that a store lacks, by their digests."""
    waiting = Spool[bytes, str]()
    for batch in itertools.batched(files, IMAGES_PER_TASK, strict=False):
        lacking = blobs.lacking([file.digest for file in batch])
        for file in batch:
            if file.digest in lacking:
                waiting[file.digest] = file.location
    return waiting


def _store(batch: pa.Table, stores: Stores) -> Reasons:
    good, bad = (
        batch.filter(test) for test in (batch["error"].is_null(), batch["error"].is_valid())
    )
    if digests := good["digest"].to_pylist():
        views, counts = view_table_of(good)
        features = Features(digests, counts, views, flat(good["features"]).reshape(len(views), -1))
        stores.add(features, good["thumbnail"].to_pylist(), good["words"].to_pylist())
    return dict(zip(bad["digest"].to_pylist(), bad["error"].to_pylist(), strict=True))
