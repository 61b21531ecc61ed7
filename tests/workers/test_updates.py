import hashlib
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lookalike import ItemId
from lookalike.collection import Collection
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.index import graph
from lookalike.storage import spaces
from lookalike_workers import pool
from lookalike_workers.indexing.job import index
from tests.pictures import logo, pack, put, saved
from tests.programs import items, lines, live_space, opened, run, versions

pytestmark = pytest.mark.usefixtures("shared_ray")


def green(brand):
    return saved(logo(brand, "green"))


def encoded_by(job):
    totals = []
    job(lambda stage, done, total: totals.append(total) if stage == "Encoding" else None)
    return max(totals, default=0)


def test_three_weekly_archives(filled, tmp_path):
    collection, before = Collection(filled), items(filled)
    first = pack(
        tmp_path / "1.zip", {"1.png": green("nike"), "2.png": green("puma"), "3.png": green("puma")}
    )
    second = pack(tmp_path / "2.tar.gz", {"1.png": green("linux"), "4.png": green("tesla")})
    third = pack(tmp_path / "3.tar", {"2.png": green("puma"), "5.png": green("shell")})

    assert encoded_by(lambda progress: index([first], filled, progress=progress)) == 2
    for changed, removed in ((1, 1), (0, 0)):  # The second week is applied twice.
        report = index([second], filled, replace=True)
        assert (report.added, report.updated) == (changed, changed)
        assert collection.remove(["2.png"]).removed == removed
    report = index([third], filled, replace=True)
    assert (report.added, report.withheld, report.version) == (1, 1, "v5")

    expected = {"1.png": "linux", "3.png": "puma", "4.png": "tesla", "5.png": "shell"}
    assert items(filled) == before | {
        id: hashlib.sha256(green(b)).digest() for id, b in expected.items()
    }
    assert len(list(collection.folder.spaces.iterdir())) == 1
    with opened(filled) as searcher:
        assert (
            len(searcher.snapshot().gallery) == 80 + 5
        )  # Appended to, with the replaced image dead.
        assert searcher.search(green("tesla") + b"\0").hits[0].id == "4.png"
        hits = searcher.search(green("nike"), 1000).hits
        assert sorted(hit.id for hit in hits) == sorted(items(filled))
        assert hits[0].score < 1
    assert index([third], filled, restore=True).added == 1


def test_rollback_says_what_it_drops_and_uses_no_name_twice(filled, tmp_path):
    collection, before = Collection(filled), items(filled)
    source = put(tmp_path / "new", twin=logo("nike", "green"), new=logo("puma", "green"))
    index([source], filled, replace=True)
    assert collection.rollback(dry_run=True).version == "v1"
    done = collection.rollback()
    assert (done.dropped, done.reverted, done.restored) == (("new.png",), ("twin.png",), ())
    assert items(filled) == before
    with pytest.raises(InvalidInputError, match="no version before v1"):
        collection.rollback()
    assert (
        encoded_by(lambda progress: index([source], filled, replace=True, progress=progress)) == 0
    )
    assert versions(filled) == ["v3", "v1"]


def test_prune_removes_only_what_left_that_source(filled, register, tmp_path):
    source = shutil.copytree(register / "red", tmp_path / "source")
    index([source], filled)
    (source / "nike.png").unlink()
    (source / "puma.png").write_bytes(b"spoilt")
    report = index([source], filled, prune=True)
    assert (report.removed, report.total) == (1, 81 + 19)

    (source / "part").symlink_to(tmp_path / "unmounted")
    with pytest.raises(InvalidInputError, match="leads nowhere"):
        index([source], filled, prune=True, force=True)
    for path in sorted(source.iterdir())[2:]:
        path.unlink()
    with pytest.raises(InvalidInputError, match="17 of the 19 items"):
        index([source], filled, prune=True)
    assert index([source], filled, prune=True, force=True).total == 81 + 2
    for path in source.iterdir():
        path.unlink()
    for sources in ([source], [source, register]):
        with pytest.raises(InvalidInputError):
            index(sources, filled, prune=True, force=True)
    assert len(items(filled)) == 81 + 2


def test_removing_most_items_leaves_the_rest_findable(filled):
    kept = ["plain/nike.png", "red/nike.png"]
    with pytest.raises(NotFoundError, match="Nothing was removed"):
        Collection(filled).remove(["twin.png", "typo.png"])
    Collection(filled).remove(items(filled).keys() - kept)
    with opened(filled) as searcher:
        assert [hit.id for hit in searcher.search(ItemId(kept[0])).hits] == kept
        assert len(searcher.snapshot().gallery) == 2


