"""What the two reruns share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookalike.arrays import Floats, unit
from lookalike.blobs import BlobStore
from lookalike.catalog.marks import File
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import Scoring
from lookalike.evaluation.corpus import Corpus
from lookalike.index.encoding import Stores
from lookalike.index.features import FeatureStore
from lookalike.index.gallery import Gallery
from lookalike.progress import Progress
from lookalike.settings import Settings
from lookalike_workers.indexing.encode import encode_into
from lookalike_workers.pool import Pool


@dataclass(frozen=True)
class Table:
    """`notes` state the protocol, the seed, and the departures from the paper."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[object, ...], ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Encoded:
    """Some files, and what a function made of their features, in the order of `images`' values."""

    images: dict[str, int]
    values: Floats
    unreadable: int

    def corpus(self, vectors: Floats) -> Corpus:
        gallery = Gallery(unit(vectors.astype(np.float32)), np.arange(len(vectors) + 1))
        return Corpus.in_memory("", gallery, self.images, Scoring())


def encode(
    entries: Sequence[File],
    encoder: Encoder,
    out: Path,
    settings: Settings,
    progress: Progress,
    reduce: Callable[[Floats], Floats] = np.asarray,
) -> Encoded:
    """Run a one-view encoder once. Its features stay under `out`, for the next time."""
    store = FeatureStore(BlobStore(out / f"features-{encoder.record.features_key}.sqlite"))
    with Pool(settings) as pool:
        reasons = encode_into(Stores(store), entries, encoder, pool, progress)
    progress("Evaluating", 0, None)
    digests = sorted({entry.digest for entry in entries} - reasons.keys())
    values = [reduce(batch.values) for batch in store.read(digests)]
    places = {digest: place for place, digest in enumerate(digests)}
    images = {entry.id: places[entry.digest] for entry in entries if entry.digest not in reasons}
    return Encoded(images, np.concatenate(values), len(entries) - len(images))
