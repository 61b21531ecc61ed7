"""Quality, indexing speed and query time on Brandmarks, beside the peer in the same run."""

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
from benchmarks.peer import Peer, fastest_setup
from lookalike import Client

QUERIES = 200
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


def main(scratch: Path) -> None:
    data = brandmarks()
    images, home = data / "images", home_of("marks")
    shutil.rmtree(home, ignore_errors=True)
    files = sorted(images.rglob("*.jpg"))
    precision, batch = fastest_setup(files)
    run_lookalike(scratch / "warm", "index", files[0])  # Both models are now cached.

    _, seconds = run_lookalike(home, "index", images)
    ours, _ = run_lookalike(home, "evaluate", data / "redrawn.csv", data / "motifs.csv")
    start = time.perf_counter()
    peer_command = [
        sys.executable,
        "-m",
        "benchmarks.peer",
        images,
        PEER_VECTORS,
        precision,
        str(batch),
    ]
    subprocess.run(peer_command, check=True)
    peer_seconds = time.perf_counter() - start

    vectors = np.load(PEER_VECTORS)
    place = {file.relative_to(images).as_posix(): n for n, file in enumerate(files)}
    rows = []
    for labelled, figures in zip(query_sets(), ours, strict=True):
        queries = [place[label.id] for label in labelled.labels]
        peer_map = mean_ap(
            vectors[queries] @ vectors.T, queries, [x.group for x in labelled.labels]
        )
        errors = f"{(1 - figures['map']) / (1 - peer_map):.2f}x the errors"
        rows.append((f"`{labelled.name}` mAP", figures["map"], peer_map, errors))
        rows.append((f"`{labelled.name}` NAR", figures["nar"], "", ""))
    rates = (f"{len(files) / taken:.1f}" for taken in (seconds, peer_seconds))
    rows.append(("images indexed a second", *rates, f"{peer_seconds / seconds:.2f}x"))
    own, peers = query_milliseconds(home, Peer(precision), torch.from_numpy(vectors), files)
    rows.append(
        ("one image query, mean", f"{own:.1f} ms", f"{peers:.1f} ms", f"{own / peers:.2f}x")
    )
    report(("", "Lookalike", f"SigLIP-B/16, {precision}, batch {batch}", "ratio"), *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
