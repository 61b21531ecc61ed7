"""Quality, indexing speed and query time on Brandmarks, beside the peer in the same run."""

import argparse
import io
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import (
    PEER_VECTORS,
    brandmarks,
    home_of,
    mean_ap,
    query_sets,
    report,
    run_lookalike,
    server,
    unseen,
)
from benchmarks.instructions import LIMITS, limit_to
from benchmarks.peer import Peer, fastest_setup, whitener
from lookalike import Client

QUERIES = 100
ROUNDS = 10


def query_milliseconds(home: Path, peer: Peer, gallery: torch.Tensor, files: list[Path]) -> list:
    """The mean time of one query, Lookalike's and the peer's, taken in turns."""
    images = [unseen(file) for file in random.Random(0).sample(files, QUERIES)]
    with server(home) as (address, *_), Client(address) as client:
        searches = client.search, lambda i: (gallery @ peer.embed([io.BytesIO(i)])[0]).topk(10)
        times = [[], []]
        for turn in range(ROUNDS):
            for search, taken in zip(searches, times, strict=True):
                search(unseen(files[turn]))
                for image in images[turn::ROUNDS]:
                    start = time.perf_counter()
                    search(image)
                    taken.append(time.perf_counter() - start)
    return [1000 * statistics.fmean(taken) for taken in times]


def indexed(home: Path, **variables: str) -> tuple[list[dict], float]:
    """The figures of both query sets, and the seconds that indexing took."""
    data = brandmarks()
    _, seconds = run_lookalike(home, "index", data / "images", **variables)
    return run_lookalike(home, "evaluate", data / "redrawn.csv", data / "motifs.csv")[0], seconds


def whole_peer(files: list[Path], precision: str, batch: int) -> tuple[float, list[list[float]]]:
    """Its images a second as a program, and for each query set its mAP plain and whitened."""
    images, start = brandmarks() / "images", time.perf_counter()
    command = [sys.executable, "-m", "benchmarks.peer", images, PEER_VECTORS, precision, str(batch)]
    subprocess.run(command, check=True)
    rate = len(files) / (time.perf_counter() - start)
    plain = np.load(PEER_VECTORS)
    both = plain, whitener(plain)(plain)
    place = {file.relative_to(images).as_posix(): n for n, file in enumerate(files)}
    maps = []
    for labelled in query_sets():
        queries, groups = zip(*((place[x.id], x.group) for x in labelled.labels), strict=True)
        maps.append([mean_ap(each[list(queries)] @ each.T, queries, groups) for each in both])
    return rate, maps


def sampled_peer(files: list[Path], peer: Peer, batch: int) -> float:
    """Its images a second once it is warm, which flatters it."""
    peer.embed(files[:batch])
    start = time.perf_counter()
    for first in range(0, len(files), batch):
        peer.embed(files[first : first + batch])
    return len(files) / (time.perf_counter() - start)


def main(scratch: Path, options: argparse.Namespace) -> None:
    home, files = home_of("marks"), sorted((brandmarks() / "images").rglob("*.jpg"))
    shutil.rmtree(home, ignore_errors=True)
    precision, batch = fastest_setup(files)
    run_lookalike(scratch / "warm", "index", files[0])  # Both models are now cached.

    ours, seconds = indexed(home)
    peer, rate = Peer(precision), len(files) / seconds
    if options.peer_sample:
        sample = random.Random(0).sample(files, options.peer_sample)
        peer_rate, peer_maps = sampled_peer(sample, peer, batch), [None, None]
    else:
        peer_rate, peer_maps = whole_peer(files, precision, batch)
    rows = []
    for figures, maps in zip(ours, peer_maps, strict=True):
        name, theirs = figures["query_set"], ("", "")
        if maps:
            errors = (1 - figures["map"]) / (1 - max(maps))
            theirs = "{:.3f}, whitened {:.3f}".format(*maps), f"{errors:.2f}x the errors"
        rows.append((f"`{name}` mAP", figures["map"], *theirs))
        rows.append((f"`{name}` NAR", figures["nar"], "", ""))
    labels = [brandmarks() / f"{name}.csv" for name in ("redrawn", "motifs")]
    unread, _ = run_lookalike(home, "evaluate", *labels, "--by=picture")
    rows += [(f"`{each['query_set']}` mAP by picture", each["map"], "", "") for each in unread]
    rates = f"{rate:.1f}", f"{peer_rate:.1f}", f"{rate / peer_rate:.2f}x"
    rows.append(("images indexed a second", *rates))
    # A scan takes as long whatever the vectors hold.
    own, peers = query_milliseconds(home, peer, torch.randn(len(files), 768), files)
    times = f"{own:.1f} ms", f"{peers:.1f} ms", f"{own / peers:.2f}x"
    rows.append(("one image query, mean", *times))
    if options.fp32:
        exact, _ = indexed(scratch / "fp32", LOOKALIKE_PRECISION="full", ONEDNN_MAX_CPU_ISA="ALL")
        for fast, full in zip(ours, exact, strict=True):
            change = f"{fast['map'] - full['map']:+.3f}"
            rows.append((f"`{full['query_set']}` mAP in fp32", full["map"], "", change))
    header = options.isa or "", "Lookalike", f"SigLIP-B/16, {precision}, batch {batch}", "ratio"
    report(header, *rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isa", choices=LIMITS, help="limit both sides to these instructions")
    parser.add_argument("--peer-sample", type=int, metavar="N", help="only time it, on N images")
    parser.add_argument("--fp32", action="store_true", help="also index in fp32, for its mAP")
    arguments = parser.parse_args()
    if arguments.isa:
        limit_to(arguments.isa)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), arguments)
