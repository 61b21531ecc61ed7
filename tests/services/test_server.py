import dataclasses

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from lookalike import Client, Cover, Crop, Finding, ItemId, LookalikeError, Mark, Part, Text
from lookalike.errors import InvalidInputError, NotFoundError, UnavailableError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike_services.serving import SERVICE, serving
from tests.pictures import logo, named, saved


def on_port(settings, port=0):
    return serving(settings.model_copy(update={"port": port}))


@pytest.fixture(scope="module")
def searcher(examiner):
    return examiner


@pytest.fixture(scope="module")
def address(described):
    with on_port(described) as address:
        yield address


@pytest.fixture
def client(address):
    with Client(address) as client:
        yield client


def gist(result):
    return [
        (h.id, pytest.approx(h.score), h.query_view.kind, h.item_view.kind) for h in result.hits
    ]


def test_the_server_answers_as_the_library_does(client, searcher, brands, register):
    image = saved(named("nike"))
    for query in (image, register / "twin.png", ItemId("red/puma.png"), client.embed(image)):
        assert gist(client.search(query, 20)) == gist(searcher.search(query, 20))
    assert client.search(image).version == "v2"
    assert client.evaluate(brands, "metu") == searcher.evaluate(brands, "metu")
    assert client.collections() == [searcher.info()]
    remote, local = client.item("named/nike.png"), searcher.item("named/nike.png")
    assert (remote.digest, remote.thumbnail) == (local.digest, local.thumbnail)
    assert remote.embedding.views == local.embedding.views


def test_an_examiners_options_travel_whole(client, searcher):
    image = saved(named("apple"))
    options = {"where": ["status=live", "class!=25"], "min_score": 0.1, "fold": True}
    for query in (Crop(image, (0, 0, 200, 200)), Part(ItemId("named/apple.png"), "figure")):
        result = searcher.search(query, **options)
        assert client.search(query, **options) == result
        assert list(client.search_many([query], **options)) == [result]
        findings = [Finding("ours", query, result)]
        assert client.report(findings, "labels") == searcher.report(findings, "labels")
        assert client.report(findings).count(b"data:image") == 1 + len(result.hits)
    assert client.item("twin.png").metadata["serial"] == "09999"


def test_a_watch_repeats_its_alerts_until_they_are_acknowledged(client, register, tmp_path):
    marks = [("ours", register / "twin.png"), ("lost", tmp_path / "lost.png"), ("junk", b"junk")]
    found = client.watch("remote", marks, where="owner~twin")
    assert [(alert.mark, alert.hit.id) for alert in found.alerts] == [("ours", "twin.png")]
    assert list(found.failed) == ["junk", "lost"]
    assert client.watch("remote", marks, where="owner~twin") == found
    client.acknowledge("remote", [found.alerts[0].key])
    assert not client.watch("remote", marks, where="owner~twin").alerts


def test_a_portfolio_of_marks_is_watched_and_reported_as_it_is_locally(client, examiner, register):
    marks = [
        Mark("Cafe\u0301", "APPLE", register / "twin.png", {"class": 1, "owner": "Us"}),
        Mark("lost", "ACME", register / "lost.png"),
    ]
    found = client.watch("table", marks)
    assert found == examiner.watch("table", marks)
    assert [(alert.mark, alert.hit.id) for alert in found.alerts][:1] == [(marks[0].id, "twin.png")]
    assert (found.checked, list(found.failed)) == ((marks[0].id, "lost"), ["An image of lost"])
    assert b"Our client" in client.report(found.findings(marks), cover=Cover(client="Our client"))
    with pytest.raises(InvalidInputError, match="A portfolio holds"):
        client.watch("table", [7])


def test_a_batch_keeps_its_order_and_survives_bad_queries(client, brands, tmp_path):
    ids = [label.id for label in brands.labels]
    queries = [b"junk", tmp_path / "missing.png", *map(ItemId, ids), ItemId("nothing")]
    junk, missing, *results, nothing = client.search_many(queries, 1)
    assert [result.hits[0].id for result in results] == ids
    assert isinstance(junk, InvalidInputError)
    assert isinstance(missing, InvalidInputError)
    assert isinstance(nothing, NotFoundError)


def test_an_image_past_the_default_message_size_is_taken(client):
    large = saved(logo("nike", side=1400, page=(1500, 1500)), "BMP")
    assert client.search(large, 1).hits[0].id.endswith("nike.png")


def stale(client):
    return dataclasses.replace(client.item("twin.png").embedding, space="older")


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda c: c.search(b"junk"), "INVALID_ARGUMENT"),
        (lambda c: c.search(Text("a lion")), "INVALID_ARGUMENT"),
        (lambda c: c.search(ItemId("twin.png"), where="colour=red"), "INVALID_ARGUMENT"),
        (lambda c: c.watch("../x", []), "INVALID_ARGUMENT"),
        (lambda c: c.report([]), "INVALID_ARGUMENT"),
        (lambda c: c.embed(b""), "INVALID_ARGUMENT"),
        (lambda c: c.search(ItemId("twin.png"), 0), "INVALID_ARGUMENT"),
        (lambda c: c.search(ItemId("twin.png"), 1001), "INVALID_ARGUMENT"),
        (lambda c: c.evaluate(QuerySet("x", (Label("gone", "a"),))), "INVALID_ARGUMENT"),
        (lambda c: c.search(ItemId("商" * 50_000)), "NOT_FOUND"),
        (lambda c: c.item("../../published.txt"), "NOT_FOUND"),
        (lambda c: c.search(stale(c)), "FAILED_PRECONDITION"),
    ],
)
def test_status_codes(client, call, code):
    with pytest.raises(LookalikeError) as caught:
        call(client)
    assert caught.value.__cause__.code().name == code


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        (pb.SearchRequest(), "INVALID_ARGUMENT"),
        (pb.SearchRequest(collection="../x", id="a"), "INVALID_ARGUMENT"),
        (pb.SearchRequest(collection="other", id="a"), "NOT_FOUND"),
        (pb.SearchRequest(embedding={"vectors": [{"values": [1]}, {}]}), "INVALID_ARGUMENT"),
    ],
)
def test_status_codes_of_raw_requests(address, request_, code):
    with grpc.insecure_channel(address) as channel, pytest.raises(grpc.RpcError) as caught:
        LookalikeServiceStub(channel).Search(request_)
    assert caught.value.code().name == code


def test_health_and_reflection(address):
    with grpc.insecure_channel(address) as channel:
        health = health_pb2_grpc.HealthStub(channel)
        for service in ("", SERVICE):
            reply = health.Check(health_pb2.HealthCheckRequest(service=service))
            assert reply.status == reply.SERVING
        assert SERVICE in ProtoReflectionDescriptorDatabase(channel).get_services()


def test_a_busy_port_is_refused(indexed, address):
    port = int(address.rpartition(":")[2])
    with pytest.raises(UnavailableError, match="busy"), on_port(indexed, port):
        pass
