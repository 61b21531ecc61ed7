"""64 clients on loopback for two minutes, across a reindex and a rollback."""

import itertools
import random
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.common import brandmarks, indexed_brandmarks, report, run_lookalike, server
from lookalike import Client, ItemId, LookalikeError

CLIENTS, SECONDS = 64, 120
IMAGE_SHARE = 0.1


def ask(address: str, seed: int, files: list[Path], until: float) -> list[tuple[str, str, float]]:
    """Ask again as soon as an answer comes. Returns each call's kind, outcome and seconds."""
    rng, calls = random.Random(seed), []
    with Client(address) as client:
        while time.monotonic() < until:
            file, by_image = rng.choice(files), rng.random() < IMAGE_SHARE
            query = file.read_bytes() + b"\0" if by_image else ItemId(f"pool/{file.name}")
            start = time.perf_counter()
            try:
                outcome = client.search(query).version
            except LookalikeError as error:
                outcome = f"failed: {error}"
            calls.append(("image" if by_image else "id", outcome, time.perf_counter() - start))
    return calls


def main(scratch: Path) -> None:
    home = shutil.copytree(indexed_brandmarks("marks"), scratch / "home")
    files = sorted((brandmarks() / "images/pool").iterdir())
    (scratch / "new").mkdir()
    for file in files[:20]:
        (scratch / "new" / file.name).write_bytes(file.read_bytes() + b"new")
    with server(home) as (address, *_), ThreadPoolExecutor(CLIENTS) as pool:
        until = time.monotonic() + SECONDS
        clients = [pool.submit(ask, address, seed, files, until) for seed in range(CLIENTS)]
        time.sleep(5)
        run_lookalike(home, "index", scratch / "new")
        time.sleep(10)
        run_lookalike(home, "collections", "rollback")
        spare = until - time.monotonic()
        calls = list(itertools.chain.from_iterable(client.result() for client in clients))
    rows = []
    for kind in ("id", "image"):
        times = [1000 * seconds for each, _, seconds in calls if each == kind]
        failed = sum(each == kind and "failed" in outcome for each, outcome, _ in calls)
        rows.append(
            (kind, len(times), failed, *(f"{t:.0f} ms" for t in np.percentile(times, (50, 99))))
        )
    report(("query", "calls", "failed", "p50", "p99"), *rows)
    print(f"\nOutcomes: {dict(Counter(call[1] for call in calls))}.")
    print(f"The load went on for {spare:.0f} s after the rollback.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
