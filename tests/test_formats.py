"""What every release so far has stored must open, whole."""

import json
import tarfile
from pathlib import Path

import pytest

from lookalike import ItemId
from lookalike.collections.collection import Collection
from lookalike.collections.manage import roll_back
from lookalike.encoders.catalogue import find_encoder
from lookalike.formats import FORMAT
from lookalike_workers.indexing.job import index
from tests.programs import items, opened


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_stored_data_opens_answers_and_can_be_updated(settings, tmp_path, number):
    with tarfile.open(Path(__file__).parent / f"fixtures/format-{number}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    answers, mark = json.loads((tmp_path / "answers.json").read_text()), tmp_path / "marks/0.png"
    expected = [[id, pytest.approx(score, abs=1e-3), cells] for id, score, cells in answers["hits"]]

    def check(searcher):
        result = searcher.search(ItemId("0.png"), 5, where="vienna=3.0")
        assert [[hit.id, hit.score, hit.metadata] for hit in result.hits] == expected
        assert (result.scope.items, result.scope.without_image, result.scope.unreadable) == (
            11,
            1,
            1,
        )
        alerts = searcher.watch("kept", [("mark", mark)], min_score=0).alerts
        assert [alert.key for alert in alerts] == [answers["alert"]]

    with opened(settings) as searcher:
        check(searcher)
        assert searcher.search(mark.read_bytes() + b"\0").hits[0].id == "0.png"
        assert searcher.item("0.png").thumbnail
        trained = searcher.version.encoder.read_weights()
    assert find_encoder(str(tmp_path / "encoder")).read_weights() == trained

    (tmp_path / "marks/empty.png").unlink()  # Trying it again would start Ray.
    report = index([tmp_path / "marks"], settings, rebuild=True)
    assert (report.unchanged, report.withheld) == (11, 1)
    roll_back(Collection(settings))
    assert len(items(settings)) == 11
    with opened(settings) as searcher:
        check(searcher)


def test_the_first_default_answers_and_one_command_moves_it(settings, register, shared_ray):
    first = Path(__file__).parent / "fixtures/marks-0.1.0"
    assert find_encoder(str(first)).record.features_key == "ef85183023eb00bb"
    index([register / "plain/nike.png", register / "plain/puma.png"], settings, encoder=str(first))
    for encoder, side, views in ((None, 144, 1), ("marks", 176, 4)):
        index([], settings, encoder=encoder)
        with opened(settings) as searcher:
            result = searcher.search(register / "red/nike.png")
            assert searcher.version.encoder.record.preparation.side == side
        assert [hit.id for hit in result.hits] == ["nike.png", "puma.png"]
        assert len(result.views) == views
