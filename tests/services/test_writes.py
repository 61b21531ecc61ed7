"""Writing through a server, and the client that does it."""

import datetime
import logging
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from lookalike import Client, Crop, Finding, ItemId, Mark, Name, Text
from lookalike.collection import Collection
from lookalike.errors import ForbiddenError, InvalidInputError, NotFoundError
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike_services.serving import serving
from tests.pictures import logo, saved
from tests.programs import address_of, free_port, started


def served(settings, **changes):
    return serving(settings.model_copy(update={"port": 0, "allow_writes": True} | changes))


def test_a_mark_is_put_changed_listed_and_removed(filled, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lookalike_services"), "propagate", True)
    caplog.set_level("INFO", "lookalike_services")
    image, port = logo("nike", "green"), free_port()
    record = {"class": [9, 35], "filed": datetime.date(2024, 1, 31), "name": "Acme"}
    with served(filled, metrics_port=port) as address, Client(address) as client:
        mark = Mark("EM/1", ["Acme", "Akme"], image, record)
        written, again = client.put([mark]), client.put([mark])
        assert (written.added, again.unchanged, again.version) == (1, 1, written.version)
        assert client.search(image, where="class=35").hits[0].id == "EM/1"
        client.update("EM/1", {"Class": 25, "filed": None, "name": "Apex"})
        [listed] = client.list_marks(where="class=25").marks
        assert (listed.names, listed.metadata) == (
            ("Apex", "Akme"),
            {"class": "25", "name": "Apex"},
        )
        assert listed.images == client.item("EM/1").images != ()
        assert [client.remove("EM/1").removed for _ in range(2)] == [1, 0]
        with pytest.raises(NotFoundError):
            client.update("EM/1", {"class": 1})
        metrics = urllib.request.urlopen(f"http://127.0.0.1:{port}/").read().decode()
    assert 'lookalike_collection_items{collection="default"} 81.0' in metrics
    assert 'lookalike_writes_total{action="update",collection="default"}' in metrics
    assert '"action": "put", "collection": "default", "token": "anonymous"' in caplog.text


def test_a_collection_is_created_filled_paged_and_deleted(settings):
    ids = sorted(map(str, range(4500)))
    with served(settings) as address, Client(address, "words") as client:
        assert client.create("photos") == client.create()
        for encoder, cause in (("marks", "exists"), ("/etc", "no encoder")):
            with pytest.raises(InvalidInputError, match=cause):
                client.create(encoder)
        assert len(client.put_many(Mark(id, f"mark {id}") for id in ids)) == 5
        pages = [client.list_marks(limit=1000)]
        while pages[-1].next:
            pages.append(client.list_marks(after=pages[-1].next, limit=1000))
        assert [mark.id for page in pages for mark in page.marks] == ids
        client.delete()
        client.delete()
        assert client.collections() == []


def test_a_stream_of_writes_goes_on_after_a_bad_one(filled):
    put = pb.PutMarksRequest(marks=[pb.NewMark(id="1", names=["Acme"])])
    writes = [
        {"put": put},
        {"remove": pb.RemoveMarksRequest(ids=["unknown"])},
        {},
        {"update": pb.UpdateMarkRequest(id="1", names=pb.Names(names=["Apex"]))},
    ]
    with served(filled) as address, grpc.insecure_channel(address) as channel:
        answers = LookalikeServiceStub(channel).BatchWrite(
            pb.BatchWriteRequest(**x) for x in writes
        )
        assert [answer.error.code for answer in answers] == [
            "",
            "NOT_FOUND",
            "INVALID_ARGUMENT",
            "",
        ]
    assert Collection(filled).item("1").names == ("Apex",)


def test_a_server_takes_no_writes_unless_it_is_started_for_that(indexed):
    with served(indexed, allow_writes=False) as at, pytest.raises(ForbiddenError, match="--allow"):
        Client(at).remove(["twin.png"])


def test_no_acknowledged_write_is_lost_to_a_kill_and_the_client_retries(filled):
    port, acknowledged, stop = free_port(), [], threading.Event()
    command = "serve", f"--port={port}", "--allow-writes"

    def write(writer):
        with Client(f"127.0.0.1:{port}", retries=20) as client:
            while not stop.is_set():
                id = f"{writer}-{time.monotonic_ns()}"
                client.put([Mark(id, id)])
                acknowledged.append(id)
                assert client.search(Name(id), 1).hits[0].id == id

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, writer) for writer in range(3)]
        for enough in (20, 40):
            with started(filled, *command) as server:
                address_of(server)
                threading.Thread(target=server.stderr.read, daemon=True).start()
                while len(acknowledged) < enough and not any(each.done() for each in writers):
                    time.sleep(0.01)
                if enough == 40:
                    stop.set()
                    [each.result() for each in writers]
    assert {mark.id for mark in Collection(filled).list_marks(limit=1000).marks} >= {*acknowledged}


