"""What a direct score means: how many matches and non-matches on Brandmarks reach it.

A collection of over 20,000 images is fitted without pairs, so both fits are measured.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import indexed_brandmarks, query_sets, report, run_lookalike
from lookalike import open_collection

THRESHOLDS = 0.8, 0.7, 0.6, 0.5, 0.4, 0.3


def shares(home: Path) -> list[tuple[str, ...]]:
    matches, others = [], []
    with open_collection(home=home) as searcher:
        version = searcher.version
        for labelled in query_sets():
            images = np.array([version.locate(label.id)[1] for label in labelled.labels])
            groups = np.array([label.group for label in labelled.labels])
            scores = version.gallery.take(images).best_pairs(version.gallery)
            related = np.zeros(scores.shape, bool)
            related[:, images] = groups[:, None] == groups
            others.append(scores[~related])
            related[np.arange(len(images)), images] = False
            matches.append(scores[related])
    unrelated = np.concatenate(others)
    return [
        (*(f"{(m >= t).mean():.0%}" for m in matches), f"{(unrelated >= t).mean() * 1e4:.1f}")
        for t in THRESHOLDS
    ]


def main(scratch: Path) -> None:
    home = shutil.copytree(indexed_brandmarks("marks"), scratch / "home")
    with_pairs = shares(home)
    run_lookalike(home, "index", "--set=partners=0")
    rows = zip(THRESHOLDS, with_pairs, shares(home), strict=True)
    report(
        ("direct score", "`redrawn` matches", "`motifs` matches", "non-matches in 10,000"),
        *((f"{t} or more", *map(" / ".join, zip(*both, strict=True))) for t, *both in rows),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
