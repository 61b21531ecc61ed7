import json

import pytest

from lookalike.collections.collection import Collection
from lookalike.encoders.catalogue import adjusted
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import QuerySet
from lookalike.training.recipe import find_recipe
from lookalike_workers.indexing.job import index
from lookalike_workers.retraining import retrain, verdict
from tests.pictures import BRANDS, logo, put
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
    [line] = (Collection(settings).folder / "retraining.jsonl").read_text().splitlines()
    assert json.loads(line)["live"]["map"] == report.live.map


def test_a_worse_encoder_leaves_only_its_record(filled, judges):
    report = retrain(judges, find_recipe("tiny"), filled)
    assert (report.promoted, report.version, report.reason) == (False, "v1", "mAP falls on half")
    folder = Collection(filled).folder
    assert (
        len([*folder.glob("versions/*"), *folder.glob("features/*"), *folder.glob("retraining*")])
        == 3
    )


@pytest.mark.parametrize(
    ("a", "b", "promoted"), [(0.511, 0.5, True), (0.509, 0.5, False), (0.9, 0.499, False)]
)
def test_the_mean_must_rise_and_no_set_fall(a, b, promoted):
    assert verdict({"a": 0.5, "b": 0.5}, {"a": a, "b": b})[0] is promoted
