"""The server under load, behind a token, and while its collection changes."""

import json
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import grpc
import numpy as np
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from lookalike import Client, Finding, ItemId, Mark
from lookalike.collection import Collection
from lookalike.encoders.runtimes.shared import Batching
from lookalike.errors import (
    DeadlineError,
    NotFoundError,
    OverloadedError,
    UnauthenticatedError,
    UnavailableError,
)
from lookalike.evaluation.run import EvaluationRun
from lookalike.settings import Settings
from lookalike.storage.reading import Follower
from lookalike_services.server.telemetry import ADMITTED, CALLS
from lookalike_services.serving import serving
from lookalike_workers.indexing.job import index
from tests.pictures import logo, put, saved
from tests.programs import address_of, free_port, opened, run, started

TWIN = ItemId("twin.png")


def served(settings, **changes):
    return serving(Settings(home=settings.home, cache=settings.cache, port=0, **changes))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def held(monkeypatch, owner, name):
    """Make a method wait until the block ends. Yields the calls that have reached it."""
    release, calls, original = threading.Event(), [], getattr(owner, name)

    def waiting(*arguments, **options):
        calls.append(arguments)
        release.wait()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, waiting)
    try:
        yield calls
    finally:
        release.set()


def test_no_request_fails_or_mixes_versions_across_an_index_and_a_rollback(filled, tmp_path):
    source, stop = put(tmp_path / "new", new=logo("nike", "red")), threading.Event()
    queries = ItemId("red/nike.png"), saved(logo("nike", "blue"))

    def ask(client, query):
        seen = set()
        while not stop.wait(0.02):
            result = client.search(query)
            seen.add((result.version, "new.png" in [hit.id for hit in result.hits]))
        return seen

    with (
        started(filled, "serve", "--port=0") as server,
        Client(address_of(server)) as client,
        ThreadPoolExecutor() as pool,
    ):
        askers = [pool.submit(ask, client, query) for query in queries * 2]
        try:
            index([source], filled)
            assert "new.png" in run(filled, "search", "--id=new.png").stdout
            assert "1 dropped: new.png" in run(filled, "collections", "rollback").stdout
            until(lambda: client.search(TWIN).version == "v1")
        finally:
            stop.set()
        assert set().union(*(asker.result() for asker in askers)) == {("v1", False), ("v2", True)}


def test_the_old_version_answers_while_the_new_one_opens(filled, monkeypatch):
    with served(filled) as address, Client(address) as client:
        with held(monkeypatch, Follower, "_open") as calls:
            run(filled, "collections", "remove-items", "red/nike.png")
            until(lambda: calls)  # Before any call has asked for it.
            assert client.search(TWIN).version == "v1"
        until(lambda: client.search(TWIN).version == "v2")


def test_a_server_answers_from_a_change_as_soon_as_it_is_made(filled):
    port, image = free_port(), saved(logo("nike", "green"))
    with served(filled, web_port=port) as address, Client(address) as client:
        opened(filled).put(Mark("K", ["Acme", "Akme"], image, {"class": 9}))
        result = client.search(image, where="class=9,99")
        assert result == opened(filled).search(image, where="class=9,99")
        assert (result.hits[0].names, len(result.scope.unmatched)) == (("Acme", "Akme"), 1)
        url = f"http://127.0.0.1:{port}/api/v1/collections/default/thumbnails/"
        url += client.item("K").images[0]
        urllib.request.urlopen(url).close()

        opened(filled).remove("K")
        assert "K" not in [hit.id for hit in client.search(image).hits]
        with pytest.raises(NotFoundError):
            client.item("K")
        with pytest.raises(urllib.error.HTTPError, match="404"):
            urllib.request.urlopen(url)
        assert client.report([Finding("ours", None, result)]).count(b"data:image") == 0


def test_a_report_on_large_files_fits_one_message(indexed):
    large = saved(logo("nike", page=(2000, 2000)), "BMP")
    with served(indexed) as address, Client(address) as client:
        report = client.report([Finding("ours", large, client.search(large, 1))] * 6)
    assert report.count(b"<use ") >= 12


def test_the_page_shares_the_queue_and_the_metrics(indexed, monkeypatch):
    port, refused = free_port(), CALLS.labels("http.search", "RESOURCE_EXHAUSTED")._value.get
    ask = f"http://127.0.0.1:{port}/api/v1/collections/default/search", b"id=twin.png"
    with (
        served(indexed, web_port=port, concurrency=1, queue=50),
        ThreadPoolExecutor(52) as pool,
        held(monkeypatch, Collection, "search"),
    ):
        answers = [pool.submit(lambda: urllib.request.urlopen(*ask).close()) for _ in range(52)]
        assert next(as_completed(answers, 60)).exception().code == 429
    assert refused() == 1


