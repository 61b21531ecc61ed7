"""What Ray Data's workers do to a batch of files. A file that fails gets a row with its reason."""

import functools
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import Preparation
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.errors import UnreadableImageError
from lookalike.index.encoding import NOT_FINITE, Read, decode_for_storing, halved, open_reader
from lookalike.index.gallery import to_offsets
from lookalike.index.view_table import flat
from lookalike.ingest.sources.read import Reader
from lookalike.settings import Settings

# One row an image. The lists run over its views: 1 kind, 4 box edges and a canvas for each.
_PREPARED = pa.schema(
    [
        ("digest", pa.binary()),
        ("kinds", pa.list_(pa.uint8())),
        ("boxes", pa.list_(pa.float32())),
        ("canvases", pa.large_list(pa.uint8())),
        ("thumbnail", pa.binary()),
        ("words", pa.binary()),
        ("error", pa.string()),
    ]
)


def prepare_files(
    files: pa.Table, preparation: Preparation, reading: Settings | None = None
) -> pa.Table:
    """From the columns `digest` and `location` to views, canvases and thumbnails.

    With the settings for `reading`, it also gives each image's words.
    """
    run, read = files.schema.metadata[b"run"], open_reader(reading) if reading else None
    rows = [_prepared(preparation, read, _reader(run), **file) for file in files.to_pylist()]
    return pa.Table.from_pylist(rows, _PREPARED)


@functools.lru_cache(maxsize=1)
def _reader(run: bytes) -> Reader:
    """A worker keeps an archive open from batch to batch, but not into a later run."""
    return Reader()


def failures(digests: Iterable[bytes], reason: str) -> pa.Table:
    return pa.Table.from_pylist([_failed(digest, reason) for digest in digests], _PREPARED)


def _failed(digest: bytes, reason: str) -> dict[str, Any]:
    return {"digest": digest, "error": reason, "kinds": [], "boxes": [], "canvases": []}


def _prepared(
    preparation: Preparation, read: Read | None, reader: Reader, digest: bytes, location: bytes
) -> dict[str, Any]:
    try:
        data = reader.read_unchanged(os.fsdecode(location), digest)
        table, canvases, small, words = decode_for_storing(data, preparation, read)
    except UnreadableImageError as error:
        return _failed(digest, str(error))
    return {
        "digest": digest,
        "kinds": table["kind"].tolist(),
        "boxes": table["box"].ravel(),
        "canvases": canvases.ravel(),
        "thumbnail": small,
        "words": words,
    }


class Encode:
    """An actor that holds the network, and replaces the column `canvases` by `features`."""

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self._preparation = encoder.record.preparation
        self._runtime = open_runtime(encoder, settings)

    def __call__(self, batch: pa.Table) -> pa.Table:
        side = self._preparation.side
        canvases = flat(batch["canvases"]).reshape(-1, side, side, 3)
        features = self._runtime(canvases) if len(canvases) else np.empty((0, 0))
        counts = pc.list_value_length(batch["kinds"]).to_numpy()
        (features, spoilt), offsets = halved(features, counts), to_offsets(counts)
        errors = pc.if_else(spoilt, NOT_FINITE, batch["error"])
        lists = pa.ListArray.from_arrays(offsets * features.shape[1], features.ravel())
        kept = batch.drop_columns(["canvases", "error"])
        return kept.append_column("features", lists).append_column("error", errors)


class PrepareAndEncode(Encode):
    """Both stages in one actor. CPU actors hold every core, so separate tasks would starve."""

    def __init__(self, encoder: Encoder, settings: Settings, reads: bool) -> None:
        super().__init__(encoder, settings)
        self._reading = settings if reads else None

    def __call__(self, batch: pa.Table) -> pa.Table:
        return super().__call__(prepare_files(batch, self._preparation, self._reading))
