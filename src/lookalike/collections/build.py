"""Writing a version's files from feature shards, in memory that does not grow with them."""

import heapq
from collections import Counter
from collections.abc import Collection, Set
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from lookalike.collections import version as files
from lookalike.collections.items import Entry, write_items
from lookalike.collections.shards import Shards
from lookalike.collections.version import VECTOR, Manifest, Version
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import fingerprint
from lookalike.errors import InvalidInputError
from lookalike.formats import stamped
from lookalike.projection import Projection
from lookalike.search.gallery import to_offsets
from lookalike.search.scoring import view_weights
from lookalike.stores.edge import EdgeStore

# A fit on more images than this gets no better.
ENOUGH_IMAGES = 20_000
_OUTGROWN = 1.25


def build_version(
    folder: Path, encoder: Encoder, shards: Shards, entries: Collection[Entry], live: Version | None
) -> Manifest:
    """Every entry's features must be in `shards`."""
    copies = Counter(entry.digest for entry in entries)
    fittable = copies.keys() - {entry.digest for entry in entries if entry.held_out}
    if live and live.encoder.record == encoder.record and _still_fits(live, len(fittable)):
        projection, fitted_on = live.projection, live.manifest.fitted_on
    else:
        projection, fitted_on = _fit(encoder, shards, fittable)
    encoder.save(folder / files.ENCODER)
    projection.save(folder / files.PROJECTION)
    digests = _write_vectors(folder, encoder, projection, shards, copies.keys())
    np.save(folder / files.COPIES, np.array([copies[digest] for digest in digests], np.int32))
    write_items(folder / files.ITEMS, digests, entries)

    vectors = files.load_gallery(folder).vectors
    with closing(EdgeStore.create(folder / files.QDRANT, vectors.shape[1])) as store:
        store.add(0, vectors)
        store.finish()
    manifest = Manifest(
        version=folder.name,
        created=datetime.now(UTC).replace(microsecond=0),
        encoder=encoder.record.name,
        space=f"{fingerprint(encoder.record)}-{projection.fingerprint}",
        fitted_on=fitted_on,
        dimension=vectors.shape[1],
        items=len(entries),
        images=len(copies),
        views=len(vectors),
    )
    (folder / files.MANIFEST).write_bytes(stamped(manifest))
    return manifest


def _still_fits(live: Version, images: int) -> bool:
    """Keeping the projection keeps the vectors that clients hold valid."""
    return min(images, ENOUGH_IMAGES) <= _OUTGROWN * live.manifest.fitted_on


def _fit(encoder: Encoder, shards: Shards, digests: Set[bytes]) -> tuple[Projection, int]:
    if encoder.record.whitening is None:
        return Projection({}), ENOUGH_IMAGES
    if not digests:
        raise InvalidInputError(
            "Every image is held out, so none is left to fit the projection on."
        )
    # The lowest hashes are a fair sample, whatever order the images came in.
    sample = set(heapq.nsmallest(ENOUGH_IMAGES, digests))
    features = np.concatenate([shard.values for shard in shards.read(sample)])
    return Projection.fit(features, encoder.record.whitening), len(sample)


def _write_vectors(
    folder: Path, encoder: Encoder, projection: Projection, shards: Shards, wanted: Set[bytes]
) -> list[bytes]:
    digests, counts, views = [], [], []
    with (folder / files.VECTORS).open("wb") as vectors:
        for shard in shards.read(wanted):
            weights = view_weights(shard.views, encoder.record.scoring)
            vectors.write((projection(shard.values) * weights).astype(VECTOR).tobytes())
            digests += shard.digests
            counts.append(shard.counts)
            views.append(shard.views)
    np.save(folder / files.VIEWS, np.concatenate(views))
    np.save(folder / files.OFFSETS, to_offsets(np.concatenate(counts)))
    return digests
