"""Tables whose rows are the marks, and the images that join them."""

import functools
import itertools
import shutil

import pytest

from lookalike import ItemId
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.evaluation.results import Label, QuerySet
from lookalike_workers.indexing.job import index
from tests.pictures import BRANDS, logo, saved
from tests.programs import lines, opened, run, stored_bytes


@pytest.fixture
def desk(filled, register, tmp_path):
    return Desk(filled, register, tmp_path)


class Desk:
    """Its images are those of `register`, so none has to be encoded."""

    def __init__(self, settings, register, folder):
        self.settings, self.register, self.folder = settings, register, folder
        self.collection = opened(settings)

    def files(self, source="images", **options):
        """Index a source, with `named` giving each new file's image."""
        for name, image in options.pop("named", {}).items():
            (path := self.folder / source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.register / f"{image}.png", path)
        return index([self.folder / source], self.settings, **options)

    def table(self, text, key="serial", **options):
        (self.folder / "week.csv").write_text(text + "\n")
        return index([], self.settings, metadata=self.folder / "week.csv", key=key, **options)

    def images(self, id):
        return len(self.collection.item(id).images)

    def record(self, id):
        return self.collection.item(id).metadata

    def found(self, *where):
        return sorted(
            h.id for h in self.collection.search(ItemId("twin.png"), 999, where=where).hits
        )


def test_a_table_alone_makes_a_collection_and_images_come_later(settings, tiny_folder, tmp_path):
    (table := tmp_path / "m.csv").write_text("Serial;Name;Class\n001;ACME;9\n002;Apex;35\n")
    command = "index", "--metadata", table, "--key=serial", "--json"
    [made] = lines(run(settings, *command, "--encoder", tiny_folder))
    assert (made["version"], made["added"], made["total"]) == ("v1", 2, 2)
    collection, image = opened(settings), saved(logo("nike"))
    item, result = collection.item("001"), collection.search(image, where="class=9")
    assert (item.names, item.images, item.thumbnail) == (("ACME",), (), b"")
    assert (result.hits, result.scope.without_image) == ((), 2)
    with pytest.raises(InvalidInputError, match="no image to search by"):
        collection.search(ItemId("001"), by="picture")
    assert not collection.watch("w", {"ours": image}).alerts

    (tmp_path / "001.png").write_bytes(image)
    assert lines(run(settings, "index", tmp_path / "001.png", "--json"))[0]["total"] == 2
    [hit] = collection.search(image).hits
    assert (hit.id, hit.names, hit.metadata["Class"]) == ("001", ("ACME",), "9")
    assert [alert.hit.id for alert in collection.watch("w", {"ours": image}).alerts] == ["001"]
    [again] = lines(run(settings, *command))
    assert (again["version"], again["unchanged"]) == ("v2", 2)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_images_join_by_name_or_path_whichever_arrives_first(desk, order):
    first = {"A1.png": "red/nike", "sub/a1_2.PNG": "red/puma", "B2/front.png": "red/apple"}
    second = {"B2/back.png": "red/linux", "logos/x.png": "red/shell", "C3_2.png": "red/tesla"}
    steps = (
        lambda: desk.files("first", named=first | {"A10.png": "red/github"}),
        lambda: desk.files("second", named=second),
        lambda: desk.table("serial,path\nA1,\nB2,\nC3,logos\\x.png\nC3_2,\nD4,X.png\nE5,"),
    )
    for step in order:
        steps[step]()
    images = {id: desk.images(id) for id in ("A1", "B2", "C3", "C3_2", "D4", "E5", "A10.png")}
    assert images == {"A1": 2, "B2": 2, "C3": 1, "C3_2": 1, "D4": 1, "E5": 0, "A10.png": 1}
    assert desk.collection.info().items == 81 + len(images)
    assert {steps[step]().version for step in order} == {"v4"}


def test_a_name_that_spells_two_keys_joins_neither_and_is_reported(desk):
    desk.table("serial\n2024\n7")
    assert desk.files(named={"2024/7.png": "red/nike"}).ambiguous == ("2024/7.png",)
    assert (desk.images("2024"), desk.images("7"), desk.images("2024/7.png")) == (0, 0, 1)
    desk.table("serial,path\n7,2024/7.png")
    assert (desk.images("2024"), desk.images("7")) == (0, 1)


