"""How far mAP moves when the queries run in PyTorch, on a collection indexed with OpenVINO."""

import numpy as np

from benchmarks.common import (
    brandmarks,
    indexed_brandmarks,
    mean_ap,
    query_sets,
    report,
)
from lookalike import open_collection
from lookalike.index.gallery import Gallery
from lookalike.search.scoring import score


def main() -> None:
    images, home = brandmarks() / "images", indexed_brandmarks("marks")
    rows = []
    with open_collection(home=home, runtime="torch", precision="half") as searcher:
        snapshot = searcher.snapshot()
        for labelled in query_sets():
            own = [snapshot.locate(label.id)[1][0] for label in labelled.labels]
            # A byte after the end changes no pixel, and keeps the file from being recognised.
            files = ((images / label.id).read_bytes() + b"\0" for label in labelled.labels)
            crossed = Gallery.of([searcher.embed(file).vectors for file in files])
            groups = [label.group for label in labelled.labels]
            same, other = (
                mean_ap(
                    score(each, own, snapshot.gallery, snapshot.encoder.record.scoring), own, groups
                )
                for each in (snapshot.gallery.take(np.array(own)), crossed)
            )
            rows.append((f"`{labelled.name}` mAP", same, other, f"{other - same:+.4f}"))
    report(("", "queries in OpenVINO", "queries in PyTorch, half precision", "change"), *rows)


if __name__ == "__main__":
    main()
