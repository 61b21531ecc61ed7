"""Serving 923,343 items with an encoder's own vectors and views, a quarter of them copies.

python -m benchmarks.scale_vectors marks|global-local [--faiss-hnsw] [--reuse]

Brandmarks is indexed as usual, and the other images are mixed from its features. The product builds
the version, so only decoding and encoding are skipped for them.
"""

import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import pyarrow as pa

from benchmarks.common import (
    BUILD,
    brandmarks,
    indexed_brandmarks,
    query_sets,
    report,
    run_lookalike,
    server,
)
from benchmarks.scale_files import ITEMS, QUERIES
from lookalike import Client, ItemId
from lookalike.collections.build import Contents, build_version
from lookalike.collections.collection import Collection
from lookalike.collections.items import Entry
from lookalike.collections.shards import SCHEMA, Features, Shards
from lookalike.collections.version import Version
from lookalike.evaluation.results import QuerySet
from lookalike.search.gallery import gather_runs, to_offsets
from lookalike.search.scoring import score
from lookalike.settings import Settings

K, TIMED = 100, 200
IMAGES = ITEMS * 3 // 4


class MixedShards:
    """The real shards, and for any other hash a real image's views with two others mixed in."""

    def __init__(self, real: Shards) -> None:
        self.real, self.known = real, real.digests()

    def read(self, wanted: Set[bytes]) -> Iterator[Features]:
        yield from self.real.read(wanted & self.known)
        parts, rng = list(self.real.read(self.known)), np.random.default_rng(0)
        values = np.concatenate([part.values for part in parts]).astype(np.float32)
        views = np.concatenate([part.views for part in parts])
        offsets = to_offsets(np.concatenate([part.counts for part in parts]))
        centre, invented = values.mean(axis=0), sorted(wanted - self.known)
        values -= centre
        for start in range(0, len(invented), 4096):
            digests = invented[start : start + 4096]
            rows, own = gather_runs(offsets, rng.integers(len(offsets) - 1, size=len(digests)))
            mixed = values[rows]
            for _ in range(2):
                share = rng.uniform(0.3, 1, (len(rows), 1)).astype(np.float32)
                mixed += share * values[rng.integers(len(values), size=len(rows))]
            yield Features(digests, np.diff(own), views[rows], centre + mixed / 1.4)


def build(encoder: str, home: Path) -> float:
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(indexed_brandmarks(encoder), home)
    collection = Collection(Settings.load(home=home))
    live = collection.live()
    entries = list(live.items.entries().values())
    digests = [hashlib.sha256(b"%d" % n).digest() for n in range(IMAGES - len(entries))]
    # Some marks are registered a thousand times.
    copied = np.random.default_rng(0).integers(len(digests), size=ITEMS - IMAGES)
    copied[:20_000] %= 20
    digests += [digests[n] for n in copied]
    entries += [Entry(f"mixed/{n}", digest, "", "") for n, digest in enumerate(digests)]
    shards = collection.shards(live.encoder)
    start = time.perf_counter()
    with collection.drafting() as folder:
        contents = Contents(live.encoder, entries)
        build_version(folder, contents, MixedShards(shards), live, collection.settings)
        collection.publish(folder)
    seconds = time.perf_counter() - start
    # `index` asks only whether the shards have each hash, so empty rows stand in for them.
    shards.write(placeholders(digests[: IMAGES - live.manifest.items]))
    return seconds


def placeholders(digests: list[bytes]) -> pa.Table:
    empty = {name: pa.nulls(len(digests), SCHEMA.field(name).type) for name in SCHEMA.names[1:]}
    return pa.table({"digest": digests, **empty})


def rate(search: Callable, queries: list, threads: int = 1) -> tuple[float, list]:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        answers = list(pool.map(search, queries))
    return len(queries) / (time.perf_counter() - start), answers


