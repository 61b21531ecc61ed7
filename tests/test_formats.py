"""What every release so far has stored must open, whole."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from lookalike import ItemId, Text
from lookalike.encoders.catalogue import find_encoder
from lookalike.errors import DamagedError
from lookalike.formats import FORMAT
from lookalike_workers.indexing.job import index
from lookalike_workers.pool import Pool
from tests.programs import environment, items, opened, versions


def unpack(name, folder):
    with tarfile.open(Path(__file__).parent / f"fixtures/{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "answers.json").read_text())


def check(settings, answers):
    searcher, mark = opened(settings), settings.home.parent / "marks/0.png"
    expected = [[id, pytest.approx(score, abs=1e-3), cells] for id, score, cells in answers["hits"]]
    result = searcher.search(ItemId("0.png"), 5, where="vienna=3.0")
    assert [[hit.id, hit.score, hit.metadata] for hit in result.hits] == expected
    scope = result.scope.items, result.scope.without_image, result.scope.unreadable
    assert list(scope) == answers.get("scope", [11, 1, 1])
    alerts = searcher.watch("kept", [("mark", mark)], min_score=0).alerts
    assert [alert.key for alert in alerts] == [answers["alert"]]
    assert searcher.item("0.png").thumbnail


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_stored_data_opens_answers_and_can_be_updated(settings, tmp_path, monkeypatch, number):
    answers, marks = unpack(f"format-{number}", tmp_path), tmp_path / "marks"
    monkeypatch.setattr(Pool, "start", lambda _: pytest.fail("It encodes."))
    check(settings, answers)
    searcher = opened(settings)
    assert searcher.search((marks / "0.png").read_bytes() + b"\0").hits[0].id == "0.png"
    trained = searcher.snapshot().encoder.read_weights()
    assert find_encoder(str(tmp_path / "encoder")).read_weights() == trained
    assert searcher.rollback(dry_run=True).restored == ("11.png",)

    (marks / "empty.png").unlink()
    report = index([marks], settings, rebuild=True)
    assert (report.unchanged, report.withheld) == (11, 1)
    searcher.rollback()
    check(settings, answers)

    shutil.copy(marks / "0.png", marks / "12.png")
    assert index([marks], settings, restore=True).added == 2
    for id, serial in (("11.png", "00011"), ("12.png", "00012")):  # Withdrawn, and waiting.
        assert searcher.item(id).metadata["serial"] == serial
    for id, (names, images) in answers.get("marks", {}).items():
        assert [list(searcher.item(id).names), list(searcher.item(id).images)] == [names, images]


@pytest.mark.skipif(os.name != "posix", reason="It takes POSIX signals.")
def test_the_migration_survives_a_kill_at_each_stage(settings, tmp_path):
    answers, folder = unpack("format-1", tmp_path), opened(settings).folder
    stages = "appending", "applying", "converting features", "leaving format 1", "removing format 1"
    for stage in stages:
        doomed = [sys.executable, "-m", "tests.doomed", stage, "open", ""]
        assert subprocess.call(doomed, env=environment(settings)) == -signal.SIGKILL
        assert (folder.path / "versions/v2/items.sqlite").exists()
    check(settings, answers)
    assert (versions(settings), len(items(settings))) == (["v2", "v1"], 11)
    assert not (folder.path / "versions").exists()


@pytest.mark.parametrize("name", ["vectors.f16", "items.sqlite"])
def test_a_damaged_collection_of_format_1_loses_nothing_more(settings, tmp_path, name):
    unpack("format-1", tmp_path)
    (live := opened(settings).folder.path / "versions/v2").joinpath(name).write_bytes(b"cut")
    with pytest.raises(DamagedError, match=r"--rebuild|delete its folder"):
        opened(settings).snapshot()
    if name == "items.sqlite":
        shutil.rmtree(live)
    index([], settings, rebuild=True)
    assert len(items(settings)) == (12 if name == "items.sqlite" else 11)
    assert versions(settings)[0] == "v3"


def test_words_find_marks_under_a_projection_that_has_no_regression(settings, tmp_path):
    answers = unpack("format-1-without-regression", tmp_path)
    for words, id in answers.items():
        assert opened(settings).search(Text(words)).hits[0].id == id


def test_the_first_default_answers_and_one_command_moves_it(settings, register, shared_ray):
    first = Path(__file__).parent / "fixtures/marks-0.1.0"
    assert find_encoder(str(first)).record.features_key == "ef85183023eb00bb"
    index([register / "plain/nike.png", register / "plain/puma.png"], settings, encoder=str(first))
    for encoder, side, views in ((None, 144, 1), ("marks", 176, 4)):
        index([], settings, encoder=encoder)
        with opened(settings) as searcher:
            result = searcher.search(register / "red/nike.png")
            assert searcher.snapshot().encoder.record.preparation.side == side
        assert [hit.id for hit in result.hits] == ["nike.png", "puma.png"]
        assert len(result.views) == views
