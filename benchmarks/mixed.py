"""A register of 923,343 items with an encoder's own vectors and views, a quarter of them copies.

Brandmarks is indexed as usual, and the other images are mixed from its features. The product builds
the version, so only decoding and encoding are skipped for them.
"""

import hashlib
import shutil
import time
from collections.abc import Iterator, Set
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import BUILD, indexed_brandmarks, query_sets
from benchmarks.scale_files import ITEMS
from lookalike.collections.build import build_version
from lookalike.collections.collection import Collection
from lookalike.collections.contents import Contents
from lookalike.collections.items import Entry
from lookalike.collections.register import Record, Register
from lookalike.collections.shards import SCHEMA, Features, Shards
from lookalike.collections.version import Version
from lookalike.index.gallery import gather_runs, to_offsets
from lookalike.search.scoring import score
from lookalike.settings import Settings

K = 100


class MixedShards:
    """The real shards, and for any other hash a real image's views with two others mixed in."""

    def __init__(self, real: Shards, seed: int) -> None:
        self.real, self.known, self.rng = real, real.digests(), np.random.default_rng(seed)

    def read(self, wanted: Set[bytes]) -> Iterator[Features]:
        yield from self.real.read(wanted & self.known)
        parts, rng = list(self.real.read(self.known)), self.rng
        values = np.concatenate([part.values for part in parts]).astype(np.float32)
        views = np.concatenate([part.views for part in parts])
        offsets = to_offsets(np.concatenate([part.counts for part in parts]))
        centre, invented = values.mean(axis=0), sorted(wanted - self.known)
        values -= centre
        for start in range(0, len(invented), 1024):
            digests = invented[start : start + 1024]
            rows, own = gather_runs(offsets, rng.integers(len(offsets) - 1, size=len(digests)))
            mixed = values[rows]
            for _ in range(2):
                share = rng.uniform(0.3, 1, (len(rows), 1)).astype(np.float32)
                mixed += share * values[rng.integers(len(values), size=len(rows))]
            yield Features(digests, np.diff(own), views[rows], centre + mixed / 1.4)


def home_of_register(encoder: str, items: int = ITEMS) -> Path:
    return BUILD / f"{encoder}-{items}"


def build(encoder: str, metadata: bool, items: int = ITEMS) -> float:
    """Returns the seconds that building the version took."""
    home, images = home_of_register(encoder, items), items * 3 // 4
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(indexed_brandmarks(encoder), home)
    real = Collection(Settings.load(home=home)).info().items
    digests = hashes("first", images - real)
    copied = np.random.default_rng(0).integers(len(digests), size=items - images)
    copied[: items // 46] %= 20  # Among 923,343, some marks are registered a thousand times.
    return add(home, encoder, "mixed", digests + [digests[n] for n in copied], metadata)


def hashes(name: str, count: int) -> list[bytes]:
    return [hashlib.sha256(f"{name}{number}".encode()).digest() for number in range(count)]


def add(
    home: Path, encoder: str, folder: str, digests: list[bytes], metadata: bool = False
) -> float:
    collection = Collection(Settings.load(home=home))
    live = collection.live()
    before = Contents.of(live)
    new = {f"{folder}/{n}": Entry(f"{folder}/{n}", d, "", "") for n, d in enumerate(digests)}
    after = replace(before, entries={**before.entries, **new})
    if metadata:
        after = replace(after, register=Register(invented_records(list(after.entries))))
    real = Collection(Settings.load(home=indexed_brandmarks(encoder))).shards(live.encoder)
    start = time.perf_counter()
    with collection.drafting() as draft:
        shards = MixedShards(real, len(digests))
        build_version(draft, after, shards, (live, before), collection.settings)
        collection.publish(draft)
    seconds = time.perf_counter() - start
    # `index` asks only whether the shards have each hash, so empty rows stand in for them.
    empty = {name: pa.nulls(len(digests), SCHEMA.field(name).type) for name in SCHEMA.names[1:]}
    collection.shards(live.encoder).write(pa.table({"digest": digests, **empty}))
    return seconds


def invented_records(ids: list[str]) -> dict[str, Record]:
    """Six columns at random. An owner's first word is one of a thousand."""
    rng, count = np.random.default_rng(1), len(ids)
    columns = {
        "serial": [f"{number:08}" for number in range(count)],
        "status": rng.choice(["live", "dead"], count).tolist(),
        "class": [f"{a}; {b}" for a, b in rng.integers(1, 46, (count, 2)).tolist()],
        "filed": (np.datetime64("1975-01-01") + rng.integers(18_262, size=count))
        .astype(str)
        .tolist(),
        "owner": [
            f"Firm{a} No{b} Ltd" for a, b in rng.integers((1000, 200), size=(count, 2)).tolist()
        ],
        "vienna": [
            "{:02}.{:02}.{:02}".format(*code)
            for code in rng.integers(1, (30, 12, 25), (count, 3)).tolist()
        ],
    }
    rows = zip(ids, *columns.values(), strict=True)
    return {id: Record.of("", dict(zip(columns, cells, strict=True))) for id, *cells in rows}


def query_ids(count: int) -> list[str]:
    """Real marks, and then as many mixed ones."""
    labelled = query_sets()[0].labels
    real = [label.id for label in labelled[:: len(labelled) // (count // 2)]][: count // 2]
    return real + [f"mixed/{n * 6007}" for n in range(count // 2)]


def exact_scores(version: Version, ids: list[str]) -> np.ndarray:
    images, gallery = [version.locate(id)[1] for id in ids], version.gallery
    return score(gallery.take(np.array(images)), images, gallery, version.encoder.record.scoring)


def recalls(
    version: Version, exact: np.ndarray, results: list, copies: np.ndarray, k: int = K
) -> np.ndarray:
    """For each query, the share of the exact first k items that were served, ties counting.

    `copies` says how many items of each image may be hits.
    """
    shares, allowed = [], np.flatnonzero(copies)
    for scores, result in zip(exact, results, strict=True):
        best = allowed[np.argsort(-scores[allowed])[:k]]
        last = np.repeat(scores[best], copies[best])[k - 1]
        shares.append(
            sum(scores[version.locate(hit.id)[1]] >= last - 1e-6 for hit in result.hits) / k
        )
    return np.array(shares)
