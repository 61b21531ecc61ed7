import subprocess

import pytest

from lookalike.collection import Collection
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.limits import DEFAULT_FALSE_MATCHES
from lookalike.search.scoring import COPY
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
    collection.rollback()
    assert alerts(filled) == []
    index([source], filled)
    assert alerts(filled) == ["a.png", "copy.png"]
    index([], filled, rebuild=True)
    assert alerts(filled) == []
    index([put(source, b=logo("github"))], filled)
    assert alerts(filled) == ["b.png"]
    collection.rollback()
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


def test_by_default_a_watch_goes_by_false_matches(filled):
    with opened(filled) as searcher:
        hits = searcher.search(MARKS["ours"], 1000, min_score=0).hits
    for most, asked in ((DEFAULT_FALSE_MATCHES, None), (2000, 2000)):
        expected = [h.id for h in hits if h.false_matches <= most or h.score >= COPY]
        found = alerts(filled, acknowledge=False, min_score=None, max_false_matches=asked)
        assert "plain/github.png" in found
        assert found == sorted(expected)
    assert len(alerts(filled, min_score=None)) < len(found)


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [((0.5, 5), "not both"), ((None, 0), "above 0"), ((None, float("nan")), "above 0")],
)
def test_a_watch_takes_one_valid_bound(searcher, bounds, cause):
    with pytest.raises(InvalidInputError, match=cause):
        searcher.watch("w", MARKS, min_score=bounds[0], max_false_matches=bounds[1])


def test_from_now_holds_when_a_watch_goes_over_to_false_matches(filled, register):
    loose = {"min_score": None, "max_false_matches": 3000}
    assert alerts(filled, from_now=True) == alerts(filled, from_now=True, **loose) == []
    index([register / "plain/github.png"], filled)
    assert alerts(filled, **loose) == ["github.png"]


def test_too_many_alerts_come_in_instalments_with_each_marks_best_first(filled, monkeypatch):
    marks = MARKS | {"other": saved(logo("nike", "#222"))}
    expected = alerts(filled, marks, acknowledge=False, min_score=0.4)
    monkeypatch.setattr(watch, "ALERTS_PER_RUN", 2)
    with opened(filled) as searcher:
        assert searcher.watch("w", marks, min_score=0.4).unfinished
    runs = list(iter(lambda: alerts(filled, marks, min_score=0.4), []))
    assert runs[0] == ["plain/github.png", "plain/nike.png"]
    assert sorted(id for run in runs for id in run) == expected


def test_too_many_matches_are_refused_and_nothing_is_lost(filled, monkeypatch):
    monkeypatch.setattr(watch, "MAX_WATCH_MATCHES", 10)
    with pytest.raises(InvalidInputError, match="more than 10 matches"):
        alerts(filled, min_score=0)
    assert "plain/github.png" in alerts(filled)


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
