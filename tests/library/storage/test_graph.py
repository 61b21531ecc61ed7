"""Searching a real HNSW graph, with the rows that have come since, and compacting them into it."""

import hashlib
import threading
import time

import numpy as np
import pytest

from lookalike import ItemId, Mark, open_collection
from lookalike.index.features import Features
from lookalike.index.stores import edge
from lookalike.index.view_table import VIEW
from lookalike.search import candidates
from lookalike.search.scoring import score
from lookalike.storage import compaction, spaces


def invent(collection, numbers):
    """Put marks whose features are stored beforehand, in clusters as real ones are."""
    files = [b"%d" % number for number in numbers]
    digests = [hashlib.sha256(file).digest() for file in files]
    centres = np.random.default_rng(0).normal(size=(200, 512))
    noise = np.random.default_rng(numbers[0]).normal(size=(len(files), 512))
    values, views = centres[np.array(numbers) % 200] + noise, np.zeros(len(files), VIEW)
    features = Features(digests, np.ones(len(files), int), views, values)
    collection.folder.features(collection.snapshot().encoder).add(features)
    collection.folder.thumbnails.add((digest, b"") for digest in digests)
    marks = zip(numbers, files, strict=True)
    collection.put(
        Mark(str(n), images=file, metadata={"n": n, "odd": n % 3 % 2}) for n, file in marks
    )


def recall(collection, where=(), passes=lambda number: True):
    snapshot, shares = collection.snapshot(), []
    marks = [mark.id for mark in snapshot.marks.all() if mark.present]
    images = np.array([snapshot.locate(id)[1][0] for id in marks])
    own, absent = images[::150], np.flatnonzero(snapshot.copies == 0)
    scoring = snapshot.encoder.record.scoring
    exact = score(snapshot.gallery.take(own), own.tolist(), snapshot.gallery, scoring, absent)
    for id, scores in zip(marks[::150], exact, strict=True):
        best = [marks[i] for i in np.argsort(-scores[images]) if passes(int(marks[i]))][:20]
        found = [hit.id for hit in collection.search(ItemId(id), 20, where=where).hits]
        shares.append(len(set(best) & set(found)) / 20)
    return np.mean(shares)


@pytest.fixture
def graphed(settings, tiny_folder, monkeypatch):
    monkeypatch.setattr(edge, "GRAPH_FROM_KILOBYTES", 10)
    options = {"home": settings.home, "cache": settings.cache, "encoder": str(tiny_folder)}
    with open_collection(create=True, **options) as collection:
        invent(collection, range(5000))
        assert collection.snapshot().graph.store._shard.info().indexed_vectors_count == 5000
        yield collection


def wait_for_compaction(collection):
    compaction._started[collection.folder.path].join(120)
    assert (collection.folder.path / "compaction.log").read_text() == ""


def test_recent_removed_and_filtered_marks_are_searched_as_exactly_as_the_rest(
    graphed, monkeypatch
):
    invent(graphed, range(5000, 5800))
    graphed.remove(map(str, range(0, 5800, 7)))
    assert len(graphed.snapshot().recent[0]) > 600
    assert recall(graphed) >= 0.99
    for most_scanned in (10_000, 0):  # By a scan, and through the graph.
        monkeypatch.setattr(candidates, "_MOST_SCANNED", most_scanned)
        assert recall(graphed, "odd=0", lambda n: n % 3 % 2 == 0) >= 0.99
        assert recall(graphed, "n>=4900", lambda n: n >= 4900) >= 0.99
        assert recall(graphed, "n<=99", lambda n: n <= 99) >= 0.99


def test_many_recent_rows_are_merged_into_the_graph_in_the_background(graphed, monkeypatch):
    wait_for_compaction(graphed)
    monkeypatch.setattr(spaces, "_MOST_RECENT", 500)
    monkeypatch.setattr(compaction, "_start", in_a_thread)
    invent(graphed, range(5000, 5800))
    compaction._started[graphed.folder.path].join(120)
    snapshot = graphed.snapshot()
    assert (snapshot.version.name, len(snapshot.recent[0])) == ("v3", 0)
    assert snapshot.graph.store._shard.info().indexed_vectors_count == 5800
    assert snapshot.graph.store._shard.info().segments_count <= 2  # One of them is empty.
    assert len(list(snapshot.space.folder.glob("qdrant-*"))) == 1
    assert recall(graphed) >= 0.99
    graphed.rollback()
    assert recall(graphed) >= 0.99


def test_a_rollback_undoes_a_change_and_the_compaction_that_followed_it(graphed):
    graphed.remove(map(str, range(2800)))
    wait_for_compaction(graphed)
    assert len(graphed.snapshot().gallery) == 2200
    assert len(graphed.rollback().restored) == 2800


def in_a_thread(folder):
    """Another process would not know of the test's lower threshold."""

    def compact():
        with folder.building():
            compaction.compact(folder)

    thread = threading.Thread(target=compact)
    thread.start()
    return thread


def test_an_outgrown_space_is_renewed_by_another_process_while_changes_go_on(graphed):
    space, last = graphed.info().space, 6300
    invent(graphed, range(5000, last))
    while graphed.info().space == space and last < 7000:
        invent(graphed, range(last, last := last + 5))
        time.sleep(0.2)
    wait_for_compaction(graphed)
    assert (graphed.info().space != space, graphed.info().images) == (True, last)
    assert recall(graphed) >= 0.99
