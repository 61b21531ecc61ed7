"""From an image's bytes to what is stored of it, in this process or in a worker."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Flags, Floats, Integers, Pixels
from lookalike.blobs import BlobStore
from lookalike.encoders.prepare import prepare
from lookalike.encoders.record import Preparation
from lookalike.errors import UnreadableImageError
from lookalike.images.decode import decoded
from lookalike.images.thumbnail import thumbnail
from lookalike.index.features import HALF, Features, FeatureStore
from lookalike.index.gallery import to_offsets
from lookalike.index.space import Space
from lookalike.index.view_table import ViewTable, to_table
from lookalike.tasks import IMAGES_PER_TASK

NOT_FINITE = "the encoder gave values that are not finite"
_IMAGES_PER_BATCH = 16


class Decoded(NamedTuple):
    views: ViewTable
    canvases: Pixels
    thumbnail: bytes


def decode_for_storing(data: bytes, preparation: Preparation) -> Decoded:
    try:
        with decoded(data) as (pixels, _):
            views, canvases = prepare(pixels, preparation)
            return Decoded(to_table(views), canvases, thumbnail(pixels))
    except UnreadableImageError:
        raise
    except Exception as error:  # One strange file must not cost a run of a million.
        raise UnreadableImageError(f"the image cannot be prepared: {error!r}") from error


def halved(features: Floats, counts: Integers) -> tuple[Floats, Flags]:
    """The features in half precision, and which images have values that are not finite.

    Qdrant would accept such a vector, and then never return it.
    """
    with np.errstate(over="ignore"):
        half = features.astype(HALF)
    bad_views = np.flatnonzero(~np.isfinite(half).all(axis=1))
    return half, np.diff(np.searchsorted(bad_views, to_offsets(counts))) > 0


def encode_here(
    images: Mapping[bytes, bytes], space: Space, features: FeatureStore, thumbnails: BlobStore
) -> tuple[bytes, str] | None:
    """Store what is lacking of some images. Returns the first that fails, with the reason."""
    for batch in itertools.batched(images, IMAGES_PER_TASK, strict=False):
        lacking = features.blobs.lacking(batch) | thumbnails.lacking(batch)
        for digests in itertools.batched(sorted(lacking), _IMAGES_PER_BATCH, strict=False):
            each = []
            for digest in digests:
                try:
                    each.append(
                        decode_for_storing(images[digest], space.encoder.record.preparation)
                    )
                except UnreadableImageError as error:
                    return digest, str(error)
            views, canvases, small = zip(*each, strict=True)
            counts = np.array(list(map(len, views)))
            values, spoilt = halved(space.runtime()(np.concatenate(canvases)), counts)
            if spoilt.any():
                return digests[int(spoilt.argmax())], NOT_FINITE
            thumbnails.add(zip(digests, small, strict=True))
            features.add(Features(digests, counts, np.concatenate(views), values))
    return None
