"""From an image's bytes to what is stored of it, in this process or in a worker."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lookalike.arrays import Flags, Floats, Integers, Pixels
from lookalike.blobs import BlobStore
from lookalike.encoders.prepare import prepare
from lookalike.encoders.record import Preparation
from lookalike.errors import UnreadableImageError
from lookalike.images.decode import decoded
from lookalike.images.lines import Sheet
from lookalike.images.thumbnail import thumbnail
from lookalike.index.features import HALF, Features, FeatureStore
from lookalike.index.gallery import to_offsets
from lookalike.index.space import Space
from lookalike.index.view_table import ViewTable, to_table
from lookalike.settings import Settings
from lookalike.tasks import IMAGES_PER_TASK

if TYPE_CHECKING:
    from lookalike.encoders.reader import TextReader

NOT_FINITE = "the encoder gave values that are not finite"
_IMAGES_PER_BATCH = 16


type Read = Callable[[Sheet], str]


class Decoded(NamedTuple):
    views: ViewTable
    canvases: Pixels
    thumbnail: bytes
    words: bytes | None


def decode_for_storing(data: bytes, preparation: Preparation, read: Read | None = None) -> Decoded:
    try:
        with decoded(data) as (pixels, _):
            views, canvases = prepare(pixels, preparation)
            words = read(Sheet.of(pixels, views[0].box)).encode() if read else None
            return Decoded(to_table(views), canvases, thumbnail(pixels), words)
    except UnreadableImageError:
        raise
    except Exception as error:  # One strange file must not cost a run of a million.
        raise UnreadableImageError(f"the image cannot be prepared: {error!r}") from error


def open_reader(settings: Settings) -> TextReader:
    from lookalike.encoders.reader import shared_reader  # OpenVINO is slow to import.

    return shared_reader(settings)


def halved(features: Floats, counts: Integers) -> tuple[Floats, Flags]:
    """The features in half precision, and which images have values that are not finite.

    Qdrant would accept such a vector, and then never return it.
    """
    with np.errstate(over="ignore"):
        half = features.astype(HALF)
    bad_views = np.flatnonzero(~np.isfinite(half).all(axis=1))
    return half, np.diff(np.searchsorted(bad_views, to_offsets(counts))) > 0


class Stores(NamedTuple):
    """Where the parts of an encoded image go. Those without a store are not made."""

    features: FeatureStore
    thumbnails: BlobStore | None = None
    readings: BlobStore | None = None

    def add(self, features: Features, thumbnails: Sequence[bytes], words: Sequence[Any]) -> None:
        for blobs, values in ((self.thumbnails, thumbnails), (self.readings, words)):
            if blobs:
                blobs.add(zip(features.digests, values, strict=True))
        self.features.add(features)  # Last: an image counts as encoded once it has features.

    def lacking(self, digests: Sequence[bytes]) -> set[bytes]:
        each = filter(None, (self.features.blobs, self.thumbnails, self.readings))
        return set().union(*(blobs.lacking(digests) for blobs in each))


def encode_here(
    images: Mapping[bytes, bytes], space: Space, stores: Stores, settings: Settings
) -> tuple[bytes, str] | None:
    """Store what is lacking of some images. Returns the first that fails, with the reason."""
    preparation = space.encoder.record.preparation
    for batch in itertools.batched(images, IMAGES_PER_TASK, strict=False):
        lacking = sorted(stores.lacking(batch))
        for digests in itertools.batched(lacking, _IMAGES_PER_BATCH, strict=False):
            each, read = [], open_reader(settings) if stores.readings else None
            for digest in digests:
                try:
                    each.append(decode_for_storing(images[digest], preparation, read))
                except UnreadableImageError as error:
                    return digest, str(error)
            views, canvases, small, words = zip(*each, strict=True)
            counts = np.array(list(map(len, views)))
            values, spoilt = halved(space.runtime()(np.concatenate(canvases)), counts)
            if spoilt.any():
                return digests[int(spoilt.argmax())], NOT_FINITE
            stores.add(Features(digests, counts, np.concatenate(views), values), small, words)
    return None
