"""Filters, words and a watch on the 923,343 items that `scale_vectors marks` has built.

python -m benchmarks.scale_examiner [searches|watching]
"""

import shutil
import sys
import tempfile
import uuid
from pathlib import Path

import numpy as np

from benchmarks import mixed
from benchmarks.common import brandmarks, indexed_brandmarks, report, run_lookalike, server
from benchmarks.scale_vectors import rate
from lookalike import Client, ItemId, Text

HOME = mixed.home_of_register("marks")
# Each filter beside a plain statement of it, which shares no code with the product.
FILTERS = {
    ("owner~firm7",): lambda r: r["owner"].startswith("Firm7 "),
    ("vienna=03", "status=live"): lambda r: r["vienna"][:2] == "03" and r["status"] == "live",
    ("class=9",): lambda r: "9" in r["class"].split("; "),
    ("filed>=2020",): lambda r: r["filed"] >= "2020",
    ("status=live",): lambda r: r["status"] == "live",
}


def searches() -> None:
    snapshot, ids, rows = mixed.opened(HOME).snapshot(), mixed.query_ids(100), []
    exact = mixed.exact_scores(snapshot, ids)
    image_of = dict(
        zip(snapshot.links.revisions.tolist(), snapshot.positions.tolist(), strict=True)
    )
    records = {revision: mark.record for revision, mark in snapshot.marks.revisions()}
    with server(HOME) as (address, *_), Client(address) as client:
        for where, passes in FILTERS.items():
            kept = [image_of[revision] for revision, cells in records.items() if passes(cells)]
            speed, results = rate(
                lambda id, w=where: client.search(ItemId(id), mixed.K, where=w), ids
            )
            assert all(passes(hit.metadata) for result in results for hit in result.hits)
            copies = np.bincount(kept, minlength=len(snapshot.gallery))
            recall = mixed.recalls(snapshot, exact, results, copies).mean()
            share = f"{len(kept) / len(image_of):.1%}"
            rows.append((f"`{' '.join(where)}`", share, f"{recall:.4f}", f"{1000 / speed:.0f} ms"))
        client.search(Text("a mark"))
        speed, _ = rate(
            lambda word: client.search(Text(word), mixed.K), ["a lion", "an anchor"] * 5
        )
    report(("filter", "keeps", "recall@100", "a search"), *rows)
    print(f"\nA search by words takes {1000 / speed:.0f} ms.")


def watching(portfolio: Path) -> None:
    for file in sorted((brandmarks() / "images/pool").iterdir())[:1000]:
        shutil.copy(file, portfolio)
    command = "watch", portfolio
    backlog, whole = run_lookalike(HOME, *command, "--name", uuid.uuid4().hex)
    _, first = run_lookalike(HOME, *command, "--from-now")
    mixed.add(
        HOME, indexed_brandmarks("marks"), name := uuid.uuid4().hex, mixed.hashes(name, 10_000)
    )
    alerts, second = run_lookalike(HOME, *command)
    run_lookalike(HOME, "collections", "rollback")
    report(
        ("`lookalike watch`, 1,000 marks", "alerts", "time"),
        ("against everything", len(backlog), f"{whole:.1f} s"),
        ("against everything, with `--from-now`", 0, f"{first:.1f} s"),
        ("against 10,000 new items", len(alerts), f"{second:.1f} s"),
    )


if __name__ == "__main__":
    if "watching" not in sys.argv:
        searches()
    if "searches" not in sys.argv:
        with tempfile.TemporaryDirectory() as folder:
            watching(Path(folder))