def test_a_hit_is_a_mark_once_with_its_best_image_in_every_ranking(desk, register):
    desk.files(named={"K_1.png": "plain/puma", "K_2.png": "red/nike", "K_3.png": "named/nike"})
    desk.table("serial,class\nK,9")
    query, collection = saved(logo("nike", "firebrick", 121)), desk.collection
    [hit] = collection.search(query, where="class=9").hits
    assert (hit.id, hit.digest) == ("K", collection.item("red/nike.png").digest)
    [alert] = collection.watch("w", {"ours": query}, where="class=9", min_score=0).alerts
    assert alert.hit.digest == hit.digest
    collection.acknowledge("w", [alert.key])
    desk.table("serial,class\nK,9; 35")
    assert not collection.watch("w", {"ours": query}, where="class=9", min_score=0).alerts

    pair = "K", "plated/nike.png"
    evaluation = collection.evaluate(QuerySet("pair", tuple(Label(id, "g") for id in pair)))
    for result, (asking, other) in zip(evaluation.per_query, (pair, pair[::-1]), strict=True):
        ids = [hit.id for hit in collection.search(ItemId(asking), 999).hits]
        assert len(ids) == len(set(ids)) == 82
        ids.remove(asking)
        # An evaluation puts it last among its ties, and K shares its images with other marks.
        assert 0 <= result.ranks[0] - (ids.index(other) + 1) <= 1


@pytest.mark.parametrize("key", ["serial", None])
def test_a_row_under_one_prefix_leaves_the_files_of_another_alone(desk, key):
    desk.files("eu", named={"1001.png": "red/nike"}, id_prefix="eu/")
    desk.files("us", named={"7.png": "red/puma"}, id_prefix="us/")
    desk.table("path,owner\n1001.png,European", None, id_prefix="eu/")
    column = None if key else "serial"
    desk.table("serial,owner\n1001,American\n7,x", key, id_prefix="us/", metadata_column=column)
    assert desk.record("eu/1001.png") == {"owner": "European"}
    desk.files("us", named={"1001.png": "red/apple"}, id_prefix="us/")
    assert desk.found("owner=American") == ["us/1001" if key else "us/1001.png"]


def test_a_waiting_row_outlasts_next_weeks_table_of_the_same_name(desk, register):
    desk.table("path,class\ntwin.png,1\nlate.png,9", None)
    desk.table("path,class\ntwin.png,1\nlater.png,35", None)
    desk.files(named={"late.png": "red/nike"})
    alerts = desk.collection.watch("w", {"ours": register / "red/nike.png"}, where="class=9").alerts
    assert [alert.hit.id for alert in alerts] == ["late.png"]


@pytest.mark.parametrize(
    "way", ["moved", "renamed", "pruned first", "copied first", "renamed first"]
)
def test_a_record_follows_its_file(desk, way):
    desk.files(named={"a/x.png": "red/nike", "b.png": "red/puma", "c.png": "red/apple"})
    desk.table("path,owner\na/x.png,Acme", None)
    new = "y.png" if "renamed" in way else "z/x.png"
    if way in ("copied first", "renamed first"):
        desk.files(named={new: "red/nike"})
    (desk.folder / "images/a/x.png").unlink()
    if way == "pruned first":
        desk.files(prune=True)
        assert desk.collection.info().fields == ()
    desk.files(named={new: "red/nike"}, prune=True)
    assert desk.found("owner=Acme") == [new]


def test_a_keyed_mark_follows_a_file_that_has_left_the_place_that_its_row_names(desk):
    desk.files(named={"a/x.png": "red/nike", "b.png": "red/puma", "c.png": "red/apple"})
    desk.table("serial,path\nK,a/x.png")
    (desk.folder / "images/a").rename(desk.folder / "images/z")
    desk.files(prune=True)
    desk.table("serial,path,owner\nK,a/x.png,Acme")
    assert (desk.found("owner=Acme"), desk.collection.info().items) == (["K"], 81 + 3)


@pytest.mark.parametrize("table_first", [True, False])
def test_each_weeks_row_gets_that_weeks_file_of_one_name(desk, table_first):
    for key, brand in (("A", "nike"), ("B", "puma")):
        steps = [
            functools.partial(desk.table, f"serial,path\n{key},logo.png"),
            functools.partial(desk.files, named={f"week-{key}/logo.png": f"red/{brand}"}),
        ]
        for step in steps if table_first else reversed(steps):
            step()
    for key, brand in (("A", "nike"), ("B", "puma")):
        assert desk.collection.item(key).images == desk.collection.item(f"red/{brand}.png").images


def test_rows_that_wait_under_two_spellings_both_count_and_the_later_wins(desk):
    desk.table("path,class,status\ntwin.png,1,x\nacme.png,9,dead", None)
    desk.table("path,status\ntwin.png,x\nacme,live", None)
    desk.files(named={"acme.png": "red/nike"})
    assert desk.record("acme.png") == {"class": "9", "status": "live"}
    assert desk.collection.info().without_image == 0


def test_a_row_finds_a_file_that_comes_under_the_prefix_in_its_path(desk):
    desk.table("path,class\ntwin.png,1\nus/1001,9", None)
    desk.files(named={"images/1001.png": "red/nike"}, id_prefix="us/")
    assert desk.found("class=9") == ["us/images/1001.png"]


def test_the_picture_that_a_row_gives_to_a_removed_mark_is_not_served(desk):
    desk.table("serial\nK")
    desk.collection.remove("K")
    desk.files(named={"seven.png": "red/nike"})
    desk.table("serial,path\nK,seven.png")
    assert desk.collection.info().items == 81


