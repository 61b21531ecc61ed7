import contextlib
import hashlib
import ipaddress

import numpy as np
import psutil
import pytest

from lookalike import open_collection, read_labels
from lookalike.errors import DivergedError, InvalidInputError
from lookalike.evaluation.results import QuerySet
from lookalike.progress import unwatched
from lookalike.training.recipe import find_recipe
from lookalike_workers.indexing.job import index
from lookalike_workers.papers import attention, patterns
from lookalike_workers.training.job import train
from lookalike_workers.training.teacher import write_teacher_targets
from tests import miniatures

pytestmark = pytest.mark.usefixtures("shared_ray")


def descendants():
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            yield process, " ".join(process.cmdline()), process.net_connections()


def test_a_run_survives_a_killed_worker_and_resumes_with_another_count(
    settings, register, brands, tmp_path
):
    out, listening = tmp_path / "encoder", set()
    labels = [QuerySet("few", tuple(x for x in brands.labels if x.group in ("nike", "puma")))]

    def kill_one(stage, done, total):
        if stage == "Training" and any(out.glob("checkpoints/*/state.json")) and not listening:
            found = list(descendants())
            listening.update(
                c.laddr.ip for *_, open_ in found for c in open_ if c.status == "LISTEN"
            )
            next(process for process, name, _ in found if "RayTrainWorker" in name).kill()

    recipe = find_recipe("tiny", {"epochs": 80})
    first = train([register], recipe, out, settings, labels=labels, workers=2, progress=kill_one)
    addresses = [ipaddress.ip_address(ip) for ip in listening]
    assert {(getattr(a, "ipv4_mapped", None) or a).is_loopback for a in addresses} == {True}
    assert first.images == 80 - 8
    assert [epoch.epoch for epoch in first.history] == list(range(1, 81))
    assert first.history[-1].loss < 0.9 * max(epoch.loss for epoch in first.history)
    assert 0 < first.history[-1].maps["few"] <= 1
    assert len(list(out.glob("checkpoints/*/bank-*"))) == 2
    assert any(out.glob("tensorboard/events.*"))

    longer = train([register], find_recipe("tiny", {"epochs": 82}), out, settings, labels=labels)
    assert longer.history[:80] == first.history
    assert longer.history[80].loss == pytest.approx(first.history[-1].loss, rel=0.2)
    for other, source, cause in (
        (find_recipe("tiny", {"seed": 1}), register, "seed"),
        (find_recipe("tiny", {"epochs": 82}), register / "red", "other images"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            train([source], other, out, settings)

    index([register], settings, encoder=str(out))
    (out / "model.safetensors").unlink()  # The collection has its own copy.
    with open_collection(home=settings.home, cache=settings.cache, runtime="torch") as searcher:
        query = (register / "red/nike.png").read_bytes() + b"\0"
        assert searcher.search(query).hits[0].id == "red/nike.png"


def test_divergence_stops_the_run(settings, register, tmp_path):
    recipe = find_recipe("tiny", {"learning_rate": 1e30, "epochs": 9})
    with pytest.raises(DivergedError, match="learning_rate"):
        train([register], recipe, tmp_path / "out", settings)
    assert not (tmp_path / "out/encoder.json").exists()


def test_too_many_workers_are_refused(settings, register, tmp_path):
    with pytest.raises(InvalidInputError, match="3 workers do not fit"):
        train([register], find_recipe("tiny"), tmp_path / "out", settings, workers=3)


def test_a_folder_of_other_files_is_left_alone(settings, register):
    with pytest.raises(InvalidInputError, match="holds other files"):
        train([register], find_recipe("tiny"), register, settings)


def test_nothing_is_fitted_on_a_test_split(settings, tiny, tmp_path):
    miniatures.cub(tmp_path / "cub")
    labels = read_labels(tmp_path / "cub")
    index([tmp_path / "cub/images"], settings, encoder=tiny, id_prefix="images/")
    with (
        open_collection(home=settings.home) as searcher,
        pytest.raises(InvalidInputError, match="--hold-out"),
    ):
        searcher.evaluate(labels, "split")
    index([tmp_path / "cub"], settings)
    with open_collection(home=settings.home) as searcher:
        assert searcher.snapshot().space.fit.among == 6
        assert searcher.evaluate(labels, "split").map == 1


def test_the_attention_table(settings, tmp_path):
    miniatures.metu(tmp_path / "metu")
    (tmp_path / "metu/930k_logo_v3/0.jpg").write_text("spoilt")
    table = attention.rerun(
        tmp_path / "metu", tmp_path / "out", settings, unwatched, "tiny", {}, ["se"]
    )
    [(name, nar, published, *_)] = table.rows
    assert (name, published) == ("se", 0.056)
    assert 0 <= nar < 0.5
    assert "metu, 6 queries among 12 images (1 unreadable)" in table.notes[0]


def test_the_pooling_table_agrees_with_the_encoder(settings, tmp_path):
    miniatures.cub(tmp_path / "cub")
    changes = {"backbone": "resnet18", "side": 128}
    exact = settings.model_copy(update={"precision": "full"})
    methods, sweep = patterns.rerun(tmp_path / "cub", tmp_path / "out", exact, unwatched, changes)
    assert [row[:2] for row in methods.rows[:3]] == [
        ("global", "65.79"),
        ("local", "67.78"),
        ("fused", "68.32"),
    ]
    assert (len(sweep.rows), len(sweep.header)) == (11, 8)
    assert len(list(tmp_path.glob("out/features-*.sqlite"))) == 1

    index([tmp_path / "cub"], settings, encoder="global-local", changes=changes)
    with open_collection(home=settings.home) as searcher:
        served = searcher.evaluate(read_labels(tmp_path / "cub"), "split")
    assert f"{100 * served.scda_map_at_5:.2f}" == sweep.rows[10][5] == "100.00"


def test_each_target_is_the_teachers_vector_of_its_own_view(settings, register, tmp_path):
    names = "named/puma", "plain/nike", "red/puma", "plain/apple", "red/nike"
    paths = (register / f"{name}.png" for name in names)
    images = {hashlib.sha256(path.read_bytes()).digest(): str(path) for path in paths}
    targets = np.load(
        write_teacher_targets(
            images, find_recipe("distilled").teacher, 256, tmp_path, settings, unwatched
        )
    )
    assert targets.shape == (
        7,
        256,
    )  # The first image has three views, of which the figure is next.
    nearest = (targets @ targets.T - 2 * np.eye(7)).argmax(axis=1)
    assert nearest[[1, 3, 4, 6]].tolist() == [4, 6, 1, 3]
