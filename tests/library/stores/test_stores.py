import os
import socket
import subprocess
import sys
import uuid
from contextlib import closing

import numpy as np
import pytest
from qdrant_client import QdrantClient

from lookalike.arrays import unit
from lookalike.errors import UnavailableError
from lookalike.index.stores.edge import EdgeStore
from lookalike.index.stores.server import ServerStore, connect
from lookalike.settings import Settings

VECTORS = unit(np.random.default_rng(0).normal(size=(4000, 32))).astype(np.float16)


@pytest.fixture(autouse=True)
def small_graphs(monkeypatch):
    monkeypatch.setattr("lookalike.index.stores.edge.GRAPH_FROM_KILOBYTES", 10)


def build(folder):
    with closing(EdgeStore.create(folder, 32)) as store:
        store.add(0, VECTORS)
        store.finish()


@pytest.fixture(params=["edge", "local mode", "server"])
def store(request, tmp_path):
    """Set TEST_QDRANT_URL, and perhaps TEST_QDRANT_KEY, to include a live server."""
    if request.param == "edge":
        with closing(EdgeStore.create(tmp_path / "store", 32)) as edge:
            yield edge
        return
    if request.param == "local mode":
        client = QdrantClient(":memory:")
    elif url := os.environ.get("TEST_QDRANT_URL"):
        client = connect(url, Settings(qdrant_key=os.environ.get("TEST_QDRANT_KEY")))
    else:
        pytest.skip("TEST_QDRANT_URL is not set")
    with closing(ServerStore(client, f"test-{uuid.uuid4().hex}")) as server:
        server.create(32, shards=2, replicas=1)
        yield server
        server.drop()


def test_a_store_finds_the_exact_neighbours(store):
    store.add(0, VECTORS[:3000])
    store.finish()
    store.add(3000, VECTORS[3000:])
    store.finish()
    probes = VECTORS[::80].astype(np.float32)
    pairs = zip(np.argsort(-probes @ VECTORS.T)[:, :10], store.nearest(probes, 20), strict=True)
    assert np.mean([np.isin(exact, found) for exact, found in pairs]) > 0.99
    if isinstance(store, EdgeStore):
        assert store._shard.info().indexed_vectors_count == len(VECTORS)


def test_a_point_is_replaced_by_its_id_and_a_short_store_gives_all(store):
    store.add(0, VECTORS[:3])
    store.add(1, VECTORS[9:10])
    store.finish()
    [found] = store.nearest(VECTORS[9:10], 10)
    assert (found[0], sorted(found)) == (1, [0, 1, 2])


def test_an_unreachable_server_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=f"{url} is out of reach"):
            ServerStore(connect(url, Settings()), "x").nearest(VECTORS[:1], 1)


def test_processes_share_a_finished_folder_and_leave_its_data_alone(tmp_path):
    def data():
        return {
            p: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file() and p.suffix != ".json"
        }

    build(tmp_path / "store")
    before = data()
    program = (
        "import sys, pathlib, numpy; from lookalike.index.stores.edge import EdgeStore\n"
        "for _ in range(10):\n"
        "    store = EdgeStore.open(pathlib.Path(sys.argv[1]))\n"
        "    assert len(store.nearest(numpy.ones((1, 32)), 5)[0]) == 5\n"
        "    store.close()"
    )
    with closing(EdgeStore.open(tmp_path / "store")) as store:
        command = [sys.executable, "-c", program, tmp_path / "store"]
        others = [subprocess.Popen(command) for _ in range(3)]
        assert [other.wait() for other in others] == [0, 0, 0]
        assert store.nearest(VECTORS[7:8], 1)[0].tolist() == [7]
    assert data() == before
