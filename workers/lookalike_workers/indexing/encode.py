"""Encoding the images whose features are not stored yet."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import numpy as np

from lookalike.blobs import BlobStore
from lookalike.catalog.marks import File
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.joining import SHARED, trained_part
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.decode import decode
from lookalike.images.thumbnail import thumbnail
from lookalike.index.features import Features, FeatureStore
from lookalike.index.view_table import flat, view_table_of
from lookalike.ingest.sources.read import Reader, describe_location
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
    return encode_into(
        folder.features(encoder), folder.thumbnails, located, encoder, pool, progress
    )


def encode_into(
    features: FeatureStore,
    thumbnails: BlobStore | None,
    files: Iterable[File],
    encoder: Encoder,
    pool: Pool,
    progress: Progress,
) -> Reasons:
    waiting, reasons, done = _lacking(files, features.blobs), dict[bytes, str](), 0
    total = len(waiting)
    for some in itertools.batched(waiting.items(), _IMAGES_PER_ROUND, strict=False):
        # Ray takes seconds to import, and a run that changes little never needs it.
        from lookalike_workers.indexing.extract import extract
        from lookalike_workers.indexing.pipeline import encoding

        progress("Encoding", done, total)
        pool.start()
        with closing(
            extract(dict(some), encoding(encoder, pool.settings), pool.settings)
        ) as batches:
            for batch in batches:
                reasons |= _store(batch, features, thumbnails)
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
    lacking = {digest for digest, _ in _lacking(files, store.blobs).items()}
    wanted = (folder.located(file) for file in files if file.digest in lacking)
    reasons = encode_into(own, None, wanted, part, pool, progress)
    for batch in folder.features(live).read(lacking - reasons.keys()):
        values = np.hstack([batch.values[:, :SHARED], own.get(batch.digests).values])
        store.add(batch._replace(values=values))
    own.blobs.delete()
    return reasons


def draw_missing_thumbnails(files: Iterable[File], folder: CollectionFolder, pool: Pool) -> int:
    """Returns how many could not be drawn, since their files are gone or changed."""
    waiting = _lacking(map(folder.located, files), folder.thumbnails)
    left, batches = len(waiting), itertools.batched(waiting.items(), IMAGES_PER_TASK, strict=False)
    for drawn in pool.workers.anywhere(_draw, batches):
        folder.thumbnails.add(drawn)
        left -= len(drawn)
    return left


def refuse_losses(lost: list[File]) -> None:
    if lost:
        raise InvalidInputError(
            f"{len(lost)} items must be encoded again, and their files are gone or changed, such "
            f"as {describe_location(lost[0].location) or 'one that was put'}. Nothing was "
            "published. Index the sources where they are now, or remove those items."
        )


def _lacking(files: Iterable[File], blobs: BlobStore) -> Spool[bytes, str]:
    """The locations of the images that a store lacks, by their digests."""
    waiting = Spool[bytes, str]()
    for batch in itertools.batched(files, IMAGES_PER_TASK, strict=False):
        lacking = blobs.lacking([file.digest for file in batch])
        for file in batch:
            if file.digest in lacking:
                waiting[file.digest] = file.location
    return waiting


def _store(batch: pa.Table, features: FeatureStore, thumbnails: BlobStore | None) -> Reasons:
    good, bad = (
        batch.filter(test) for test in (batch["error"].is_null(), batch["error"].is_valid())
    )
    if digests := good["digest"].to_pylist():
        if thumbnails:  # These first: an image counts as encoded once it has features.
            thumbnails.add(zip(digests, good["thumbnail"].to_pylist(), strict=True))
        views, counts = view_table_of(good)
        features.add(
            Features(digests, counts, views, flat(good["features"]).reshape(len(views), -1))
        )
    return dict(zip(bad["digest"].to_pylist(), bad["error"].to_pylist(), strict=True))


def _draw(images: Sequence[tuple[bytes, str]]) -> list[tuple[bytes, bytes]]:
    drawn = []
    with Reader() as reader:
        for digest, location in sorted(images, key=lambda image: image[1]):
            with suppress(UnreadableImageError):
                drawn.append((digest, thumbnail(decode(reader.read_unchanged(location, digest)))))
    return drawn
