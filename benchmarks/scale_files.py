"""Indexing a register's worth of distinct files with the 32 px ECA encoder, then 417 queries.

The encoder is trained for five epochs only: this measures size, and not quality.
With --global-local it indexes 20,000 of the files with that encoder instead.
"""

import functools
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

ITEMS, TENTH, FEW, QUERIES = 923_343, 92_000, 20_000, 417
DRAWINGS, SIDE = 4_000, 96


def labels() -> QuerySet:
    """The first 417 images of `redrawn`, by group."""
    chosen = sorted(query_sets()[0].labels, key=lambda label: label.group)[:QUERIES]
    return QuerySet("redrawn-417", tuple(Label(Path(x.id).name, x.group) for x in chosen))


def path_of(root: Path, number: int) -> Path:
    """The first tenth, with the queries, is a source of its own."""
    return root / ("first" if number < TENTH else "rest") / f"{number // 1000}/{number}.jpg"


def draw_variants(root: Path, count: int, job: tuple[int, Path]) -> None:
    """Every file made from one drawing: each turned, scaled and recoloured at random."""
    first, source = job
    rng, drawing = np.random.default_rng(first), fit(cv2.imread(str(source)), SIDE)
    height, width = drawing.shape[:2]
    for number in range(QUERIES + first, count, DRAWINGS):
        turn = cv2.getRotationMatrix2D(
            (width / 2, height / 2), *rng.uniform((-180, 0.7), (180, 1.1))
        )
        ink = cv2.transform(255 - drawing, rng.uniform(0.1, 0.6, (3, 3)))
        variant = 255 - cv2.warpAffine(ink, turn, (width, height))
        cv2.imwrite(str(path_of(root, number)), variant, [cv2.IMWRITE_JPEG_QUALITY, 85])


def generated(count: int) -> Path:
    root = BUILD / f"register-{count}"
    if (root / "complete").exists():
        return root
    for number in range(0, count, 1000):
        path_of(root, number).parent.mkdir(parents=True, exist_ok=True)
    for label in labels().labels:
        shutil.copy(brandmarks() / "images/queries" / label.id, root / "first")
    pool = (brandmarks(DRAWINGS) / "images/pool").iterdir()
    extra = sorted(pool, key=lambda path: int(path.stem))[-DRAWINGS:]
    with multiprocessing.get_context("spawn").Pool() as workers:
        workers.map(functools.partial(draw_variants, root, count), enumerate(extra), 50)
    os.sync()
    (root / "complete").touch()
    return root


def measure(home: Path, encoder: object, sources: list[Path]) -> tuple:
    shutil.rmtree(home, ignore_errors=True)
    with PeakMemory() as memory:
        [run], seconds = run_lookalike(home, "index", *sources, "--encoder", encoder)
    [info], _ = run_lookalike(home, "collections", "show")
    with server(home) as (address, *_), Client(address) as client:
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
    home = BUILD / "register-home"
    if "--global-local" in sys.argv:
        rows = [measure(home, "global-local", [generated(FEW) / "first"])]
    else:
        root, encoder = generated(ITEMS), BUILD / "register-encoder"
        if not (encoder / "encoder.json").exists():
            pool = brandmarks() / "images/pool"
            run_lookalike(home, "train", pool, "--preset=paper", "--epochs=5", "--out", encoder)
        run_lookalike(home, "index", path_of(root, QUERIES), "--encoder", encoder, "-c", "warm")
        rows = [measure(home, encoder, [root / "first"])]
        print(*rows[0], file=sys.stderr)
        rows.append(measure(home, encoder, [root / "first", root / "rest"]))
    report(("files", "distinct", "indexing", "peak memory", "NAR", "mAP", "evaluation"), *rows)


if __name__ == "__main__":
    main()
