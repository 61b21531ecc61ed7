"""Whether a hit's false matches in 10,000 are true, for two encoders on Brandmarks."""

import numpy as np

from benchmarks.common import indexed_brandmarks, query_sets, report
from lookalike import open_collection
from lookalike.limits import DEFAULT_FALSE_MATCHES
from lookalike.search.calibration import backgrounds
from lookalike.search.scoring import direct_scores

ENCODERS = "marks", "global-local"
BOUNDS = 1, DEFAULT_FALSE_MATCHES, 30, 100, 1000


def shares(encoder: str) -> list[tuple[str, str, str]]:
    """For each bound: its usual score, and the non-matches and matches that it lets through."""
    labels, rows = query_sets()[0].labels, []
    groups = np.array([label.group for label in labels])
    with open_collection(home=indexed_brandmarks(encoder)) as searcher:
        snapshot = searcher.snapshot()
        images = np.array([snapshot.locate(label.id)[1][0] for label in labels])
        queries = snapshot.gallery.take(images)
        scores, against = (
            direct_scores(queries, snapshot.gallery),
            backgrounds(queries, snapshot.sample),
        )
    related = np.zeros(scores.shape, bool)
    related[:, images] = groups[:, None] == groups
    matching = related.copy()
    matching[np.arange(len(images)), images] = False
    for bound in BOUNDS:
        floors = np.array([background.least_score(bound) for background in against])
        passed = scores >= floors[:, None]
        false, true = 1e4 * passed[~related].mean(), passed[matching].mean()
        rows.append((f"{np.median(floors):.2f}", f"{false:.1f}", f"{true:.0%}"))
    return rows


if __name__ == "__main__":
    columns = zip(BOUNDS, *map(shares, ENCODERS), strict=True)
    report(
        ("false matches", "direct score", "non-matches in 10,000", "`redrawn` matches"),
        *((bound, *map(" / ".join, zip(*both, strict=True))) for bound, *both in columns),
    )
