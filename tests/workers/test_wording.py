"""Logos and word marks in one ranking, under the default encoder."""

import csv
import io
import json
import shutil

import pytest

from lookalike import Client, Finding, ItemId, Mark, Name, Part, open_collection, open_collections
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.settings import Settings
from lookalike_services.serving import serving
from lookalike_workers.indexing import job
from lookalike_workers.indexing.job import index
from tests.pictures import BRANDS, logo, named, put, saved
from tests.programs import run

WORD_MARKS = [Mark("W1", "NORTHWYND"), Mark("W2", "QUAGGA"), Mark("W3", "<b>=Okapi</b>")]
QUERY = saved(named("shell", "Northwind"))


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    folder = put(tmp_path_factory.mktemp("marks"), **{brand: logo(brand) for brand in BRANDS})
    return put(folder, quagga=named("docker", "Quagga"), north=named("apple", "Northwinds"))


@pytest.fixture(scope="module")
def home(marks, cache, shared_ray, tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"), cache=cache)
    index([marks], settings)
    with open_collection(home=settings.home, cache=cache) as opened:
        opened.put(WORD_MARKS)
    with open_collection("other", create=True, home=settings.home, cache=cache) as opened:
        opened.put(
            [
                Mark("O1", "Northwind", metadata={"class": 9}),
                Mark("O2", images=named("nike", "Kwagga")),
            ]
        )
    return settings


@pytest.fixture(scope="module")
def collection(home):
    with open_collection(home=home.home, cache=home.cache) as opened:
        yield opened


def ids(result):
    return [hit.id for hit in result.hits]


def test_a_logo_finds_word_marks_logos_with_its_words_and_its_figure(collection):
    result = collection.search(QUERY, 3)
    hits = {hit.id: hit for hit in result.hits}
    assert (result.read, set(hits)) == ("Northwind", {"W1", "north.png", "shell.png"})
    assert (hits["W1"].reason, hits["W1"].picture_score) == ("name: sounds the same", None)
    assert (hits["north.png"].read, hits["shell.png"].name_score) == ("Northwinds", None)
    assert hits["north.png"].score > max(
        hits["north.png"].picture_score, hits["north.png"].name_score
    )
    assert result.scope.caveat() == ""


def test_by_picture_leaves_the_wording_out_and_says_so(collection):
    for result in (
        collection.search(QUERY, 50, by="picture"),
        collection.search(Part(QUERY, "figure"), 50),
    ):
        assert {hit.name_score for hit in result.hits} == {None}
        assert (len(result.hits), result.read, result.scope.without_image) == (22, "", 3)
    assert ids(collection.search(QUERY, 2, by="name")) == ["W1", "north.png"]
    with pytest.raises(InvalidInputError, match="No words were read"):
        collection.search(logo("nike", "red"), by="name")


def test_a_name_finds_logos_after_the_recorded_name(collection):
    recorded, read = collection.search(Name("quagga"), 2).hits
    assert (recorded.id, read.id, read.reason) == ("W2", "quagga.png", 'read "Quagga": identical')
    assert recorded.score > read.score


def test_a_name_corrects_the_reading(collection):
    result = collection.search(Name("Quagga", QUERY), 4)
    assert ids(result)[0] == "W2"
    assert {"quagga.png", "shell.png"} <= set(ids(result))
    assert "W1" not in ids(result)


def test_evaluation_ranks_as_search_does(collection):
    group = ["north.png", "W1", "apple.png"]
    labels = QuerySet("north", tuple(Label(id, "north") for id in group))
    for query in collection.evaluate(labels).per_query[::2]:
        others = [id for id in ids(collection.search(ItemId(query.id), 50)) if id != query.id]
        ranks = [rank for rank, id in enumerate(others, 1) if id in group]
        assert list(query.ranks[: len(ranks)]) == ranks
    assert collection.evaluate(labels, by="picture").skipped == 1


def test_a_collection_gains_words_without_encoding(
    marks, settings, shared_ray, monkeypatch, tmp_path
):
    source = shutil.copytree(marks, tmp_path / "marks")
    index([source], settings, changes={"reading": False})
    collection = open_collection(home=settings.home, cache=settings.cache)
    before = collection.search(Name("Quagga"))
    assert (before.hits, before.scope.unread) == ((), 22)
    assert "never read" in before.scope.caveat()
    (source / "north.png").unlink()
    monkeypatch.setattr(job.Pool, "start", None)
    index([], settings, changes={"reading": True})
    after = collection.search(Name("Quagga"))
    assert (ids(after), after.scope.unread) == (["quagga.png"], 1)
    assert index([], settings, reread=True).version == after.version


def test_other_encoders_read_nothing(searcher):
    assert searcher.search(named("apple")).read == ""
    assert searcher.search(Name("Apple")).hits == ()


def test_several_collections_give_one_list(home, collection):
    with open_collections(["default", "other"], home=home.home, cache=home.cache) as both:
        result = both.search(Name("Quagga"), 3)
        found = [(hit.collection, hit.id) for hit in result.hits]
        assert found == [("default", "W2"), ("default", "quagga.png"), ("other", "O2")]
        assert (result.scope.collection, result.scope.items) == ("default, other", 27)
        assert both.report([Finding("ours", Name("Quagga"), result)]).count(b"data:image") == 2
        assert {"W1", "O1"} <= set(ids(both.search(io.BytesIO(QUERY), 4)))
        assert ids(both.search(ItemId("O1"), 2)) == ["O1", "W1"]
        assert "W2" in ids(both.search(ItemId("O2"), 3))
        filtered = both.search(Name("Northwind"), where="class=9")
        assert (ids(filtered), filtered.scope.lacking_field) == (["O1"], 26)
        with serving(home.model_copy(update={"port": 0})) as address:
            assert Client(address, ["default", "other"]).search(Name("Quagga"), 3) == result


def test_wording_travels_whole_through_grpc_and_into_reports(home, collection):
    with serving(home.model_copy(update={"port": 0})) as address, Client(address) as client:
        for query in (
            QUERY,
            Name(["okapi", "Quagga"], ItemId("nike.png")),
            Name("qu*", match="wildcard"),
        ):
            assert client.search(query, fold=True) == collection.search(query, fold=True)
        assert client.search(QUERY, by="picture") == collection.search(QUERY, by="picture")
        findings = [Finding("ours", Name("Okapi"), client.search(Name("Okapi")))]
        assert b"<b>=Okapi" not in client.report(findings)
        [row] = csv.DictReader(client.report(findings, "csv").decode("utf-8-sig").splitlines())
        assert (row["id"], row["reason"]) == ("W3", "name: shares the word OKAPI")


def test_the_command_line(home, tmp_path):
    (query := tmp_path / "query.png").write_bytes(QUERY)
    done = run(home, "search", query, "-c", "default", "-c", "other")
    assert '"Northwind". --name corrects it.' in done.stderr
    assert "name: sounds the same" in done.stdout
    lines = run(home, "search", "--name", "kwagga", "--name", "okapi", "--json").stdout.splitlines()
    assert [json.loads(line)["hits"][0]["id"] for line in lines] == ["W2", "W3"]
