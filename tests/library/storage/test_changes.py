"""`put` and `remove`, and going back."""

import io
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from lookalike import Finding, ItemId, Mark, open_collection
from lookalike.catalog import draft
from lookalike.encoders.catalogue import adjusted
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.ingest import marks
from lookalike_workers.indexing.job import index
from tests.pictures import BRANDS, logo, put, saved
from tests.programs import environment, items, lines, opened, run, stored_bytes, versions


def green(brand):
    return logo(brand, "green")


def test_a_mark_takes_images_of_every_kind_and_a_typed_record(filled, register):
    images = register / "red/nike.png", saved(green("puma")), green("apple")
    record = {"class": [9, 35], "filed": date(2020, 1, 31), "fee": 1.5, "note": None}
    with opened(filled) as collection, io.BytesIO(saved(green("linux"))) as file:
        written = collection.put([Mark("K", ["Acme"], [*images, file], record), Mark("W", "Word")])
        assert (written.version, written.added, written.total) == ("v2", 2, 83)
        item = collection.item("K")
        assert (item.names, len(item.images)) == (("Acme",), 4)
        assert item.metadata == {"class": "9; 35", "filed": "2020-01-31", "fee": "1.5"}
        for brand, digest in zip(("nike", "puma", "apple", "linux"), item.images, strict=True):
            [hit] = collection.search(logo(brand, "teal"), where=["filed>=2020", "class=35"]).hits
            assert (hit.id, hit.digest) == ("K", digest)

        assert "Acme" in run(filled, "search", "--id=K", "-k1").stdout
        finding = Finding("ours", None, collection.search(ItemId("K"), 1))
        assert all(b"Acme" in collection.report([finding], each) for each in ("html", "csv"))

        again = collection.put([Mark("W", "Word"), Mark("K", metadata={"FILED": "soon"})])
        assert (again.updated, again.unchanged, again.misfits[0].example) == (1, 1, "soon")
        assert (collection.item("K").images, collection.item("K").names) == ((), ())
        assert collection.put(Mark("W", "Word")).version == "v3"


def test_a_program_fills_a_new_collection_without_ray(settings, tiny_folder):
    program = (
        "import sys, lookalike; from tests.pictures import BRANDS, logo\n"
        f"collection = lookalike.open_collection(create=True, encoder={str(tiny_folder)!r})\n"
        "for brand in BRANDS: collection.put(lookalike.Mark(brand, images=logo(brand)))\n"
        "collection.remove(BRANDS[0])\n"
        "assert 'ray' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], env=environment(settings), check=True)
    with open_collection(home=settings.home, cache=settings.cache) as collection:
        results = collection.search_many([logo(brand, "navy") for brand in BRANDS[1:]], 1)
        assert [result.hits[0].id for result in results] == list(BRANDS[1:])
        assert len(list(collection.folder.spaces.iterdir())) == 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Mark("B", images=b"junk"), "An image of 'B' is unreadable"),
        (Mark("B", images="nowhere.png"), "No such file"),
        (Mark("B", images=[7]), "int is no image"),
        (Mark("B", metadata={"filed": "01/02/2024"}), "day or the month"),
        (Mark("B", metadata=["class"]), "must map"),
        (Mark(" "), "is no id"),
        (Mark(7), "is no id"),
        ({"id": "B"}, "not dict"),
    ],
)
def test_one_bad_mark_refuses_them_all(filled, bad, cause):
    with pytest.raises(InvalidInputError, match=cause):
        opened(filled).put([Mark("A", images=green("nike")), bad])
    assert versions(filled) == ["v1"]


def test_too_many_bytes_are_refused_before_any_is_encoded(filled, monkeypatch):
    monkeypatch.setattr(marks, "MAX_PUT_BYTES", 10)
    with pytest.raises(InvalidInputError, match="the limit"):
        opened(filled).put(Mark("A", images=[b"123456", b"789012"]))