def test_a_keyed_mark_outlives_its_files_and_a_removed_one_keeps_them_out(desk):
    desk.table("serial,owner\nA,Acme\nB,Apex\nC,Zed")
    desk.files(named={"A.png": "red/nike", "B.png": "red/puma", "C.png": "red/apple"})
    (desk.folder / "images/A.png").unlink()
    assert desk.files(prune=True).removed == 1
    assert (desk.images("A"), desk.record("A")["owner"]) == (0, "Acme")
    desk.collection.remove("B")
    assert desk.files(named={"B_2.png": "red/linux"}).withheld == 2
    assert desk.table("serial,owner\nB,Later").withheld == 1
    with pytest.raises(NotFoundError):
        desk.record("B")
    desk.files(restore=True)
    assert (desk.images("B"), desk.record("B")["owner"]) == (2, "Later")


@pytest.mark.parametrize(
    ("rows", "cells", "superseded"),
    [
        (["9,Opposed", "9,Withdrawn"], ("9", "Withdrawn"), 1),
        ([",Opposed", ",Withdrawn"], (None, "Withdrawn"), 1),
        (["9,Opposed", "35,Opposed"], ("9; 35", "Opposed"), 0),
        (["9,Opposed", "35,Opposed", ",Withdrawn"], ("9; 35", "Withdrawn"), 1),
        (["9;35,Opposed", "09;42,Withdrawn"], ("9; 35; 09; 42", "Withdrawn"), 1),
        (["9,live", "35,dead"], ("9; 35", "live; dead"), 0),
    ],
)
def test_a_later_row_wins_unless_it_is_for_another_class(desk, rows, cells, superseded):
    report = desk.table("serial,class,status\n" + "\n".join(f"K,{row}" for row in rows))
    assert (desk.record("K").get("class"), desk.record("K")["status"]) == cells
    assert report.metadata.superseded == superseded


def test_the_command_says_what_a_table_cleared_and_what_did_not_fit(desk):
    desk.table("serial,owner,Kl,filed\nA,Acme,9,2020-01-31\nB,Apex,35,2020-01-31")
    desk.files(named={"A.png": "red/nike", "B.png": "red/puma"})
    (week := desk.folder / "2.csv").write_text(
        "serial,owner,Kl,filed\nA,,IC 009,\nB,x,IC 009,soon\n"
    )
    notes = run(desk.settings, "index", "--metadata", week, "--key=serial").stderr
    assert "cleared: 2." in notes
    assert "'filed' that are no date: 1 (such as 'soon')" in notes
    assert desk.found("kl=9") == ["A", "B"]


def test_a_kind_is_kept_until_another_is_declared(desk):
    desk.table("path,ref\ntwin.png,N/A", None)
    desk.table("path,ref\nred/nike.png,12\nred/puma.png,7", None)
    assert desk.table("path,ref\nred/apple.png,A 12", None).metadata.misfits[0].cells == 1
    assert desk.found("ref>=10") == ["red/nike.png"]
    desk.table("path,ref\ntwin.png,x", None, types={"ref": "text"})
    assert desk.found("ref~12") == ["red/apple.png", "red/nike.png"]
    desk.collection.rollback()
    assert desk.found("ref>=10") == ["red/nike.png"]


def test_a_filter_that_cannot_match_says_so_in_every_output(desk, register):
    desk.table("path,status\ntwin.png,live\nred/nike.png,dead", None)
    note, report = "No record has status=alive. The nearest is status=live.", desk.folder / "r"
    for command, name in (("search", "r.csv"), ("watch", "r.html")):
        arguments = register / "twin.png", "--where=status=alive", "--report", report / name
        assert note in run(desk.settings, command, *arguments).stderr
        assert note in (report / name).read_text()


def test_a_wide_table_costs_what_its_cells_do(desk):
    def wide(week):
        header = ",".join(["serial", *(f"column {n}" for n in range(200))])
        rows = ([f"K{row}", *(f"v{week}x{row * n}" for n in range(200))] for row in range(620))
        return "\n".join([header, *map(",".join, rows)])

    before = stored_bytes(desk.settings.home)
    assert [desk.table(wide(week)).total for week in (1, 2)] == [81 + 620] * 2
    assert stored_bytes(desk.settings.home) - before < 15 * len(wide(1)) * 2


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("serial,name\n,Acme", {}, "line 2 has no serial"),
        ("number,name\n1,Acme", {}, "no header row with 'serial'"),
        ("serial,name\n3.0202E+11,Acme", {}, "has rounded"),
        ("serial\n1", {"types": {"filed": "date"}}, "no such column"),
        (f"path,name\n{BRANDS[0]}x,Acme", {"key": None}, "--key"),
    ],
)
def test_a_bad_table_changes_nothing(desk, text, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        desk.table(text, **options)
    assert desk.collection.info().version == "v1"
