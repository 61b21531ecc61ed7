import subprocess
import sys
from contextlib import closing

import numpy as np

from lookalike.projection import unit
from lookalike.stores.edge import EdgeStore

VECTORS = unit(np.random.default_rng(0).normal(size=(4000, 32))).astype(np.float16)


def build(folder):
    with closing(EdgeStore.create(folder, 32, graph_from_kilobytes=10)) as store:
        store.add(0, VECTORS)
        store.finish()


def test_the_graph_finds_the_exact_neighbours(tmp_path):
    build(tmp_path / "store")
    probes = VECTORS[:50].astype(np.float32)
    with closing(EdgeStore.open(tmp_path / "store")) as store:
        assert store.points_in_graph == len(VECTORS)
        found = store.nearest(probes, 20).reshape(50, 20)
    exact = np.argsort(-probes @ VECTORS.T)[:, :10]
    assert np.mean([np.isin(best, row) for best, row in zip(exact, found, strict=True)]) > 0.99


def test_processes_share_a_finished_folder_and_leave_its_data_alone(tmp_path):
    def data():
        return {
            p: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file() and p.suffix != ".json"
        }

    build(tmp_path / "store")
    before = data()
    program = (
        "import sys, numpy; from lookalike.stores.edge import EdgeStore\n"
        "for _ in range(10):\n"
        "    store = EdgeStore.open(sys.argv[1])\n"
        "    assert len(store.nearest(numpy.ones((1, 32)), 5)) == 5\n"
        "    store.close()"
    )
    with closing(EdgeStore.open(tmp_path / "store")) as store:
        command = [sys.executable, "-c", program, tmp_path / "store"]
        others = [subprocess.Popen(command) for _ in range(3)]
        assert [other.wait() for other in others] == [0, 0, 0]
        assert store.nearest(VECTORS[7:8], 1).tolist() == [7]
    assert data() == before
