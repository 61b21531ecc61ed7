"""A register of 923,343 items with an encoder's own vectors and views, a quarter of them copies.

Brandmarks is indexed as usual, and the other images are mixed from its features. The product builds
the version, so only decoding and encoding are skipped for them.
"""

import hashlib
import itertools
import shutil
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import BUILD, indexed_brandmarks, query_sets
from benchmarks.scale_files import ITEMS
from lookalike.catalog.marks import File
from lookalike.collection import Collection
from lookalike.index.features import Features
from lookalike.index.gallery import gather_runs, to_offsets
from lookalike.ingest.metadata import Metadata
from lookalike.ingest.offices.load import OfficeFiles
from lookalike.ingest.spool import Spool
from lookalike.ingest.update import Options, Update
from lookalike.progress import unwatched
from lookalike.search.scoring import score
from lookalike.settings import Settings
from lookalike.storage.snapshot import Snapshot
from lookalike_workers.indexing.job import carry_out
from lookalike_workers.indexing.run import Run
from lookalike_workers.pool import Pool

K = 100


class Mixer:
    """Stores, for any hash, the features of a real image's views with two others mixed in."""

    def __init__(self, home: Path, seed: int) -> None:
        real = opened(home).snapshot()
        digests = sorted(real.catalog.digests(real.numbers))
        _, counts, self.views, values = real.folder.features(real.encoder).get(digests)
        self.centre = values.mean(axis=0, dtype=np.float32)
        self.values, self.offsets = values - self.centre, to_offsets(counts)
        self.encoder, self.rng = real.encoder, np.random.default_rng(seed)

    def store(self, collection: Collection, digests: Iterable[bytes]) -> None:
        """Their thumbnails are empty, and they have no words."""
        rng, values = self.rng, self.values
        for batch in itertools.batched(digests, 4096, strict=False):
            images = rng.integers(len(self.offsets) - 1, size=len(batch))
            rows, own = gather_runs(self.offsets, images)
            mixed = values[rows]
            for _ in range(2):
                share = rng.uniform(0.3, 1, (len(rows), 1)).astype(np.float32)
                mixed += share * values[rng.integers(len(values), size=len(rows))]
            features = Features(batch, np.diff(own), self.views[rows], self.centre + mixed / 1.4)
            collection.folder.features(self.encoder).add(features)
            for blobs in (collection.folder.thumbnails, collection.folder.readings):
                blobs.add((digest, b"") for digest in batch)


def opened(home: Path) -> Collection:
    return Collection(Settings.load(home=home))


def home_of_register(encoder: str, items: int = ITEMS) -> Path:
    return BUILD / f"{encoder}-{items}"


def build(encoder: str, metadata: bool, items: int = ITEMS) -> float:
    """Returns the seconds that building the version took."""
    home, images = home_of_register(encoder, items), items * 3 // 4
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(indexed_brandmarks(encoder), home)
    real = opened(home).info().items
    digests = hashes("first", images - real)
    copied = np.random.default_rng(0).integers(len(digests), size=items - images)
    copied[: items // 46] %= 20  # Among 923,343, some marks are registered a thousand times.
    return add(home, home, "mixed", digests + [digests[n] for n in copied], metadata)


def hashes(name: str, count: int) -> list[bytes]:
    return [hashlib.sha256(f"{name}{number}".encode()).digest() for number in range(count)]


def add(home: Path, real: Path, folder: str, digests: list[bytes], metadata: bool = False) -> float:
    """As `index` does it, from where the files have been encoded. It mixes those of `real`."""
    collection, files = opened(home), Spool[str, File]()
    Mixer(real, len(digests)).store(collection, dict.fromkeys(digests))
    for number, digest in enumerate(digests):
        files[f"{folder}/{number}"] = File(f"{folder}/{number}", digest)
    live = collection.snapshot()
    table = None
    if metadata:
        ids = [each.id for each in itertools.chain(live.marks.all(), files.values())]
        table = Metadata("", ids, invented_records(ids))
    update = Update(live.marks, [], files, OfficeFiles(), table, Options(), 0, set())
    start = time.perf_counter()
    with collection.folder.building(), Pool(collection.folder.settings) as pool:
        carry_out(Run(collection.folder, live.version, update, live.encoder, pool, unwatched), live)
    return time.perf_counter() - start


def invented_records(ids: Sequence[str]) -> dict[str, list[str]]:
    """Six columns at random. An owner's first word is one of a thousand."""
    rng, count = np.random.default_rng(1), len(ids)
    return {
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


def query_ids(count: int) -> list[str]:
    """Real marks, and then as many mixed ones."""
    labelled = query_sets()[0].labels
    real = [label.id for label in labelled[:: len(labelled) // (count // 2)]][: count // 2]
    return real + [f"mixed/{n * 6007}" for n in range(count // 2)]


def image_of(snapshot: Snapshot, id: str) -> int:
    return snapshot.locate(id)[1][0]


def exact_scores(snapshot: Snapshot, ids: list[str]) -> np.ndarray:
    images, gallery = [image_of(snapshot, id) for id in ids], snapshot.gallery
    scoring, dead = snapshot.encoder.record.scoring, np.flatnonzero(snapshot.copies == 0)
    return score(gallery.take(np.array(images)), images, gallery, scoring, dead)


def recalls(
    snapshot: Snapshot, exact: np.ndarray, results: list, copies: np.ndarray, k: int = K
) -> np.ndarray:
    """For each query, the share of the exact first k items that were served, ties counting.

    `copies` says how many items of each image may be hits.
    """
    shares, allowed = [], np.flatnonzero(copies)
    for scores, result in zip(exact, results, strict=True):
        best = allowed[np.argsort(-scores[allowed])[:k]]
        last = np.repeat(scores[best], copies[best])[k - 1]
        shares.append(
            sum(scores[image_of(snapshot, hit.id)] >= last - 1e-6 for hit in result.hits) / k
        )
    return np.array(shares)
