import json
import shutil

import numpy as np
import pytest

from lookalike import Text
from lookalike.collection import Collection
from lookalike.encoders.catalogue import adjusted
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.ingest.scan import list_files
from lookalike.training.recipe import find_recipe
from lookalike_workers import retraining
from lookalike_workers.indexing.job import index
from lookalike_workers.retraining import retrain, verdict
from tests import miniatures
from tests.pictures import BRANDS, logo, plated, put
from tests.programs import items, opened

pytestmark = pytest.mark.usefixtures("shared_ray")


@pytest.fixture
def judges(brands):
    return [QuerySet("half", tuple(x for x in brands.labels if x.group in BRANDS[:10]))]


def test_a_better_encoder_is_published_with_what_arrived_meanwhile(
    settings, tiny, register, judges, tmp_path
):
    index([register], settings, encoder=adjusted(tiny, {"views": False, "side": 32}))
    arrivals, decoded = [put(tmp_path / "new", new=logo("nike", "green"))], []

    def meanwhile(stage, done, total):
        decoded.extend([total] if stage == "Decoding" else [])
        if stage == "Starting the workers" and arrivals:
            index([arrivals.pop()], settings)
            with pytest.raises(InvalidInputError, match="being retrained"):
                retrain(judges, find_recipe("tiny"), settings)

    report = retrain(judges, find_recipe("marks", {"epochs": 2}), settings, progress=meanwhile)
    assert (report.promoted, report.version, max(decoded)) == (True, "v3", 40)
    assert "new.png" in items(settings)
    with opened(settings) as searcher:
        assert searcher.evaluate(judges[0]).map == report.candidate.map["half"]
    [line] = (Collection(settings).folder.path / "retraining.jsonl").read_text().splitlines()
    assert json.loads(line)["live"]["map"] == report.live.map


def test_on_the_default_the_trained_network_is_joined_to_it(
    settings, by_default, register, tmp_path
):
    shutil.copytree(by_default.home, settings.home)
    # With two values a vector, the live version is one that joining improves on.
    source = put(tmp_path / "plated", **{f"plated-{b}": plated(b) for b in BRANDS[:4]})
    index([source], settings, changes={"whiten": 2})
    labels = (Label(f"{kind}{b}.png", b) for kind in ("", "plated-") for b in BRANDS[:4])
    pair = QuerySet("pairs", tuple(labels))
    encoded = []

    def note(stage, done, total):
        encoded.extend([total] if (stage, done) == ("Encoding", 0) else [])

    report = retrain([pair], find_recipe("distilled", {"epochs": 1}), settings, progress=note)
    assert report.promoted
    assert report.candidate.encoder.startswith("marks+distilled-")
    assert encoded == [24]  # By the trained network. The teacher's features were there.

    index([put(tmp_path / "new", again=logo("nike", side=150))], settings)
    with opened(settings) as searcher:
        assert searcher.search(Text("an apple")).hits[0].id.endswith("apple.png")
        assert {hit.id for hit in searcher.search(register / "red/nike.png", 2).hits} == {
            "nike.png",
            "again.png",
        }
        stored = searcher.item("apple.png").embedding.vectors
        fresh = searcher.embed((register / "plain/apple.png").read_bytes() + b"\0").vectors
        assert np.vdot(stored[0], fresh[0]) > 0.99


def test_a_data_sets_own_queries_are_never_trained_on(tmp_path):
    miniatures.metu(tmp_path)
    entries = list_files([tmp_path], id_prefix="us/").files
    held = {entry.id for entry in retraining._for_training(entries, []) if entry.held_out}
    assert held == {entry.id for entry in entries if "queryset" in entry.id} != set()


def test_a_worse_encoder_leaves_only_its_record(filled, judges):
    report = retrain(judges, find_recipe("tiny"), filled)
    assert (report.promoted, report.version, report.reason) == (False, "v1", "mAP falls on half")
    folder = Collection(filled).folder.path
    assert (
        len(
            [
                *folder.glob("spaces/*"),
                *folder.glob("*/features*sqlite"),
                *folder.glob("retraining*"),
            ]
        )
        == 3
    )


@pytest.mark.parametrize(
    ("a", "b", "promoted"), [(0.511, 0.5, True), (0.509, 0.5, False), (0.9, 0.499, False)]
)
def test_the_mean_must_rise_and_no_set_fall(a, b, promoted):
    assert verdict({"a": 0.5, "b": 0.5}, {"a": a, "b": b})[0] is promoted


def test_a_failed_run_is_recorded(filled):
    with pytest.raises(InvalidInputError):
        retrain([QuerySet("bad", (Label("unknown.png", "a"),))], find_recipe("tiny"), filled)
    line = json.loads((Collection(filled).folder.path / "retraining.jsonl").read_text())
    assert (line["promoted"], "unknown.png" in line["error"]) == (False, True)