def test_a_stalled_watch_holds_up_no_other(filled):
    stalled = threading.Event()

    def slowly():
        yield "first", saved(logo("nike"))
        stalled.wait(60)

    with served(filled) as address, Client(address) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.watch, "slow", slowly())
        time.sleep(0.5)
        assert client.watch("quick", {"ours": logo("apple")}).alerts
        assert not slow.done()
        stalled.set()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.search(Name("a"), "5"), "`k` must be a whole number"),
        (lambda c: c.search(Name("a"), 2**40), "`k` is far out"),
        (lambda c: c.search(Name("a"), where={"class": 9}.items()), "`where` takes a text"),
        (lambda c: c.search(Name("a"), min_score="high"), "`min_score` must be"),
        (lambda c: c.search(7), "int is no image"),
        (lambda c: c.search(ItemId(7)), "`query` holds"),
        (lambda c: c.search(Text(None)), "`query` holds"),
        (lambda c: c.search(Crop(b"", "0,0,1,1")), "crop|`query`"),
        (lambda c: c.item(7), "`id` must be a text"),
        (lambda c: c.put([{"id": "1"}]), "not dict"),
        (lambda c: c.put([Mark(1)]), "is no id"),
        (lambda c: c.put([Mark("1", metadata=[1])]), "must map"),
        (lambda c: c.remove([1]), "`ids` takes"),
        (lambda c: c.evaluate("labels.csv"), "`query_set` holds"),
        (lambda c: c.report([Finding("a", None, None)]), "`findings` holds"),
        (lambda c: Client(50051), "`address` must be"),
        (lambda c: Client(token="Prüfer"), "ASCII"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, cause):
    with (
        Client(f"127.0.0.1:{free_port()}") as client,
        pytest.raises(InvalidInputError, match=cause),
    ):
        call(client)


def test_the_client_needs_only_what_its_own_distribution_declares(filled, register):
    program = """
import sys, tomllib, importlib.metadata as metadata, re
before = set(sys.modules)
import lookalike
client = lookalike.Client(sys.argv[1])
client.put([lookalike.Mark("1", "Acme", sys.argv[2], {"class": 9})])
client.report([lookalike.Finding("ours", sys.argv[2], client.search(sys.argv[2]))])
tops = {name.partition(".")[0] for name in set(sys.modules) - before}
used = {each for top in tops for each in metadata.packages_distributions().get(top, ())}
declared = tomllib.load(open("client/pyproject.toml", "rb"))["project"]["dependencies"]
print(*sorted(used - {re.split("[<=>]", each)[0] for each in declared}))
"""
    with served(filled) as address:
        command = sys.executable, "-c", program, address, register / "twin.png"
        extra = subprocess.check_output(command, text=True, cwd=__file__.partition("tests")[0])
    # gRPC brings the first, and uses its own add-ons if they are there.
    assert set(extra.split()) <= {
        "typing_extensions",
        "grpcio-tools",
        "grpcio-reflection",
        "grpcio-health-checking",
        "lookalike",
    }