def test_two_runs_at_once_both_count(filled, register):
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda name: index([register / name], filled, id_prefix=f"{name}-"),
                ["red", "plain"],
            )
        )
    assert len(items(filled)) == 81 + 40


def test_an_interrupted_run_goes_on_where_it_stopped(settings, tiny, register, tmp_path):
    source = tmp_path / "many"
    source.mkdir()
    for number in range(300):
        (source / f"{number}.png").write_bytes(
            (register / "twin.png").read_bytes() + b"%d" % number
        )

    def interrupt(stage, done, total):
        if stage == "Encoding" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index([source], settings, encoder=tiny, progress=interrupt)
    assert (
        0
        < encoded_by(lambda progress: index([source], settings, encoder=tiny, progress=progress))
        < 300
    )
    assert len(items(settings)) == 300


def test_rebuild_mends_a_damaged_store_and_delete_leaves_nothing(filled, register):
    collection = Collection(filled)
    shutil.rmtree(next(live_space(filled).glob("qdrant-*")))
    assert (
        encoded_by(lambda progress: index([register], filled, rebuild=True, progress=progress)) == 0
    )
    with opened(filled) as searcher:
        assert len(searcher.search(ItemId("twin.png")).hits) == 10
    collection.delete()
    assert not collection.folder.path.exists()
    with pytest.raises(NotFoundError):
        collection.delete()


def test_a_moved_source_is_pruned_and_a_copy_takes_nothing_over(filled, register, tmp_path):
    source = shutil.copytree(register / "red", tmp_path / "source")
    index([source], filled)
    copy = shutil.copytree(source, tmp_path / "copy")
    (copy / "nike.png").unlink()
    assert index([copy], filled, prune=True).version == "v2"
    shutil.rmtree(source)
    assert index([copy], filled, prune=True).removed == 1


def test_a_damaged_version_can_be_rolled_back(filled):
    collection = Collection(filled)
    collection.remove(["twin.png"])
    index([], filled, rebuild=True)
    (live_space(filled) / "vectors.f16").write_bytes(b"cut")
    assert collection.rollback("v1").restored == ("twin.png",)
    assert len(items(filled)) == 81


def test_a_file_that_crashes_the_decoder_costs_only_itself(filled, register, tmp_path):
    source = put(tmp_path / "new", a=logo("nike", "green"), c=logo("puma", "green"))
    (source / "b.png").write_bytes(b"poison")
    (tmp_path / "sitecustomize.py").write_text(
        "import os, PIL.Image\n"
        "PIL.Image.open = lambda file, open=PIL.Image.open, **options: (\n"
        "    os._exit(9) if file.getvalue() == b'poison' else open(file, **options))"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    [report] = lines(run(filled, "index", source, "--json", PYTHONPATH=path))
    assert report["added"] == 2
    assert report["failed"] == [{"id": "b.png", "reason": "the file crashes the decoder"}]


def test_bulk_work_is_done_by_rays_workers(filled, searcher, register, monkeypatch):
    """They are other processes, so none of these patches reaches them."""
    monkeypatch.setattr(pool, "_LEAST_TASKS", 1)
    monkeypatch.setattr(graph, "_ROWS_FOR_A_WORKER", 1)
    for work in ("ingest.scan._hashed", "index.space.weighted", "index.graph.EdgeStore.create"):
        monkeypatch.setattr(f"lookalike.{work}", None)
    assert index([register], filled, id_prefix="again/", rebuild=True).added == 81
    query = ItemId("red/nike.png")
    ours, theirs = opened(filled).search(query, fold=True), searcher.search(query, fold=True)
    assert [hit.digest for hit in ours.hits] == [hit.digest for hit in theirs.hits]


def test_a_lone_text_is_one_source_query_or_id(filled, register):
    assert index(str(register), filled).unchanged == 81
    with opened(filled) as searcher:
        [result] = searcher.search_many(str(register / "red/nike.png"))
    assert result.hits[0].id == "red/nike.png"
    assert Collection(filled).remove("twin.png").removed == 1


@pytest.mark.parametrize(("enough", "arrivals"), [(20_000, 21), (40, 81)])
def test_an_outgrown_projection_is_fitted_again(filled, tmp_path, monkeypatch, enough, arrivals):
    """By a quarter of the 80 images, or by as many again if the fit took a full sample."""
    monkeypatch.setattr(spaces, "_ENOUGH_IMAGES", enough)
    seen = [Collection(filled).info().space]
    for first, last in ((0, 10), (10, arrivals - 1), (arrivals - 1, arrivals)):
        new = {str(n): logo("nike", side=50 + n) for n in range(first, last)}
        index([put(tmp_path / "new", **new)], filled)
        seen.append(Collection(filled).info().space)
    assert seen[0] == seen[1] == seen[2] != seen[3]
