"""The jobs on a Ray that counts GPUs."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.clusters import NODE, ray_cluster
from tests.programs import lines, opened, run

PRETEND = Path(__file__).parents[1] / "pretend_gpu"
NOTICE = "PyTorch cannot use the GPU"


@pytest.fixture
def batches(monkeypatch, tmp_path):
    """Returns what PyTorch's networks have been given since the last call."""
    log = tmp_path / "batches.jsonl"
    monkeypatch.setenv("PYTHONPATH", str(PRETEND))
    monkeypatch.setenv("PRETEND_LOG", str(log))

    def taken():
        seen = [json.loads(line) for line in log.read_text().splitlines()]
        log.unlink()
        return seen

    return taken


def test_a_counted_gpu_that_cannot_be_used_costs_one_line(filled, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("path,group\nplain/nike.png,nike\nred/nike.png,nike\n")
    counted = {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "CUDA_VISIBLE_DEVICES": "99"}
    done = run(filled, "retrain", labels, "--preset=tiny", "--json", **counted)
    assert done.stderr.count(NOTICE) == 1
    [report] = lines(done)
    assert 0 < report["candidate"]["map"]["labels"] <= 1


def test_a_cluster_of_mixed_nodes_works_on_the_usable_gpus(
    batches, settings, register, tiny_folder, tmp_path, monkeypatch
):
    source = tmp_path / "many"
    source.mkdir()
    for number in range(1300):
        (source / f"{number}.png").write_bytes(
            (register / "twin.png").read_bytes() + b"%d" % number
        )
    with ray_cluster(monkeypatch) as nodes:
        nodes.add_node(**NODE, num_gpus=3)
        with monkeypatch.context() as usable:
            usable.setenv("PRETEND_GPU", "1")
            nodes.add_node(**NODE, num_gpus=2)
        address = f"--ray={nodes.address}"

        indexing = "index", source, register, f"--encoder={tiny_folder}", "--set=whiten=0"
        done = run(settings, *indexing, address, "--json")
        assert done.stderr.count(f"{NOTICE} on 1 of the 3 nodes") == 1
        assert (lines(done)[0]["added"], lines(done)[0]["failed"]) == (1381, [])
        seen = batches()
        assert all(each["pretending"] and len(each["gpus"]) == 1 for each in seen)
        assert 1221 <= max(each["batch"] for each in seen) < 2 * 1221  # Five million pixels.

        training = "train", register, "--preset=tiny", f"--out={tmp_path / 'out'}", address
        assert "each needs a GPU, and there are 2" in (
            run(settings, *training, "--workers=3", code=1).stderr
        )
        done = run(settings, *training, "--json")
        assert "Epoch 2: loss" in done.stderr
        seen = [each for each in batches() if each["training"]]
        assert {(x["pretending"], int(*x["gpus"]), x["batch"]) for x in seen} == {
            (True, 0, 16),
            (True, 1, 16),
        }

    with opened(settings) as built:
        stored = built.item("red/nike.png").embedding.vectors
        on_the_cpu = built.embed((register / "red/nike.png").read_bytes() + b"\0").vectors
    assert np.vdot(stored[0], on_the_cpu[0]) > 0.995
