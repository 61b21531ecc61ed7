"""What a direct score means: how many matches and non-matches on Brandmarks reach it."""

import numpy as np

from benchmarks.common import indexed_brandmarks, query_sets, report
from lookalike import open_collection

THRESHOLDS = 0.8, 0.7, 0.6, 0.5, 0.4, 0.3


def main() -> None:
    matches, others = [], []
    with open_collection(home=indexed_brandmarks("marks")) as searcher:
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
    report(
        ("direct score", "`redrawn` matches", "`motifs` matches", "non-matches in 10,000"),
        *(
            (
                f"{t} or more",
                *(f"{(m >= t).mean():.0%}" for m in matches),
                f"{(unrelated >= t).mean() * 1e4:.1f}",
            )
            for t in THRESHOLDS
        ),
    )


if __name__ == "__main__":
    main()
