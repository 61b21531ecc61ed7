"""Small changes among the 923,343 items that `scale_vectors marks` has built, and among 10,000.

python -m benchmarks.scale_changes [MARKS_IN_A_CHANGE]

The changes are made to a copy of the large collection, which is then searched in turns with it.
"""

import hashlib
import os
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import mixed
from benchmarks.common import BUILD, brandmarks, indexed_brandmarks, report, server, stored_bytes
from benchmarks.scale_vectors import TIMED
from lookalike import Client, ItemId, Mark
from lookalike.collection import Collection
from lookalike.files import copy_sparsely
from lookalike.index.encoding import encode_here

CHANGES, PUTS, MARKS_IN_A_PUT = 1000, 5, 100


def marks_of(name: str, images: list[bytes]) -> list[Mark]:
    ids = [f"{name}/{number}" for number in range(len(images))]
    columns = mixed.invented_records(ids)
    records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [Mark(id, id, *rest) for id, *rest in zip(ids, images, records, strict=True)]


def putting(collections: list[Collection]) -> Iterator[tuple]:
    """Medians. Every other put has its images encoded beforehand, which times the rest alone."""
    files = sorted((brandmarks() / "images/pool").iterdir())[:MARKS_IN_A_PUT]
    seconds = {(each, encoded): [] for each in collections for encoded in (False, True)}
    grown = {each: [] for each in collections}
    for turn in range(PUTS + 1):
        for collection, encoded in seconds:
            images = [file.read_bytes() + os.urandom(8) for file in files]
            snapshot, folder = collection.snapshot(), collection.folder
            before = stored_bytes(folder.path)
            if encoded:
                by_digest = {hashlib.sha256(image).digest(): image for image in images}
                stores = folder.stores(snapshot.encoder)
                encode_here(by_digest, snapshot.space, stores, folder.settings)
            start = time.perf_counter()
            collection.put(marks_of(f"put-{turn}-{encoded}", images))
            if turn:  # The first loads the network.
                seconds[collection, encoded].append(time.perf_counter() - start)
                grown[collection].append(stored_bytes(folder.path) - before)
    for name, encoded in (("putting 100 marks", False), ("of that, beyond encoding", True)):
        small, large = (statistics.median(seconds[each, encoded]) for each in collections)
        yield name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.2f}x"
    yield "it adds on disk, at most", *(f"{max(each) / 1e6:.1f} MB" for each in grown.values()), ""


def changing(collection: Collection, size: int) -> float:
    """Nine changes in ten put new marks, and the tenth removes as many of the old."""
    mixer, slowest = mixed.Mixer(indexed_brandmarks("marks"), seed=1), 0.0
    asked = set(mixed.query_ids(TIMED))
    old = (id for number in range(0, 900_000, 7) if (id := f"mixed/{number}") not in asked)
    for change in range(CHANGES):
        images = [f"{change} {number}".encode() for number in range(size)]
        if change % 10 < 9:
            mixer.store(collection, [hashlib.sha256(image).digest() for image in images])
        start = time.perf_counter()
        if change % 10 < 9:
            collection.put(marks_of(f"change-{change}", images))
        else:
            collection.remove([next(old) for _ in range(size)])
        slowest = max(slowest, time.perf_counter() - start)
    return slowest


def searching(homes: list[Path]) -> Iterator[tuple]:
    ids = mixed.query_ids(TIMED)
    with (
        server(homes[0]) as first,
        server(homes[1]) as second,
        Client(first.address) as before,
        Client(second.address) as after,
    ):
        for k in (10, mixed.K):
            seconds, results = np.zeros(2), ([], [])
            for id in ids:
                for side, client in enumerate((before, after)):
                    start = time.perf_counter()
                    results[side].append(client.search(ItemId(id), k))
                    seconds[side] += time.perf_counter() - start
            times = (f"{1000 * each / len(ids):.1f} ms" for each in seconds)
            yield f"a search by id through gRPC, k = {k}", *times, f"{seconds[1] / seconds[0]:.2f}x"
    snapshots = [mixed.opened(home).snapshot() for home in homes]
    recalls = (
        mixed.recalls(each, mixed.exact_scores(each, ids), found, each.copies).mean()
        for each, found in zip(snapshots, results, strict=True)
    )
    yield "recall@100", *(f"{recall:.4f}" for recall in recalls), ""
    yield "items", *(f"{each.version.counts.items:,}" for each in snapshots), ""
    yield "views outside the graph", *(f"{len(each.recent[0]):,}" for each in snapshots), ""


def main(size: int) -> None:
    original, changed = mixed.home_of_register("marks"), BUILD / "changed"
    shutil.rmtree(changed, ignore_errors=True)
    shutil.copytree(original, changed, copy_function=copy_sparsely)
    mixed.build("marks", True, 10_000)
    small, large = map(mixed.opened, (mixed.home_of_register("marks", 10_000), changed))
    os.sync()
    report(("", "among 10,000", "among 923,343", ""), *putting([small, large]))

    start = time.perf_counter()
    slowest = changing(large, size)
    middle = time.perf_counter()
    with large.folder.building():  # Until the compaction that is under way has ended.
        end = time.perf_counter()
    report(
        ("", "before", f"after {CHANGES:,} changes of {size}", ""), *searching([original, changed])
    )
    print(
        f"\nThe changes took {middle - start:.0f} s, and the slowest {slowest:.1f} s. The last "
        f"compaction ended {end - middle:.0f} s after them."
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
