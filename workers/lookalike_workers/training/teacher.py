"""What the teacher makes of each instance, for the trained network to imitate."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lookalike.arrays import Floats, unit
from lookalike.blobs import BlobStore
from lookalike.catalog.marks import File
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.joining import SHARED
from lookalike.encoders.projection import Projection
from lookalike.encoders.record import EncoderRecord, Whitening
from lookalike.errors import UnavailableError
from lookalike.files import exists, replacing
from lookalike.index.encoding import Stores
from lookalike.index.features import FeatureStore
from lookalike.progress import Progress
from lookalike.settings import Settings
from lookalike_workers.indexing.encode import encode_into
from lookalike_workers.pool import Pool


def write_teacher_targets(
    images: Mapping[bytes, str],
    teacher: EncoderRecord,
    width: int,
    folder: Path,
    settings: Settings,
    progress: Progress,
    known: FeatureStore | None = None,
) -> Path:
    """Write a unit vector for each view of `images`, in their order.

    `known` holds the teacher's features of them all, if it has already seen them.
    """
    store = known or FeatureStore(BlobStore(folder / "teacher.sqlite"))
    if exists(file := folder / "lessons.npy"):  # A second fit might give the axes other signs.
        return file
    files = (File("", digest, location=location) for digest, location in images.items())
    with Pool(settings) as pool:
        failed = encode_into(Stores(store), files, Encoder(teacher), pool, progress)
    if failed:
        digest, reason = failed.popitem()
        raise UnavailableError(f"The teacher cannot encode {images[digest]}: {reason}.")
    teacher_targets = _teacher_targets(store.gather(images)[1], width)
    with replacing(file) as scratch, scratch.open("wb") as out:
        np.save(out, teacher_targets)
    return file


def _teacher_targets(features: Floats, width: int) -> Floats:
    """SigLIP's two blocks, less their styles. A trained network has edges of its own."""
    whitening = Whitening(dimension=width, power=0.5, blocks=(1, 0.7, 0), styles=True)
    rows = features[:, :SHARED]
    vectors = Projection.fit(rows, whitening)(rows)
    if vectors.shape[1] == width:
        return vectors
    # A few images keep every dimension. Random axes nearly keep the angles between them.
    axes = np.random.default_rng(0).standard_normal((vectors.shape[1], width), np.float32)
    return unit(vectors @ axes)