def recall(version: Version, images: list[int], results: list) -> float:
    """The share of the served items whose exact score is among the exact first 100."""
    shares, gallery = [], version.gallery
    exact = score(gallery.take(np.array(images)), images, gallery, version.encoder.record.scoring)
    for scores, result in zip(exact, results, strict=True):
        best = np.argsort(-scores)[:K]
        last = np.repeat(scores[best], version.copies[best])[K - 1]
        shares.append(
            sum(scores[version.locate(hit.id)[1]] >= last - 1e-6 for hit in result.hits) / K
        )
    return float(np.mean(shares))


def faiss_rows(version: Version, images: list[int], served: float) -> Iterator[tuple]:
    """FAISS finds the 100 nearest views of each view of a query, and does not expand."""
    vectors = version.gallery.vectors.astype(np.float32)
    queries = [version.vectors(image) for image in images]
    exact = faiss.IndexFlatIP(vectors.shape[1])
    exact.add(vectors)
    speed, truth = rate(lambda query: exact.search(query, K)[1], queries[:50])
    yield "FAISS exact, queries a second", f"{speed:.1f} (Lookalike: {served / speed:.1f}x)"
    if "--faiss-hnsw" not in sys.argv:
        return
    graph = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    graph.add(vectors)
    for graph.hnsw.efSearch in (128, 256, 512, 1024, 2048, 4096, 8192):
        speed, found = rate(lambda query: graph.search(query, K)[1], queries[:50])
        share = np.mean([np.isin(a, b).mean() for a, b in zip(truth, found, strict=True)])
        if share >= 0.99:
            break
    yield (
        f"FAISS HNSW, ef {graph.hnsw.efSearch}, recall {share:.3f}, queries a second",
        f"{speed:.0f}",
    )


def main(encoder: str) -> None:
    home = BUILD / f"{encoder}-923343"
    rows = (
        [] if "--reuse" in sys.argv else [("building the version", f"{build(encoder, home):.0f} s")]
    )
    version = Collection(Settings.load(home=home)).live()
    labelled = sorted(query_sets()[0].labels, key=lambda label: label.group)
    ids = [label.id for label in labelled[:: len(labelled) // (TIMED // 2)]][: TIMED // 2]
    ids += [f"mixed/{n * 6007}" for n in range(TIMED // 2)]
    images = [version.locate(id)[1] for id in ids]
    with server(home) as (address, pid), Client(address) as client:
        served, results = rate(lambda id: client.search(ItemId(id), K), ids)
        default, _ = rate(lambda id: client.search(ItemId(id)), ids)
        start = time.perf_counter()
        client.evaluate(QuerySet("417", tuple(labelled[:QUERIES])), "metu")
        evaluation, memory = time.perf_counter() - start, peak_resident(pid)
    rows += [
        (
            "items, distinct images, views",
            "{items:,}, {images:,}, {views:,}".format(**vars(version.manifest)),
        ),
        (
            "recall@100, real and mixed queries",
            ", ".join(
                f"{recall(version, images[part], results[part]):.4f}"
                for part in (slice(TIMED // 2), slice(TIMED // 2, None))
            ),
        ),
        ("gRPC search by id, k = 100 and 10, queries a second", f"{served:.0f}, {default:.0f}"),
        ("evaluation of 417 queries", f"{evaluation:.1f} s"),
        ("the server's peak resident memory", f"{memory / 1e9:.2f} GB"),
        (
            "size of the version",
            f"{sum(p.stat().st_blocks for p in version.folder.rglob('*')) / 2e6:.1f} GB",
        ),
        *faiss_rows(version, images[::4], served),
    ]
    new = BUILD / "hundred"
    new.mkdir(exist_ok=True)
    for file in sorted((brandmarks() / "images/pool").iterdir())[:100]:
        (new / file.name).write_bytes(file.read_bytes() + os.urandom(8))
    [run], seconds = run_lookalike(home, "index", new)
    rows.append((f"adding {run['added'] + run['updated']} images", f"{seconds:.0f} s"))
    report((f"`{encoder}`", ""), *rows)


def peak_resident(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


if __name__ == "__main__":
    main(sys.argv[1])