def test_a_change_costs_disk_by_its_own_size(filled):
    before = stored_bytes(filled.home)
    opened(filled).remove("red/nike.png")
    opened(filled).put(Mark("A", images=green("nike")))
    assert stored_bytes(filled.home) - before < 100_000


def test_an_open_collection_sees_what_another_process_does(filled):
    with opened(filled) as collection:
        assert collection.item("twin.png").version == "v1"
        run(filled, "collections", "remove-items", "twin.png")
        with pytest.raises(NotFoundError):
            collection.item("twin.png")
        run(filled, "collections", "rollback", "--to=v1")
        assert collection.item("twin.png").version == "v1"


def test_an_open_collection_sees_a_backup_that_is_put_back(filled, tmp_path):
    backup, collection = shutil.copytree(filled.home, tmp_path / "backup"), opened(filled)
    collection.remove("twin.png")
    shutil.rmtree(filled.home)
    backup.rename(filled.home)
    assert collection.item("twin.png").version == "v1"


def test_a_first_run_that_was_killed_after_its_commit_is_taken_up(filled, register):
    opened(filled).folder.marker.unlink()
    assert index([register], filled).unchanged == 81


def test_writers_and_readers_in_threads_lose_nothing(filled, register):
    collection, image = opened(filled), register / "twin.png"

    def write(writer):
        for n in range(10):
            pair = [
                Mark(f"{writer}-{n}{side}", images=image, metadata={"by": "us"}) for side in "ab"
            ]
            (collection if writer % 2 else opened(filled)).put(pair)
            ids = {hit.id for hit in collection.search(image, 999, where="by=us").hits}
            assert (f"{writer}-{n}a" in ids, len(ids) % 2) == (True, 0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert collection.info().items == 81 + 80


@pytest.mark.parametrize("changes", [{}, {"side": 48}])
def test_small_changes_go_on_during_a_run(filled, tiny, tmp_path, shared_ray, changes):
    def meanwhile(stage, done, total):
        if stage == "Building the index":
            opened(filled).put(Mark("put", images=green("puma")))
            opened(filled).remove("red/nike.png")

    source, encoder = put(tmp_path / "new", new=green("nike")), adjusted(tiny, changes)
    assert index([source], filled, encoder=encoder, progress=meanwhile).version == "v4"
    assert {"put", "new.png", "red/nike.png"} & items(filled).keys() == {"put", "new.png"}
    assert opened(filled).search(saved(green("puma"), "BMP")).hits[0].id == "put"


def test_changing_the_ranking_rebuilds_nothing(filled):
    before = opened(filled).snapshot()
    index([], filled, changes={"neighbours": 0})
    index([], filled)
    assert (opened(filled).snapshot().space.name, versions(filled)[0]) == (before.space.name, "v2")
    hits = opened(filled).search(ItemId("red/nike.png")).hits
    assert all(hit.score == hit.direct_score for hit in hits)


STEPS = st.one_of(
    st.tuples(st.sampled_from("abc"), st.sets(st.sampled_from(BRANDS[:3])), st.integers(1, 3)),
    st.sampled_from("abc"),
    st.integers(1, 3),
)


@examples(max_examples=15)
@given(st.lists(STEPS, min_size=4, max_size=12))
def test_any_run_of_changes_and_rollbacks_agrees_with_a_dictionary(
    indexed, register, tmp_path_factory, steps
):
    home = shutil.copytree(indexed.home, tmp_path_factory.mktemp("model") / "home")
    collection = opened(indexed.model_copy(update={"home": home}))
    collection.put(Mark("word", metadata={"class": 45}))
    history = {collection.info().version: {}}
    for step in steps:
        kept = list(history)
        now = history[kept[-1]]
        match step:
            case (id, brands, number):
                images = [register / f"red/{brand}.png" for brand in sorted(brands)]
                done = collection.put(Mark(id, images=images, metadata={"class": number}))
                history[done.version] = now | {id: (brands, number)}
            case str(id) if id in now:
                history[collection.remove(id).version] = {k: v for k, v in now.items() if k != id}
            case int(back) if back < len(kept):
                collection.rollback(kept[-1 - back])
                history = {version: history[version] for version in kept[:-back]}
        version, now = list(history.items())[-1]
        for number in (1, 2, 3):
            result = collection.search(ItemId("twin.png"), where=f"class={number}")
            expected = [id for id, (brands, its) in sorted(now.items()) if brands and its == number]
            assert (result.version, sorted(hit.id for hit in result.hits)) == (version, expected)
        words = 1 + sum(not brands for brands, _ in now.values())
        assert (result.scope.items, result.scope.without_image) == (82 + len(now), words)
        classes = {str(number) for _, number in now.values()} | {"45"}
        assert set(collection.info().fields[0].values) == classes


def test_old_versions_expire_with_their_rows(filled, monkeypatch):
    monkeypatch.setattr(draft, "VERSIONS_KEPT", 3)
    collection = opened(filled)
    for number in range(6):
        collection.put(Mark("K", metadata={"n": number}))
    assert len(lines(run(filled, "collections", "versions", "--json"))) == 7
    monkeypatch.setattr(draft, "_READING_SECONDS", 0)
    collection.put(Mark("K", metadata={"n": 6}))
    assert versions(filled) == ["v8", "v7", "v6"]
    assert collection.snapshot().catalog.run("SELECT count(*) FROM marks WHERE id = 'K'") == [(3,)]
    with pytest.raises(NotFoundError, match="from v6 to v8"):
        collection.rollback("v5")
    assert collection.rollback("v6").redescribed == ("K",)
    assert collection.item("K").metadata == {"n": "4"}


def test_a_removed_mark_is_served_nowhere_and_one_command_erases_it(filled, tmp_path, shared_ray):
    collection, source = opened(filled), put(tmp_path / "new", secret=green("nike"))
    (table := tmp_path / "m.csv").write_text("path,owner\nsecret.png,Zyxwv\ntwin.png,Zyxwa\n")
    index([source], filled, metadata=table)
    image = saved(green("puma"))
    collection.put(Mark("K", "Qwertz", image, {"owner": "Zyxwv"}))
    gone = [collection.item(id) for id in ("secret.png", "K")]
    traces = [b"Zyxwv", b"zyxwv", b"Qwertz", image[100:200]]
    for item in gone:
        vector = item.embedding.vectors[0].astype("<f2").tobytes()
        traces += [
            item.thumbnail[1500:2000],
            bytes.fromhex(item.digest),
            item.digest.encode(),
            vector,
        ]

    def on_disk():
        files = [path.read_bytes() for path in filled.home.rglob("*") if path.is_file()]
        return [trace for trace in traces if any(trace in data for data in files)]

    collection.remove("secret.png")
    with pytest.raises(NotFoundError):
        collection.thumbnail(gone[0].digest)
    assert on_disk() == traces
    assert lines(run(filled, "collections", "erase", "K", "--json"))[0]["erased"] == 2
    assert "Zyxwv" not in run(filled, "collections", "show", "--json").stdout
    assert index([source], filled, metadata=table).withheld == 1
    assert (on_disk(), len(versions(filled)), len(items(filled))) == ([], 1, 81)
    assert collection.search(ItemId("red/nike.png"), where="owner~zyxwa").hits[0].id == "twin.png"
    assert index([source], filled, restore=True).added == 1


def test_no_suggestion_gives_a_removed_mark_away(filled):
    collection = opened(filled)
    collection.put([Mark("A", metadata={"owner": "Secret"}), Mark("B", metadata={"owner": "Open"})])
    collection.remove("A")
    [note] = collection.search(ItemId("twin.png"), where="owner=secrets").scope.unmatched
    assert (note.endswith("owner=Open."), collection.info().fields[0].values) == (True, ("Open",))
