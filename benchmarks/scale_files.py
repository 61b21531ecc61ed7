"""Indexing a register's worth of distinct files with the 32 px ECA encoder, then 417 queries.

The encoder is trained for five epochs only: this measures size, and not quality.
With --global-local it indexes 20,000 of the files with that encoder instead.
"""

import multiprocessing
import os
import shutil
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import (
    BUILD,
    PeakMemory,
    brandmarks,
    query_sets,
    report,
    run_lookalike,
    server,
)
from lookalike import Client
from lookalike.evaluation.results import Label, QuerySet
from lookalike.images.resize import fit

ITEMS, TENTH, QUERIES = 923_343, 92_000, 417
DRAWINGS, SIDE = 4_000, 96
ROOT = BUILD / "register"


def labels() -> QuerySet:
    """The first 417 images of `redrawn`, by group."""
    chosen = sorted(query_sets()[0].labels, key=lambda label: label.group)[:QUERIES]
    return QuerySet("redrawn-417", tuple(Label(Path(x.id).name, x.group) for x in chosen))


def path_of(number: int) -> Path:
    """The first tenth, with the queries, is a source of its own."""
    return ROOT / ("first" if number < TENTH else "rest") / f"{number // 1000}/{number}.jpg"


def draw_variants(job: tuple[int, Path]) -> None:
    """Every file made from one drawing: each turned, scaled and recoloured at random."""
    first, source = job
    rng, drawing = np.random.default_rng(first), fit(cv2.imread(str(source)), SIDE)
    height, width = drawing.shape[:2]
    for number in range(QUERIES + first, ITEMS, DRAWINGS):
        turn = cv2.getRotationMatrix2D(
            (width / 2, height / 2), *rng.uniform((-180, 0.7), (180, 1.1))
        )
        ink = cv2.transform(255 - drawing, rng.uniform(0.1, 0.6, (3, 3)))
        cv2.imwrite(str(path_of(number)), 255 - cv2.warpAffine(ink, turn, (width, height)), [1, 85])


def generate() -> None:
    if (ROOT / "complete").exists():
        return
    for number in range(0, ITEMS, 1000):
        path_of(number).parent.mkdir(parents=True, exist_ok=True)
    for label in labels().labels:
        shutil.copy(brandmarks() / "images/queries" / label.id, ROOT / "first")
    pool = (brandmarks(DRAWINGS) / "images/pool").iterdir()
    extra = sorted(pool, key=lambda path: int(path.stem))[-DRAWINGS:]
    with multiprocessing.get_context("spawn").Pool() as workers:
        workers.map(draw_variants, enumerate(extra), 50)
    os.sync()
    (ROOT / "complete").touch()


def measure(home: Path, encoder: object, sources: list[Path]) -> tuple:
    shutil.rmtree(home, ignore_errors=True)
    with PeakMemory() as memory:
        [run], seconds = run_lookalike(home, "index", *sources, "--encoder", encoder)
    [info], _ = run_lookalike(home, "collections", "show")
    with server(home) as (address, _), Client(address) as client:
        start = time.perf_counter()
        result = client.evaluate(labels(), "metu")
        evaluation = f"{time.perf_counter() - start:.1f} s"
    counts = f"{run['total']:,}", f"{info['images']:,}"
    return (
        *counts,
        f"{seconds:.0f} s",
        f"{memory.gigabytes:.1f} GB",
        result.nar,
        result.map,
        evaluation,
    )


def main() -> None:
    generate()
    home = BUILD / "register-home"
    if "--global-local" in sys.argv:
        shutil.copytree(
            ROOT / "first",
            few := BUILD / "register-20000",
            dirs_exist_ok=True,
            ignore=lambda _, names: [n for n in names if n.isdigit() and int(n) >= 20],
        )
        rows = [measure(home, "global-local", [few])]
    else:
        encoder = BUILD / "register-encoder"
        if not (encoder / "encoder.json").exists():
            pool = brandmarks() / "images/pool"
            run_lookalike(home, "train", pool, "--preset=paper", "--epochs=5", "--out", encoder)
        run_lookalike(home, "index", path_of(QUERIES), "--encoder", encoder, "-c", "warm")
        rows = [measure(home, encoder, [ROOT / "first"])]
        print(*rows[0], file=sys.stderr)
        rows.append(measure(home, encoder, [ROOT / "first", ROOT / "rest"]))
    report(("files", "distinct", "indexing", "peak memory", "NAR", "mAP", "evaluation"), *rows)


if __name__ == "__main__":
    main()
