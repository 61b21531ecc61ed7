"""What the benchmarks share: the data, the programs under test, and the report."""

import io
import json
import os
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openvino as ov
import psutil
from PIL import Image

from lookalike import read_labels
from lookalike.arrays import Floats
from lookalike.evaluation.metrics import average_precision, worst_ranks
from lookalike.evaluation.results import QuerySet

BUILD = Path(__file__).parents[1] / "build"
# The peer's vectors of Brandmarks, in the order of the paths. `search` writes them.
PEER_VECTORS = BUILD / "peer.npy"
# The unlabelled drawings that bring Brandmarks to 50,000 images.
EXTRA = 45_000
LOOKALIKE = (sys.executable, "-m", "lookalike_services")


def brandmarks(extra: int = 0) -> Path:
    """Render Brandmarks, with `extra` unlabelled drawings, unless that has been done."""
    folder = BUILD / (f"brandmarks-{extra}" if extra else "brandmarks")
    if not (folder / "motifs.csv").exists():
        render = Path(__file__).parent / "brandmarks" / "render.py"
        subprocess.run([sys.executable, render, folder, f"--extra={extra}"], check=True)
    return folder


def query_sets() -> list[QuerySet]:
    return [read_labels(brandmarks() / f"{name}.csv") for name in ("redrawn", "motifs")]


def unseen(file: Path) -> bytes:
    """Save an image again. Its own bytes would be recognised, and not be encoded at all."""
    saved = io.BytesIO()
    Image.open(file).save(saved, "JPEG", quality=85)
    return saved.getvalue()


def run_lookalike(home: Path, *arguments: object, **variables: str) -> tuple[list[dict], float]:
    """Run a command as a user would. Returns its JSON lines, and the seconds that it took."""
    start = time.perf_counter()
    command = [*LOOKALIKE, *map(str, arguments), "--json"]
    env = os.environ | {"LOOKALIKE_HOME": str(home)} | variables
    output = subprocess.check_output(command, env=env)
    return [json.loads(line) for line in output.splitlines()], time.perf_counter() - start


def home_of(encoder: str) -> Path:
    """Where Brandmarks is indexed under an encoder. Several benchmarks start from it."""
    return BUILD / f"{encoder}-home"


def indexed_brandmarks(encoder: str) -> Path:
    run_lookalike(home_of(encoder), "index", brandmarks() / "images", f"--encoder={encoder}")
    return home_of(encoder)


class PeakMemory(threading.Thread):
    """The most that this process's descendants held together, sampled every two seconds.

    It is their proportional set size, so a page that they share counts once.
    """

    gigabytes = 0.0

    def __enter__(self) -> PeakMemory:
        self.ended = threading.Event()
        self.start()
        return self

    def run(self) -> None:
        while not self.ended.wait(2):
            with suppress(psutil.Error):
                family = psutil.Process().children(recursive=True)
                self.gigabytes = max(
                    self.gigabytes, sum(p.memory_full_info().pss for p in family) / 1e9
                )

    def __exit__(self, *_: object) -> None:
        self.ended.set()


class Serving(NamedTuple):
    address: str
    page: str
    pid: int


@contextmanager
def server(home: Path) -> Iterator[Serving]:
    env = os.environ | {"LOOKALIKE_HOME": str(home)}
    command = [*LOOKALIKE, "serve", "--port=0"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            event = json.loads(next(line for line in process.stderr if '"serving"' in line))
            yield Serving(event["address"], event["page"].rstrip("/"), process.pid)
        finally:
            process.terminate()


def stored_bytes(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))


def mean_ap(scores: Floats, queries: Sequence[int], groups: Sequence[str]) -> float:
    """mAP of a (queries, images) matrix, with each query left out of its own ranking."""
    precisions = []
    for row, query, group in zip(scores, queries, groups, strict=True):
        copies = np.ones(len(row), int)
        copies[query] = 0
        relevant = [q for q, g in zip(queries, groups, strict=True) if g == group and q != query]
        precisions.append(average_precision(worst_ranks(row, copies, np.array(relevant))))
    return float(np.mean(precisions))


def report(header: Sequence[str], *rows: Sequence[object]) -> None:
    """Print a Markdown table, under a line about the machine."""
    processor = ov.Core().get_property("CPU", "FULL_DEVICE_NAME")
    print(f"\n{processor}, {os.cpu_count()} cores, {platform.system()}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
