"""Indexing 50,662 images with the encoder that `trained distilled` leaves, beside the peer."""

import tempfile
import time
from pathlib import Path

from benchmarks.common import BUILD, EXTRA, brandmarks, report, run_lookalike
from benchmarks.peer import Peer, fastest_setup

PEER_IMAGES = 640


def peer_rate(files: list[Path]) -> float:
    """On a sample and without start-up, which favours it. All would take over an hour."""
    precision, batch = fastest_setup(files)
    peer, sample = Peer(precision), files[:: len(files) // PEER_IMAGES][:PEER_IMAGES]
    peer.embed(sample[:batch])
    start = time.perf_counter()
    for first in range(0, PEER_IMAGES, batch):
        peer.embed(sample[first : first + batch])
    return PEER_IMAGES / (time.perf_counter() - start)


def main(scratch: Path) -> None:
    data, encoder = brandmarks(EXTRA), f"--encoder={BUILD / 'trained/distilled'}"
    files, home = sorted((data / "images").rglob("*.jpg")), scratch / "home"
    run_lookalike(scratch / "warm", "index", files[0], encoder)  # The model is now converted.
    _, seconds = run_lookalike(home, "index", data / "images", encoder)
    sets, _ = run_lookalike(home, "evaluate", data / "redrawn.csv", data / "motifs.csv")
    ours, theirs = len(files) / seconds, peer_rate(files)
    report(
        ("images", "a second", "the peer", "ratio", "`redrawn` mAP", "`motifs` mAP"),
        (
            f"{len(files):,}",
            f"{ours:.0f}",
            f"{theirs:.1f}",
            f"{ours / theirs:.1f}x",
            *(each["map"] for each in sets),
        ),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
