import re
from importlib.metadata import version

import pytest
from PIL import Image

from lookalike import Client, ItemId
from tests.pictures import logo, put
from tests.programs import address_of, lines, run, started


def imported(done):
    return set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def test_index_on_one_cpu_reports_what_it_skipped_and_nothing_else(
    settings, indexed, tiny_folder, tmp_path
):
    source = put(tmp_path / "marks", a=logo("nike"), b=logo("puma"))
    (source / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    done = run(settings, "index", source, "--encoder", tiny_folder, "--cpus=1", "--json")
    [report] = lines(done)
    [failure] = report["failed"]
    assert [report[key] for key in ("added", "updated", "unchanged", "removed", "total")] == [
        2,
        0,
        0,
        0,
        2,
    ]
    messages = [
        line for line in done.stderr.splitlines() if not line.startswith(("Encoding", "Building"))
    ]
    assert messages == [f"Skipped cut.jpg: {failure['reason']}."]


def test_search_answers_each_query_and_fails_if_one_did(indexed, register):
    done = run(
        indexed,
        "search",
        register / "twin.png",
        "gone.png",
        "--id=red/nike.png",
        "-k2",
        "--json",
        code=1,
    )
    image, gone, stored = lines(done)
    assert [(hit["id"], hit["score"], hit["metadata"]) for hit in image["hits"]] == [
        ("plain/apple.png", 1, {}),
        ("twin.png", 1, {}),
    ]
    assert gone == {
        "query": "gone.png",
        "error": "the file cannot be read: No such file or directory",
    }
    assert stored["hits"][0]["item_view"]["kind"] == "whole"


def test_search_with_an_examiners_options(described, register, tmp_path):
    options = "--crop=0,0,200,200", "--where=status=live", "--min-score=0.5", "--fold", "--report"
    done = run(described, "search", register / "named/apple.png", *options, tmp_path / "r.csv")
    header, hit, copy = done.stdout.splitlines()[:3]
    assert header.split()[8:11] == ["id", "serial", "owner"]
    assert "plain/apple.png" in hit
    assert "twin.png" in copy
    assert "3 records could not be searched" in done.stderr
    assert "status=live and crop" in (tmp_path / "r.csv").read_text()


def test_a_warm_search_imports_neither_ray_nor_torch(indexed, tmp_path):
    query = put(tmp_path, query=logo("nike", "green")) / "query.png"
    done = run(indexed, "search", query, "--runtime=openvino", PYTHONPROFILEIMPORTTIME="1")
    assert "nike.png" in done.stdout.splitlines()[1]
    assert imported(done) & {"ray", "torch", "openvino"} == {"openvino"}


def test_help_imports_nothing_heavy(settings):
    done = run(settings, "--help", PYTHONPROFILEIMPORTTIME="1")
    assert imported(done) & {"numpy", "grpc", "pydantic", "typer"} == {"typer"}


def test_evaluate(indexed, searcher, brands, tmp_path):
    labels = tmp_path / "brands.csv"
    labels.write_text("path,group\n" + "".join(f"{x.id},{x.group}\n" for x in brands.labels))
    [line] = lines(run(indexed, "evaluate", labels, "--protocol=metu", "--per-query", "--json"))
    expected = searcher.evaluate(brands, "metu")
    for key in ("query_set", "queries", "map", "map_at_100", "nar", "nar_std", "recall_at_1"):
        assert line[key] == getattr(expected, key)
    assert len(line["per_query"]) == 80
    assert f"{searcher.evaluate(brands).map:.3f}" in run(indexed, "evaluate", labels).stdout


def test_collections(indexed):
    [listed] = lines(run(indexed, "collections", "list", "--json"))
    assert (listed["name"], listed["items"], listed["images"]) == ("default", 81, 80)
    assert "tiny" in run(indexed, "collections", "show", "default").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search"], "Give an image"),
        (["search", "--id=a"], "lookalike index FOLDER"),
        (["search", "--id=a", "--report=a.docx"], "PDF, HTML or CSV"),
        (["index"], "Give a folder"),
        (["index", "nowhere"], "no folder or file"),
        (["index", ".", "--runtime=cuda"], "'openvino' or 'torch'"),
        (["evaluate", "nowhere.csv"], "no file"),
        (["serve", "--host=0.0.0.0"], "loopback"),
    ],
)
def test_a_mistake_gets_one_sentence(settings, arguments, cause):
    [line] = run(settings, *arguments, code=1).stderr.splitlines()
    assert cause in line


def test_search_works_beside_a_server_that_stops_cleanly(indexed):
    with started(indexed, "serve", "--port=0") as server, Client(address_of(server)) as client:
        [local] = lines(run(indexed, "search", "--id=twin.png", "--json"))
        served = client.search(ItemId("twin.png"))
        assert [hit.id for hit in served.hits] == [hit["id"] for hit in local["hits"]]
        server.terminate()
        assert server.wait(10) == 0


def test_demo(settings, tmp_path):
    done = run(settings, "demo", "--out", tmp_path / "demo.png")
    header, figures = done.stdout.splitlines()
    assert header.split()[3] == "mAP"
    assert float(figures.split()[2]) > 0.88
    assert Image.open(tmp_path / "demo.png").size == (988, 930)


def test_the_version(settings):
    assert run(settings, "--version").stdout == f"lookalike {version('lookalike')}\n"
