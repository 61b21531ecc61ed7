"""Serving, evaluating and updating 923,343 items, beside FAISS.

python -m benchmarks.scale_vectors marks|global-local [--faiss-hnsw] [--reuse]
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import faiss
import numpy as np

from benchmarks import mixed
from benchmarks.common import (
    BUILD,
    brandmarks,
    query_sets,
    report,
    run_lookalike,
    server,
    stored_bytes,
)
from benchmarks.mixed import K
from benchmarks.scale_files import QUERIES
from lookalike import Client, ItemId
from lookalike.evaluation.results import QuerySet
from lookalike.storage.snapshot import Snapshot

TIMED = 200


def rate(search: Callable, queries: list) -> tuple[float, list]:
    start = time.perf_counter()
    answers = list(map(search, queries))
    return len(queries) / (time.perf_counter() - start), answers


def faiss_rows(snapshot: Snapshot, ids: list[str], served: dict, recall: float) -> Iterator[tuple]:
    """FAISS finds the nearest views of each view of a query, in process, and does not expand."""
    vectors = snapshot.gallery.vectors.astype(np.float32)
    queries = [snapshot.vectors(mixed.image_of(snapshot, id)) for id in ids]
    exact = faiss.IndexFlatIP(vectors.shape[1])
    exact.add(vectors)
    for k, ours in served.items():
        speed, truth = rate(lambda query, k=k: exact.search(query, k)[1], queries)
        yield f"FAISS exact, k = {k}", f"{speed:.1f} queries/s (Lookalike: {ours / speed:.1f}x)"
    if "--faiss-hnsw" not in sys.argv:
        return
    graph = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    graph.add(vectors)
    for graph.hnsw.efSearch in (128 * 2**step for step in range(8)):
        speed, found = rate(lambda query: graph.search(query, K)[1], queries)
        share = np.mean([np.isin(a, b).mean() for a, b in zip(truth, found, strict=True)])
        if share >= recall:
            break
    yield (
        f"FAISS HNSW, M 32, ef {graph.hnsw.efSearch}",
        f"{speed:.0f} queries/s, recall {share:.4f}",
    )


def adding(home: Path) -> tuple:
    new = BUILD / "hundred"
    new.mkdir(exist_ok=True)
    for file in sorted((brandmarks() / "images/pool").iterdir())[:100]:
        (new / file.name).write_bytes(file.read_bytes() + os.urandom(8))
    [run], seconds = run_lookalike(home, "index", new, "--id-prefix=new/")
    run_lookalike(home, "collections", "rollback")
    return f"adding {run['added']} images", f"{seconds:.0f} s"


def main(encoder: str) -> None:
    home, rows = mixed.home_of_register(encoder), []
    if "--reuse" not in sys.argv:
        rows.append(("building the version", f"{mixed.build(encoder, encoder == 'marks'):.0f} s"))
        print(*rows[0], file=sys.stderr)
    snapshot, ids = mixed.opened(home).snapshot(), mixed.query_ids(TIMED)
    labelled = sorted(query_sets()[0].labels, key=lambda label: label.group)
    with server(home) as (address, _, pid), Client(address) as client:
        deep, results = rate(lambda id: client.search(ItemId(id), K), ids)
        default, tens = rate(lambda id: client.search(ItemId(id)), ids)
        start = time.perf_counter()
        client.evaluate(QuerySet("417", tuple(labelled[:QUERIES])), "metu")
        evaluation, memory = time.perf_counter() - start, peak_resident(pid)
    exact = mixed.exact_scores(snapshot, ids)
    recalls = mixed.recalls(snapshot, exact, results, snapshot.copies)
    real, invented = recalls.reshape(2, -1).mean(axis=1)
    size = stored_bytes(snapshot.space.folder) + snapshot.folder.catalog_path.stat().st_size
    rows += [
        (
            "items, images, views",
            "{items:,}, {images:,}, {views:,}".format(**vars(mixed.opened(home).info())),
        ),
        ("recall@100 of real and of mixed queries", f"{real:.4f}, {invented:.4f}"),
        ("recall@10", f"{mixed.recalls(snapshot, exact, tens, snapshot.copies, 10).mean():.4f}"),
        ("gRPC search by id, k = 10 and 100", f"{default:.0f} and {deep:.0f} queries/s"),
        ("evaluation of 417 queries", f"{evaluation:.1f} s"),
        ("the server's peak resident memory", f"{memory / 1e9:.2f} GB"),
        ("size of the catalogue and the space", f"{size / 1e9:.1f} GB"),
    ]
    if encoder == "marks":
        rows += [
            *faiss_rows(snapshot, ids[::4], {10: default, K: deep}, recalls.mean()),
            adding(home),
        ]
    report((f"`{encoder}`", ""), *rows)


def peak_resident(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


if __name__ == "__main__":
    main(sys.argv[1])
