"""Jobs on a real Ray cluster of two nodes on loopback, one of which is killed."""

import contextlib
import json
import time

import psutil
import pytest

from tests.clusters import NODE, ray_cluster
from tests.pictures import logo, put
from tests.programs import free_port, items, run, started


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S", "10")
    with ray_cluster(monkeypatch) as nodes:
        yield nodes, lambda: nodes.add_node(**NODE, num_gpus=0)


def kill_when(condition, process, nodes, node):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    nodes.remove_node(node, allow_graceful=False)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output), errors


def busy(node, name):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    with contextlib.suppress(psutil.Error):
        return any(name in " ".join(child.cmdline()) for child in raylet.children(recursive=True))


def test_indexing_and_training_survive_a_lost_node(cluster, filled, register, tmp_path):
    nodes, add_node = cluster
    source, address = tmp_path / "many", f"--ray={nodes.address}"
    source.mkdir()
    for number in range(1000):
        (source / f"{number}.png").write_bytes(
            (register / "twin.png").read_bytes() + b"%d" % number
        )

    node = add_node()
    with started(filled, "index", source, address, "--json") as process:
        report, errors = kill_when(lambda: busy(node, ".submit"), process, nodes, node)
    assert "A worker was lost" in errors
    assert (report["added"], report["failed"], len(items(filled))) == (1000, [], 1081)

    node, out = add_node(), tmp_path / "encoder"
    training = "train", register, "--preset=tiny", "--epochs=40", f"--out={out}", "--workers=2"
    with started(filled, *training, address, "--json") as process:
        report, _ = kill_when(
            lambda: any(out.glob("checkpoints/*/state.json")), process, nodes, node
        )
    assert len(report["history"]) == 40
    assert len(list(out.glob("checkpoints/*/bank-*"))) == 1


def test_a_cluster_that_is_not_there(filled, tmp_path):
    source = put(tmp_path / "new", new=logo("nike", "green"))
    done = run(filled, "index", source, f"--ray=127.0.0.1:{free_port()}", code=1)
    assert "Cannot join the Ray cluster" in done.stderr
