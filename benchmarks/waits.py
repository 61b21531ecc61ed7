"""Every command and call, the first time and again, on 100, 10,000 and 923,343 items.

The largest collection is the one that `scale_vectors marks` has built.
"""

import csv
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import mixed
from benchmarks.common import (
    LOOKALIKE,
    brandmarks,
    query_sets,
    report,
    run_lookalike,
    server,
    unseen,
)
from lookalike import Client, Finding, ItemId, Text, open_collection, read_labels

MARKS = sorted(query_sets()[0].labels, key=lambda label: label.group)[:100]


def hundred(scratch: Path) -> Path:
    (scratch / "images/queries").mkdir(parents=True)
    for label in MARKS:
        shutil.copy2(brandmarks() / "images" / label.id, scratch / "images" / label.id)
    with (scratch / "labels.csv").open("w", newline="") as file:
        rows = ((x.id, x.group, ("live", "dead")[n % 2]) for n, x in enumerate(MARKS))
        csv.writer(file).writerows([("path", "group", "status"), *rows])
    home = scratch / "home"
    run_lookalike(home, "index", scratch / "images", "--metadata", scratch / "labels.csv")
    return home


def commands(home: Path, source: Path, scratch: Path) -> Iterator[tuple[str, Callable]]:
    query = scratch / "query.jpg"
    yield "`--help`", lambda: subprocess.check_output([*LOOKALIKE, "--help"])
    for name, arguments in {
        "collections show": ("collections", "show"),
        "index`, unchanged": ("index", source),
        "search --id": ("search", "--id", MARKS[0].id),
        "search IMAGE": ("search", query),
        "search IMAGE --where": ("search", query, "--where", "status=live"),
        "search IMAGE --report": ("search", query, "--report", scratch / "report.html"),
        "search --text": ("search", "--text", "a lion"),
        "evaluate`, 100 queries": ("evaluate", scratch / "labels.csv"),
    }.items():
        yield f"`{name}{'' if '`' in name else '`'}", lambda a=arguments: run_lookalike(home, *a)


def calls(client: Client, page: str, scratch: Path) -> Iterator[tuple[str, Callable]]:
    image, ids = (scratch / "query.jpg").read_bytes(), [ItemId(label.id) for label in MARKS]
    yield "search by id", lambda: client.search(ids[0])
    yield "search by image", lambda: client.search(image)
    yield "search by id, filtered", lambda: client.search(ids[0], where="status=live")
    yield "search by words", lambda: client.search(Text("a lion"))
    yield "batch of 100 ids", lambda: list(client.search_many(ids))
    found = client.search(ids[0], 50)
    yield "report of 50 hits", lambda: client.report([Finding("ours", ids[0], found)])
    real = (client.item(id.id).digest for id in ids[:48])
    urls = [f"{page}/api/v1/collections/default/thumbnails/{digest}" for digest in real]
    with ThreadPoolExecutor(6) as browser:
        yield "48 thumbnails", lambda: list(browser.map(fetched, urls))
    yield "evaluation of 100 queries", lambda: client.evaluate(read_labels(scratch / "labels.csv"))


def fetched(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read()


def seconds(action: Callable) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def illustrate(home: Path, scratch: Path) -> None:
    """Mixed items have no picture, and a report needs one for each hit."""
    with open_collection(home=home) as searcher:
        picture = searcher.item(MARKS[0].id).thumbnail
        for query in (ItemId(MARKS[0].id), scratch / "query.jpg"):
            hits = searcher.search(query, 100).hits
            searcher.folder.thumbnails.add((bytes.fromhex(x.digest), picture) for x in hits)


def measure(home: Path, source: Path, scratch: Path) -> dict[str, str]:
    illustrate(home, scratch)
    cells = {
        name: f"{seconds(command):.1f} / {seconds(command):.1f} s"
        for name, command in commands(home, source, scratch)
    }
    start = time.perf_counter()
    with server(home) as serving, Client(serving.address) as client:
        cells["`serve`, until ready"] = f"{time.perf_counter() - start:.1f} s"
        for name, call in calls(client, serving.page, scratch):
            cells[name] = f"{1000 * seconds(call):,.0f} / {1000 * seconds(call):,.0f} ms"
    return cells


def main(scratch: Path) -> None:
    (scratch / "query.jpg").write_bytes(unseen(brandmarks() / "images" / MARKS[0].id))
    mixed.build("marks", True, 10_000)
    columns = [measure(hundred(scratch), scratch / "images", scratch)]
    for items in (10_000, mixed.ITEMS):
        home = mixed.home_of_register("marks", items)
        columns.append(measure(home, brandmarks() / "images", scratch))
    rows = ((name, *(column[name] for column in columns)) for name in columns[0])
    report(("first / again", "100 items", "10,000", "923,343"), *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
