"""What Ray Data's workers do to a batch of files. A file that fails gets a row with its reason."""

import functools
import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lookalike.collections.items import unpack_path
from lookalike.collections.shards import SCHEMA, flat
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.prepare import prepare
from lookalike.encoders.record import Preparation
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.errors import UnavailableError, UnreadableImageError
from lookalike.images.decode import decode
from lookalike.images.thumbnail import thumbnail
from lookalike.index.gallery import to_offsets
from lookalike.index.view_table import to_table
from lookalike.ingest.sources.read import Reader
from lookalike.settings import Settings

_PREPARED = pa.schema(
    [
        *(SCHEMA.field(name) for name in ("digest", "kinds", "boxes")),
        ("canvases", pa.large_list(pa.uint8())),
        ("thumbnail", pa.binary()),
        ("error", pa.string()),
    ]
)


def prepare_files(files: pa.Table, preparation: Preparation) -> pa.Table:
    """From the columns `digest` and `location` to views, canvases and thumbnails."""
    run = files.schema.metadata[b"run"]
    rows = [_prepared(preparation, _reader(run), **file) for file in files.to_pylist()]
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
    preparation: Preparation, reader: Reader, digest: bytes, location: bytes
) -> dict[str, Any]:
    try:
        data = reader.read(unpack_path(location))
        if hashlib.sha256(data).digest() != digest:
            raise UnreadableImageError("the file has changed since it was scanned")
        pixels = decode(data)
        (views, canvases), small = prepare(pixels, preparation), thumbnail(pixels)
    except UnreadableImageError as error:
        return _failed(digest, str(error))
    except UnavailableError:
        raise
    except Exception as error:  # One strange file must not cost a run of a million.
        return _failed(digest, f"the image cannot be prepared: {error!r}")
    table = to_table(views)
    return {
        "digest": digest,
        "kinds": table["kind"].tolist(),
        "boxes": table["box"].ravel(),
        "canvases": canvases.ravel(),
        "thumbnail": small,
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
        with np.errstate(over="ignore"):
            features = features.astype(np.float16)
        offsets = to_offsets(pc.list_value_length(batch["kinds"]).to_numpy())
        # Qdrant would accept such a vector, and then never return it.
        bad_views = np.flatnonzero(~np.isfinite(features).all(axis=1))
        spoilt = np.diff(np.searchsorted(bad_views, offsets)) > 0
        errors = pc.if_else(spoilt, "the encoder gave values that are not finite", batch["error"])
        lists = pa.ListArray.from_arrays(offsets * features.shape[1], features.ravel())
        kept = batch.drop_columns(["canvases", "error"])
        return kept.append_column("features", lists).append_column("error", errors)


class PrepareAndEncode(Encode):
    """Both stages in one actor. CPU actors hold every core, so separate tasks would starve."""

    def __call__(self, batch: pa.Table) -> pa.Table:
        return super().__call__(prepare_files(batch, self._preparation))
