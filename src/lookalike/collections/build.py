"""Writing a version's files from feature shards, a shard at a time.

A small change appends to a copy of the live version's vectors and points. Images that lose their
last item stay there with no copies, until enough has changed for a full build.
"""

import heapq
import shutil
from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from lookalike.collections import version as files
from lookalike.collections.items import Entry, write_items
from lookalike.collections.points import Loader, Points, load_here
from lookalike.collections.shards import Shards
from lookalike.collections.version import VECTOR, Manifest, Version
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import fingerprint
from lookalike.errors import InvalidInputError
from lookalike.formats import write_record
from lookalike.projection import Projection
from lookalike.search.gallery import to_offsets
from lookalike.search.scoring import view_weights
from lookalike.settings import Settings

# A fit on more images than this gets no better.
_ENOUGH_IMAGES = 20_000
_OUTGROWN = 1.25
# The share of the images that may be new or dead without a full build.
_SMALL_CHANGE = 0.2


@dataclass(frozen=True)
class Contents:
    """What a version holds. `withdrawn` are the ids that `index` may not bring back unasked."""

    encoder: Encoder
    entries: Collection[Entry]
    withdrawn: Set[str] = frozenset()


def build_version(
    folder: Path,
    contents: Contents,
    shards: Shards,
    live: Version | None,
    settings: Settings,
    *,
    afresh: bool = False,
    load: Loader = load_here,
) -> None:
    """Every image's features must be in `shards`. `afresh` takes nothing over from `live`."""
    encoder, copies = contents.encoder, Counter(entry.digest for entry in contents.entries)
    fittable = copies.keys() - {entry.digest for entry in contents.entries if entry.held_out}
    points = Points(folder, live, settings, load)
    base = None
    if live and not afresh and live.encoder.record == encoder.record and _fits(live, len(fittable)):
        projection, fitted_on = live.projection, live.manifest.fitted_on
        digests = live.items.digests()
        if points.can_extend and len(copies.keys() ^ digests) <= _SMALL_CHANGE * len(copies):
            base = live
    else:
        projection, fitted_on = _fit(encoder, shards, fittable)
    kept = digests if base else []

    encoder.save(folder / files.ENCODER)
    projection.save(folder / files.PROJECTION)
    digests = kept + _write_vectors(folder, encoder, projection, shards, copies.keys() - kept, base)
    np.save(folder / files.COPIES, np.array([copies[digest] for digest in digests], np.int32))
    write_items(folder / files.ITEMS, digests, contents.entries, contents.withdrawn)
    gallery = files.load_gallery(folder)
    points.write(gallery.vectors, first_new=len(base.views) if base else 0)
    manifest = Manifest(
        version=folder.name,
        created=datetime.now(UTC).replace(microsecond=0),
        encoder=encoder.record.name,
        space=f"{fingerprint(encoder.record)}-{projection.fingerprint}",
        fitted_on=fitted_on,
        dimension=gallery.vectors.shape[1],
        items=len(contents.entries),
        images=len(copies),
        views=int(np.diff(gallery.offsets)[[digest in copies for digest in digests]].sum()),
    )
    write_record(manifest, folder / files.MANIFEST)


def _fits(live: Version, images: int) -> bool:
    """Keeping the projection keeps the vectors that clients hold valid."""
    return min(images, _ENOUGH_IMAGES) <= _OUTGROWN * live.manifest.fitted_on


def _fit(encoder: Encoder, shards: Shards, digests: Set[bytes]) -> tuple[Projection, int]:
    if encoder.record.whitening is None:
        return Projection({}), _ENOUGH_IMAGES
    if not digests:
        raise InvalidInputError(
            "Every image is held out, so none is left to fit the projection on."
        )
    # The lowest hashes are a fair sample, whatever order the images came in.
    sample = set(heapq.nsmallest(_ENOUGH_IMAGES, digests))
    features = np.concatenate([shard.values for shard in shards.read(sample)])
    return Projection.fit(features, encoder.record.whitening), len(sample)


def _write_vectors(
    folder: Path,
    encoder: Encoder,
    projection: Projection,
    shards: Shards,
    new: Set[bytes],
    base: Version | None,
) -> list[bytes]:
    """Write the vectors of `base` and then the new ones, and return the order of those."""
    digests, counts, views = [], [], []
    if base:
        shutil.copyfile(base.folder / files.VECTORS, folder / files.VECTORS)
        counts, views = [np.diff(base.gallery.offsets)], [base.views]
    with (folder / files.VECTORS).open("ab") as vectors:
        for shard in shards.read(new):
            weights = view_weights(shard.views, encoder.record.scoring)
            vectors.write((projection(shard.values) * weights).astype(VECTOR).tobytes())
            digests += shard.digests
            counts.append(shard.counts)
            views.append(shard.views)
    np.save(folder / files.VIEWS, np.concatenate(views))
    np.save(folder / files.OFFSETS, to_offsets(np.concatenate(counts)))
    return digests
