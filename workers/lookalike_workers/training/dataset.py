"""Decoding the training images once, into the file that all ranks map."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lookalike.arrays import Integers
from lookalike.encoders.record import Preparation
from lookalike.files import replacing, sync
from lookalike.index.gallery import gather_runs, to_offsets
from lookalike.index.view_table import ViewTable, flat, view_table_of
from lookalike.progress import Progress
from lookalike.settings import Settings
from lookalike_workers.indexing.extract import extract
from lookalike_workers.indexing.pipeline import preparing


@dataclass(frozen=True, eq=False)
class Decoded:
    """Image `places[digest]` has the rows from `offsets[place]` on, in `file` and in `views`."""

    file: Path
    places: dict[bytes, int]
    offsets: Integers
    views: ViewTable
    reasons: dict[bytes, str]

    def rows_of(self, digests: Sequence[bytes]) -> tuple[Integers, Integers]:
        return gather_runs(self.offsets, np.array([self.places[d] for d in digests], np.int64))


def decode_all(
    paths: Mapping[bytes, str],
    preparation: Preparation,
    folder: Path,
    settings: Settings,
    progress: Progress,
) -> Decoded:
    """A resumed run finds the file already there."""
    file, listing = folder / "canvases.u8", folder / "canvases.parquet"
    if not listing.exists() or set(pq.read_table(listing)["digest"].to_pylist()) != paths.keys():
        listing.unlink(missing_ok=True)
        table = _write(paths, preparation, file, settings, progress)
        with replacing(listing) as scratch:
            pq.write_table(table, scratch)
    table = pq.read_table(listing)
    read, failed = (
        table.filter(table["error"].is_valid() if f else table["error"].is_null())
        for f in (False, True)
    )
    views, counts = view_table_of(read)
    places = {digest: place for place, digest in enumerate(read["digest"].to_pylist())}
    reasons = dict(zip(failed["digest"].to_pylist(), failed["error"].to_pylist(), strict=True))
    return Decoded(file, places, to_offsets(counts), views, reasons)


def _write(
    paths: Mapping[bytes, str],
    preparation: Preparation,
    file: Path,
    settings: Settings,
    progress: Progress,
) -> pa.Table:
    listed, done = [], 0
    progress("Decoding", 0, len(paths))
    with (
        file.open("wb") as out,
        closing(extract(paths, preparing(preparation), settings)) as batches,
    ):
        for batch in batches:
            out.write(flat(batch["canvases"]).data)
            # Taking the rows copies them, which frees the batch's memory in Ray.
            listed.append(
                batch.select(["digest", "kinds", "boxes", "error"]).take(np.arange(len(batch)))
            )
            done += len(batch)
            progress("Decoding", done, len(paths))
    sync(file)
    return pa.concat_tables(listed)
