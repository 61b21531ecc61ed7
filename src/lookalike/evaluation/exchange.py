"""Vectors and rankings as files, to and from a researcher's own tools."""

import itertools
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lookalike.arrays import Floats, unit
from lookalike.encoders.record import Scoring
from lookalike.errors import InvalidInputError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.results import Protocol, QuerySet
from lookalike.evaluation.run import EvaluationRun
from lookalike.files import replacing
from lookalike.index.gallery import Gallery, gather_runs, to_offsets
from lookalike.index.view_table import KINDS
from lookalike.storage.snapshot import Snapshot
from lookalike.text.ids import to_id

_ITEMS_PER_GROUP = 16_384


def read_vectors(path: Path) -> Corpus:
    """Read `.npz` with `ids` and `vectors`, or Parquet with `id` and `vector`.

    Items are compared by cosine. Rows that share an id are views, of which the best pair counts.
    """
    try:
        ids, vectors = _npz(path) if path.suffix.lower() == ".npz" else _parquet(path)
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        zipfile.BadZipFile,
        pa.ArrowException,
    ) as error:
        raise InvalidInputError(
            f"{path} is neither .npz with `ids` and `vectors`, nor Parquet with `id` and `vector` "
            f"({error})."
        ) from error
    if vectors.ndim != 2 or not 0 < len(ids) == len(vectors):
        raise InvalidInputError(f"{path} has {len(ids)} ids, and vectors of shape {vectors.shape}.")
    if odd := [id for id in ids if not isinstance(id, str)]:
        raise InvalidInputError(f"{path} has the id {odd[0]!r}. Each must be one text or number.")
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InvalidInputError(f"The vector of {ids[bad[0]]!r} in {path} is not finite.")
    images: dict[str, int] = {}
    owners = np.array([images.setdefault(to_id(id), len(images)) for id in ids])
    gallery = Gallery(unit(vectors[owners.argsort(kind="stable")]), to_offsets(np.bincount(owners)))
    return Corpus.in_memory(path.name, gallery, images, Scoring())


def _npz(path: Path) -> tuple[list[str], Floats]:
    with np.load(path, allow_pickle=False) as arrays:
        return arrays["ids"].astype(str).tolist(), arrays["vectors"].astype(np.float32)


def _parquet(path: Path) -> tuple[list[str], Floats]:
    table = pq.read_table(path, columns=["id", "vector"])
    vectors = np.stack(table["vector"].to_numpy(), dtype=np.float32)
    return table["id"].cast(pa.string()).to_pylist(), vectors


def write_vectors(snapshot: Snapshot, path: Path) -> None:
    """One row for each view of each item: `id`, `view` and a unit `vector`."""
    revisions, gallery = snapshot.links.revisions, snapshot.gallery
    if not len(revisions):
        raise InvalidInputError(f"{snapshot.folder.name!r} has no images, and so no vectors.")

    def tables() -> Iterator[pa.Table]:
        for start in range(0, len(revisions), _ITEMS_PER_GROUP):
            group = slice(start, start + _ITEMS_PER_GROUP)
            ids = snapshot.catalog.ids(revisions[group])
            rows, offsets = gather_runs(gallery.offsets, snapshot.positions[group])
            vectors = unit(gallery.single(rows))
            yield pa.table(
                {
                    "id": pa.array(ids).take(np.repeat(np.arange(len(ids)), np.diff(offsets))),
                    "view": pa.array(KINDS).take(snapshot.views["kind"][rows]),
                    "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
                }
            )

    _write(tables(), path)


def write_rankings(
    corpus: Corpus, query_sets: Sequence[QuerySet], protocol: Protocol, k: int, path: Path
) -> None:
    """The first `k` items of each query, with `rank`, `score` and whether it is `relevant`."""

    def tables() -> Iterator[pa.Table]:
        for query_set in query_sets:
            run, rows = EvaluationRun(corpus, query_set, protocol), []
            for ranking in run.rankings():
                relevant = {member.id for member in ranking.relevant}
                asked = {"query_set": query_set.name, "query": ranking.query.id}
                rows += [
                    asked | {"rank": rank, "id": id, "score": score, "relevant": id in relevant}
                    for rank, (id, score) in enumerate(run.best(ranking, k), 1)
                ]
            yield pa.Table.from_pylist(rows)

    _write(tables(), path)


def parquet_file(path: Path) -> Path:
    if path.suffix.lower() != ".parquet":
        raise InvalidInputError(f"{path} would be a Parquet file. End its name in .parquet.")
    return path


def _write(tables: Iterator[pa.Table], path: Path) -> None:
    path, first = parquet_file(path), next(tables)
    with replacing(path) as scratch, pq.ParquetWriter(scratch, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
