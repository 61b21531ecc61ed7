"""What the teacher makes of each instance, for the trained network to imitate."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lookalike.arrays import unit
from lookalike.collections.shards import Shards
from lookalike.encoders.encoder import Encoder
from lookalike.errors import UnavailableError
from lookalike.files import replacing
from lookalike.projection import Projection
from lookalike.settings import Settings
from lookalike.training.recipe import TEACHER
from lookalike_workers.indexing.encode import encode_into
from lookalike_workers.progress import Progress


def write_lessons(
    images: Mapping[bytes, str], width: int, folder: Path, settings: Settings, progress: Progress
) -> Path:
    """Write a unit vector for each view of `images`, in their order."""
    shards, file = Shards(folder / "teacher"), folder / "lessons.npy"
    if file.exists():  # A second fit might give the axes other signs.
        return file
    if failed := encode_into(shards, None, images.items(), Encoder(TEACHER), settings, progress):
        digest, reason = failed.popitem()
        raise UnavailableError(f"The teacher cannot encode {images[digest]}: {reason}.")
    features = {
        digest: values
        for shard in shards.read(images.keys())
        for digest, values in zip(
            shard.digests, np.split(shard.values, shard.counts.cumsum()[:-1]), strict=True
        )
    }
    rows = np.concatenate([features[digest] for digest in images])
    whitening = TEACHER.whitening and TEACHER.whitening.model_copy(update={"dimension": width})
    vectors = Projection.fit(rows, whitening)(rows)
    if vectors.shape[1] != width:  # A few images keep every dimension.
        axes = np.linalg.svd(vectors, full_matrices=False).Vh[:width]
        vectors = np.pad(unit(vectors @ axes.T), ((0, 0), (0, width - len(axes))))
    with replacing(file) as scratch, scratch.open("wb") as out:
        np.save(out, vectors)
    return file