def test_a_collection_made_anew_is_not_answered_from_the_old(filled, tiny, register):
    with served(filled) as address, Client(address) as client:
        Collection(filled).delete()
        index([register / "twin.png"], filled, encoder=tiny)
        assert len(client.search(TWIN).hits) == 1
        Collection(filled).delete()
        with pytest.raises(NotFoundError):
            client.search(TWIN)


def test_overload_is_shed_and_a_call_past_its_deadline_is_never_run(indexed, monkeypatch):
    admitted = ADMITTED.labels("query")._value.get
    with (
        served(indexed, concurrency=1, queue=1) as address,
        Client(address) as client,
        ThreadPoolExecutor() as pool,
    ):
        with held(monkeypatch, Collection, "search") as calls:
            running = pool.submit(client.search, TWIN)
            until(lambda: calls)
            with Client(address, timeout=0.5) as hasty, pytest.raises(DeadlineError):
                hasty.search(TWIN)
            until(lambda: admitted() == 1)
            waiting = pool.submit(client.search, TWIN)
            until(lambda: admitted() == 2)
            with pytest.raises(OverloadedError) as caught:
                client.search(TWIN)
        assert caught.value.__cause__.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        assert running.result() == waiting.result()
        assert len(calls) == 2


def test_an_evaluation_stalls_no_search_and_a_stop_waits_for_it(indexed, brands, monkeypatch):
    with ThreadPoolExecutor() as pool:
        server = served(indexed, concurrency=1)
        client = Client(server.__enter__())
        with held(monkeypatch, EvaluationRun, "rankings") as calls:
            evaluation = pool.submit(client.evaluate, brands)
            until(lambda: calls)
            assert client.search(TWIN).hits
            stopping = pool.submit(server.__exit__, None, None, None)
            time.sleep(0.3)
            assert not stopping.done()
        assert evaluation.result().queries == 80
        stopping.result()


def test_calls_that_wait_for_the_network_share_a_batch():
    sizes, release = [], threading.Event()

    def network(canvases):
        sizes.append(len(canvases))
        release.wait()
        return canvases * 2

    batching = Batching(network)
    with ThreadPoolExecutor(5) as pool:
        answers = [pool.submit(batching, np.full(n, n)) for n in range(1, 6)]
        until(lambda: sizes and sum(sizes) + sum(len(c) for c, _ in list(batching._waiting)) == 15)
        release.set()
    assert [answer.result().tolist() for answer in answers] == [[2 * n] * n for n in range(1, 6)]
    assert len(sizes) <= 2


def test_token_tls_and_metrics(indexed, tmp_path):
    authority, port = trustme.CA(), free_port()
    refused = CALLS.labels("Search", "UNAUTHENTICATED")._value.get() + 2
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "tls.pem"
    )
    with served(indexed, token="sesame", tls=tmp_path / "tls.pem", metrics_port=port) as address:
        with Client(address, token="sesame", tls=tmp_path / "ca.pem") as client:
            assert client.search(TWIN) == next(client.search_many([TWIN]))
            assert client.collections()[0].version == client.item("twin.png").version
        for token in (None, "guess"):
            with Client(address, token=token, tls=tmp_path / "ca.pem") as client:
                for call in (
                    lambda c: c.search(TWIN),
                    lambda c: next(c.search_many([TWIN])),
                    Client.collections,
                ):
                    with pytest.raises(UnauthenticatedError):
                        call(client)
        with Client(address, token="sesame") as plain, pytest.raises(UnavailableError):
            plain.search(TWIN)
        with grpc.secure_channel(
            address, grpc.ssl_channel_credentials(authority.cert_pem.bytes())
        ) as probe:
            assert (
                health_pb2_grpc.HealthStub(probe).Check(health_pb2.HealthCheckRequest()).status == 1
            )
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
            line = f'lookalike_calls_total{{code="UNAUTHENTICATED",method="Search"}} {refused}'
            assert line in page.read().decode()


def test_the_log_is_json_lines(indexed):
    with started(indexed, "serve", "--port=0", LOOKALIKE_LOG_CALLS="1") as server:
        with Client(address_of(server)) as client:
            client.search(TWIN)
        server.terminate()
        call, draining = map(json.loads, server.stderr)
    assert (call["method"], call["code"], draining["event"]) == ("Search", "OK", "draining")
