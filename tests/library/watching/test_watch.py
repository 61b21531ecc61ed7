import subprocess

import pytest

from lookalike.collections import manage
from lookalike.collections.collection import Collection
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.watching import watch
from lookalike_workers.indexing.job import index
from tests.pictures import logo, put, saved
from tests.programs import PROGRAM, environment, lines, opened, run

MARKS = {"ours": saved(logo("github", "#222")), "junk": b"junk"}


def alerts(settings, marks=MARKS, acknowledge=True, min_score=0.9, **options):
    with opened(settings) as searcher:
        found = searcher.watch("w", marks, min_score=min_score, **options)
        searcher.acknowledge("w", [alert.key for alert in found.alerts if acknowledge])
    return sorted(alert.hit.id for alert in found.alerts)


def test_a_watch_agrees_with_a_search_and_reports_once(filled):
    with opened(filled) as searcher:
        hits = searcher.search(MARKS["ours"], 1000, min_score=0.4).hits
        assert list(searcher.watch("other", MARKS.items()).failed) == ["junk"]
    expected = sorted(hit.id for hit in hits)
    assert len(expected) > 2
    assert alerts(filled, acknowledge=False, min_score=0.4) == expected
    assert sorted(alerts(filled) + alerts(filled, min_score=0.4)) == expected
    assert alerts(filled, min_score=0.4) == []


def test_no_alert_is_lost_or_repeated_across_changes(filled, register, tmp_path):
    collection, source = Collection(filled), tmp_path / "new"
    assert alerts(filled, from_now=True) == []
    index([put(source, a=logo("github", side=150), copy=logo("github"), b=logo("nike"))], filled)
    assert alerts(filled, acknowledge=False) == ["a.png", "copy.png"]
    manage.roll_back(collection)
    assert alerts(filled) == []
    index([source], filled)
    assert alerts(filled) == ["a.png", "copy.png"]
    index([], filled, rebuild=True)
    assert alerts(filled) == []
    index([put(source, b=logo("github"))], filled)
    assert alerts(filled) == ["b.png"]
    manage.roll_back(collection)
    assert alerts(filled) == []
    index([source], filled)
    assert alerts(filled) == []
    assert "twin.png" in alerts(filled, MARKS | {"new": (register / "twin.png").read_bytes()})


def test_an_item_is_reported_when_its_record_comes_to_pass(filled, tmp_path):
    for status, expected in (("pending", []), ("live", ["plain/github.png"]), ("LIVE", [])):
        (tmp_path / "m.csv").write_text(f"path,status\nplain/github.png,{status}\n")
        index([], filled, metadata=tmp_path / "m.csv")
        assert alerts(filled, where="status=live") == expected


def test_a_mark_that_was_away_catches_up(filled, register):
    others = {"other": register / "plain/nike.png"}
    assert alerts(filled, MARKS | others, from_now=True) == []
    index([register / "plain/github.png"], filled)
    assert alerts(filled, others, from_now=True) == []
    assert alerts(filled, MARKS | others, from_now=True) == ["github.png"]


def test_matches_that_were_never_due_do_not_block_a_watch(filled, monkeypatch):
    monkeypatch.setattr(watch, "MAX_WATCH_MATCHES", 1)
    with pytest.raises(InvalidInputError, match="--from-now"):
        alerts(filled, min_score=0.4)
    assert alerts(filled, min_score=0.4, from_now=True) == []
    assert alerts(filled) == alerts(filled, min_score=0.4) == []
    with pytest.raises(InvalidInputError, match=r"minimum score\.$"):
        alerts(filled, min_score=0.05)


def test_acknowledging_takes_one_key_and_no_unknown_watch(filled):
    with opened(filled) as searcher:
        [alert] = searcher.watch("w", MARKS.items(), min_score=0.9).alerts[:1]
        with pytest.raises(NotFoundError, match="'v'"):
            searcher.acknowledge("v", [alert.key])
        searcher.acknowledge("w", alert.key)
    assert alert.hit.id not in alerts(filled)


def test_a_watch_name_is_no_path(searcher):
    with pytest.raises(InvalidInputError, match="no watch name"):
        searcher.watch("../x", MARKS.items())


def test_the_command_loses_nothing_when_its_output_fails(filled, register, tmp_path):
    command = "watch", register / "plain", "--min-score=0.99", "--json"
    with subprocess.Popen(
        [*PROGRAM, *command], env=environment(filled), stdout=subprocess.PIPE
    ) as cut:
        cut.stdout.close()
    assert cut.returncode != 0
    found = lines(run(filled, *command, "--report", tmp_path / "watch.html"))
    assert {("apple.png", "twin.png"), ("nike.png", "plain/nike.png")} <= {
        (a["mark"], a["id"]) for a in found
    }
    assert "twin.png" in (tmp_path / "watch.html").read_text()
    assert lines(run(filled, *command, "--report", tmp_path / "watch.html")) == []
    [earlier] = tmp_path.glob("watch-*.html")
    assert "twin.png" in earlier.read_text()
