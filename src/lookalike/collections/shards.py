"""Feature shards: raw half-precision features by content hash, in Parquet.

They let a run go on where it stopped, and a version be rebuilt without encoding again.
"""

import uuid
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lookalike.arrays import Floats, Integers
from lookalike.errors import DamagedError
from lookalike.files import replacing, storing
from lookalike.index.gallery import gather_runs, to_offsets
from lookalike.index.view_table import VIEW, ViewTable

# One row an image. The lists run over its views: 1 kind, 4 box edges and d features for each.
SCHEMA = pa.schema(
    [
        ("digest", pa.binary()),
        ("kinds", pa.list_(pa.uint8())),
        ("boxes", pa.list_(pa.float32())),
        ("features", pa.list_(pa.float16())),
    ]
)


@dataclass(frozen=True, eq=False)
class Features:
    """Image i has the next `counts[i]` rows of `views` and `values`."""

    digests: list[bytes]
    counts: Integers
    views: ViewTable
    values: Floats

    @classmethod
    def of(cls, table: pa.Table) -> Features:
        views, counts = view_table_of(table)
        values = flat(table["features"]).reshape(len(views), -1)
        return cls(table["digest"].to_pylist(), counts, views, values)

    def table(self) -> pa.Table:
        offsets = to_offsets(self.counts)
        lists = (
            pa.ListArray.from_arrays(offsets * each[0].size, each.ravel())
            for each in (self.views["kind"], self.views["box"], self.values)
        )
        return pa.table([self.digests, *lists], SCHEMA)


def view_table_of(table: pa.Table) -> tuple[ViewTable, Integers]:
    """The views in the columns `kinds` and `boxes`, and how many each image has."""
    kinds = flat(table["kinds"])
    views = np.empty(len(kinds), VIEW)
    views["kind"], views["box"] = kinds, flat(table["boxes"]).reshape(-1, 4)
    return views, table["kinds"].combine_chunks().value_lengths().to_numpy()


def flat(lists: pa.ChunkedArray) -> np.ndarray:
    """Join a column of lists end to end."""
    return np.asarray(lists.combine_chunks().flatten())


@dataclass(frozen=True)
class Shards:
    folder: Path

    def write(self, table: pa.Table) -> None:
        with (
            storing(self.folder),
            replacing(self.folder / f"{uuid.uuid4().hex}.parquet") as scratch,
        ):
            pq.write_table(
                table.select(SCHEMA.names),
                scratch,
                compression="none",
                use_dictionary=False,
                write_page_checksum=True,
            )

    def digests(self) -> set[bytes]:
        tables = (_read(path, ["digest"]) for path in self._paths())
        return {digest for table in tables for digest in table["digest"].to_pylist()}

    def read(self, wanted: Set[bytes]) -> Iterator[Features]:
        """Yield each wanted image once, a shard at a time."""
        missing = set(wanted)
        for path in self._paths():
            if not missing:
                break
            held = _read(path, ["digest"])["digest"].to_pylist()
            rows = {digest: row for row, digest in enumerate(held) if digest in missing}
            if rows:
                missing.difference_update(rows)
                yield Features.of(_read(path, SCHEMA.names).take(list(rows.values())))
        if missing:
            raise DamagedError(
                f"{self.folder} lacks the features of {len(missing):,} images. Index the sources "
                "again, which encodes them."
            )

    def gather(self, digests: Sequence[bytes]) -> Floats:
        """The features of some images' views, in the order of those images."""
        shards = list(self.read(set(digests)))
        places = {d: place for place, d in enumerate(d for each in shards for d in each.digests)}
        offsets = to_offsets(np.concatenate([each.counts for each in shards]))
        rows, _ = gather_runs(offsets, np.array([places[digest] for digest in digests]))
        return np.concatenate([each.values for each in shards])[rows]

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))


def _read(path: Path, columns: list[str]) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as shard:
            return shard.read(columns)
    except (OSError, pa.ArrowException) as error:
        raise DamagedError(
            f"The feature shard {path} is damaged. Delete it, and index its sources again."
        ) from error
