"""Watching a table of marks, by wording too, and finding a portfolio's watch again."""

import shutil
import sqlite3
from contextlib import closing

import pytest
import simple_icons_pack
from hypothesis import given
from hypothesis import strategies as st

from lookalike import Mark, Name, read_portfolio
from lookalike.errors import InvalidInputError
from lookalike.search.fusion import STRONG_NAME
from lookalike.text.roles import classes_in
from lookalike.watching import matching
from lookalike.watching.naming import name_of, recognise
from lookalike.watching.watch import shortened
from tests.pictures import logo, named, pack, put, saved
from tests.programs import lines, opened, run

OURS = Mark("ours", "KWIK KLEEN", metadata={"class": "3, 37", "owner": "Kwik, Inc."})


def filing(id, name, images=(), **cells):
    return Mark(id, name, images, {"class": 3, "status": "live", "owner": "Rival"} | cells)


@pytest.fixture
def collection(filled):
    with opened(filled) as opened_now:
        opened_now.put([filing("old", "QUICK CLEAN"), filing("other", "ZEBRA")])
        yield opened_now


def watched(collection, marks=(OURS,), **options):
    found = collection.watch("w", marks, **options)
    collection.acknowledge("w", [alert.key for alert in found.alerts])
    return found


def ids(collection, marks=(OURS,), **options):
    return sorted(alert.hit.id for alert in watched(collection, marks, **options).alerts)


def test_a_name_alerts_once_in_its_classes_and_not_on_its_owners_filings(collection):
    [alert] = watched(collection).alerts
    assert (alert.hit.id, alert.hit.closeness) == ("old", "very close")
    assert alert.hit.reason == collection.search(Name("KWIK KLEEN")).hits[0].reason
    collection.put(
        [
            filing("rival", "KWIK-KLEEN", **{"class": [9, 37]}),
            filing("own", "KWIK KLEEN", owner="KWIK INC"),
            filing("elsewhere", "KWIK KLEEN", **{"class": 25}),
            filing("classless", "KWIKKLEEN", **{"class": None}),
        ]
    )
    found = watched(collection)
    assert sorted(alert.hit.id for alert in found.alerts) == ["classless", "rival"]
    assert sorted(found.notes) == [
        "Hits left out as filed by the mark's own owner: 1.",
        "Hits left out as in other classes: 1.",
    ]
    assert ids(collection) == []
    collection.update("own", {"owner": "A buyer"})
    collection.update("other", {}, names="KWIK KLEENER")
    assert ids(collection) == ["other", "own"]
    wider = Mark("renamed", OURS.names, metadata=OURS.metadata | {"class": "3; 25-37"})
    assert ids(collection, [wider]) == ["elsewhere"]


def test_an_item_that_looks_and_reads_alike_is_one_alert(collection):
    ours = [Mark("ours", "ZEBRA", logo("github", side=150))]
    watched(collection, ours)
    collection.put([filing("both", "ZEBRAS", logo("github", side=140))])
    [alert] = watched(collection, ours).alerts
    assert alert.hit.score > max(alert.hit.picture_score, alert.hit.name_score) > STRONG_NAME
    assert ids(collection, [Mark("ours", "ZEBRA", "unreadable for a week.png")]) == []
    collection.put([filing("both", "ZEBRAS")])
    assert ids(collection, ours) == []
    collection.put([filing("later", "ZEBRA")])
    assert (ids(collection, ours, by="picture"), ids(collection, ours)) == ([], ["later"])


def test_an_alerted_mark_alerts_again_when_its_status_or_owner_changes(collection):
    def changes(**cells):
        collection.update("old", cells)
        return [alert.change for alert in watched(collection, where="status=live").alerts]

    assert changes(goods="soap") == [""]
    assert changes(status="LIVE", goods="wax", office_status="Filed") == []
    collection.update("old", {"status": "dead"})
    pending = collection.watch("w", [OURS], where="status=live").alerts
    assert pending == watched(collection, where="status=live").alerts
    assert [alert.change for alert in pending] == ['The status has changed from "LIVE" to "dead".']
    assert changes(status="live") == ['The status has changed from "dead" to "live".']
    assert changes(owner="Heir") == ['The owner has changed from "Rival" to "Heir".']
    assert changes(office_status="Opposed")[0].startswith("The office status has changed")
    assert changes(goods="foam") == []


def test_two_owners_of_one_name_each_get_their_alerts(collection):
    theirs = Mark("theirs", OURS.names, metadata={"owner": "Someone Else"})
    assert ids(collection) == ["old"]
    assert [alert.mark for alert in watched(collection, [theirs, OURS]).alerts] == ["theirs"]
    collection.put([filing("new", "KWIK KLEEN")])
    first, second = collection.watch("w", [OURS, theirs]).alerts
    collection.acknowledge("w", [first.key])
    assert watched(collection, [theirs]).alerts == (second,)
    assert ids(collection, [OURS, theirs]) == []


def test_a_new_owner_of_a_name_inherits_no_alerts(collection):
    assert ids(collection, [Mark("first", OURS.names)]) == ids(collection) == ["old"]


def test_columns_that_only_seem_to_be_classes_or_a_status_hide_nothing(collection):
    collection.update("old", {"Nice edition": 12, "Nice class": 25, "State": "CA"})
    assert ids(collection) == ["old"]
    collection.update("old", {"State": "NY"})
    assert ids(collection) == []


def test_a_pdfs_instalment_has_each_marks_best_and_calls_none_quiet(collection):
    marks = [OURS, Mark("zebra", "ZEBRA"), Mark("quiet", "XYLOPHONE")]
    found = shortened(collection.watch("w", marks), 1)
    assert (len(found.alerts), found.checked, found.unfinished) == (1, ("ours", "quiet"), True)


def test_a_part_of_an_absent_portfolio_does_not_take_its_watch(collection):
    marks = [OURS, Mark("zebra", "ZEBRA"), Mark("quiet", "XYLOPHONE")]
    recognise(collection.folder, "away.csv", marks, from_now=False)
    collection.watch(name_of("away.csv"), marks)
    assert recognise(collection.folder, "part.csv", marks[:1], from_now=False) is None
    assert recognise(collection.folder, "moved.csv", marks[1:], from_now=False).endswith("away.csv")


def test_erasing_a_mark_wipes_what_a_watch_knows_of_it(collection):
    collection.update("old", {"owner": "Confidential"})
    assert ids(collection) == ["old"]
    collection.remove(["old"])
    collection.erase()
    stored = b"".join(path.read_bytes() for path in collection.folder.path.glob("watches/*"))
    assert b"Confidential" not in stored
    assert b"quick clean" not in stored


def test_what_is_held_back_is_said_and_can_be_had(collection):
    found = watched(collection, from_now=True)
    assert found.alerts == ()
    assert "starts anew" in found.notes[0]
    assert "watched for: 1." in found.notes[1]
    collection.put([filing("new", "KWIK KLEEN", logo("github", side=140))])
    grown = [Mark("ours", OURS.names, logo("github", side=150), OURS.metadata)]
    assert ids(collection, grown, from_now=True) == ["new"]  # Its name was watched before.
    assert {"old", "plain/github.png"} <= set(ids(collection, grown, held_back=True))
    assert ids(collection, grown, held_back=True) == []


def test_a_watch_finds_the_names_that_a_search_finds(collection, monkeypatch):
    icons = (each for each in vars(simple_icons_pack).values() if type(each).__name__ == "Icon")
    names = sorted(icon.title for icon in icons)
    collection.put(Mark(f"N{number}", name) for number, name in enumerate(names))
    marks = [Mark(name, f"{name[:-1]}x") for name in names[::150] if len(name) > 4]
    alerts = {(alert.mark, alert.hit.id) for alert in collection.watch("w", marks).alerts}
    expected = {
        (mark.id, hit.id)
        for mark in marks
        for hit in collection.search(Name(mark.names)).hits
        if hit.false_matches <= 6 or hit.score >= STRONG_NAME
    }
    assert len(expected) > len(marks) / 2
    assert alerts == expected
    monkeypatch.setattr(matching, "_SAMPLED_WORDINGS", 1000)
    sampled = {(alert.mark, alert.hit.id) for alert in collection.watch("v", marks).alerts}
    assert len(sampled & expected) > 0.8 * len(expected)


def test_the_words_in_a_watched_image_find_word_marks(by_default, settings):
    shutil.copytree(by_default.home, settings.home)
    with opened(settings) as collection:
        image = saved(named("shell", "Brightwater"))
        watched(collection, {"ours": image})
        collection.put([Mark("W1", "BRITEWATER"), Mark("W2", "ZEBRA")])
        assert ids(collection, {"ours": image}) == ["W1"]
        assert ids(collection, [Mark("ours", "Brightwater", image)]) == []


def test_a_ledger_from_before_names_carries_on(collection):
    ours = {"ours": saved(logo("github", side=150))}
    collection.put([filing(id, "", logo("github", side=140)) for id in ("told", "pending")])
    *delivered, pending = sorted(
        collection.watch("w", ours).alerts, key=lambda a: a.hit.id == "pending"
    )
    collection.acknowledge("w", [alert.key for alert in delivered])
    with closing(sqlite3.connect(collection.folder.path / "watches/w.sqlite")) as ledger:
        ledger.executescript(
            "DROP TABLE told; DROP TABLE claims; DROP TABLE held; UPDATE seen SET filters = '()';"
            "ALTER TABLE seen DROP marks; ALTER TABLE matches DROP wording"
        )
    worded = [Mark("ours", "ZEBRA", ours["ours"])]
    assert watched(collection, worded).alerts == (pending,)
    assert ids(collection, worded, held_back=True) == ["other"]
    collection.update("told", {"status": "dead"})
    assert ids(collection, ours) == ["told"]


@pytest.mark.parametrize(
    "text",
    [
        'name,image,classes,owner\nACME,logos/a.png,"9, 35",Acme Ltd\nAPEX,,,\n',
        "Our marks\n\nMark;Logo;Class;Applicant\r\nACME;logos\\a.png;9, 35;Acme Ltd\r\n"
        ";;;\r\nAPEX;-;;\r\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "Ours.CSV").write_text(text, "utf-16")
    acme, apex = read_portfolio(tmp_path / "Ours.CSV")
    assert (acme.names, acme.images) == (["ACME"], [tmp_path / "logos/a.png"])
    assert list(acme.metadata.values()) == ["9, 35", "Acme Ltd"]
    assert (apex.id, apex.images) == ("APEX", [])


@given(st.sets(st.integers(1, 45), min_size=1), st.sampled_from([",", "; ", " ", " and ", "/"]))
def test_classes_are_read_with_any_separator(classes, separator):
    assert classes_in("Class " + separator.join(f"{each:03}" for each in classes)) == classes


@pytest.mark.parametrize("cell", ["9.1", "46", "0", "12-9", "all", "935", "2024-09-03"])
def test_unclear_classes_narrow_nothing(collection, cell):
    found = watched(collection, [Mark("ours", "KWIK KLEEN", metadata={"class": cell})])
    assert len(found.alerts) == 1
    assert found.notes[-1].endswith(f"no list such as 9; 35: ours ({cell!r}).")


def test_all_that_cannot_be_used_is_reported(collection, tmp_path):
    (tmp_path / "t.csv").write_text("name,image,owner\nZEBRA,lost.png,\n,,Nobody\n")
    found = watched(collection, read_portfolio(tmp_path / "t.csv"))
    assert [alert.hit.id for alert in found.alerts] == ["other"]
    assert list(found.failed) == ["An image of ZEBRA", "line 3"]
    findings = found.findings(read_portfolio(tmp_path / "t.csv"))
    assert b"Not searched: the file cannot be read" in collection.report(findings)
    files = {"a.png": saved(logo("nike")), "b.docx": b"PK", "Thumbs.db": b"", ".DS_Store": b""}
    (folder := tmp_path / "folder").mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    for source in (folder, pack(tmp_path / "ours.zip", files)):
        found = watched(collection, read_portfolio(source))
        assert (found.checked, list(found.failed)) == (("a.png",), ["b.docx"])
    (tmp_path / "t.csv").write_text("name,Bild\nACME,acme.PNG\n")
    with pytest.raises(InvalidInputError, match="images under 'Bild'"):
        read_portfolio(tmp_path / "t.csv")
    (tmp_path / "t.csv").write_text("name,mark\nAcme Ltd,ACME\n")
    with pytest.raises(InvalidInputError, match="either may be the mark's name"):
        read_portfolio(tmp_path / "t.csv")


def test_a_portfolio_that_moves_keeps_its_watch(collection, filled, tmp_path):
    def watch(folder, *options):
        done = run(filled, "watch", folder, "--min-score=0.95", "--json", *options)
        return [alert["id"] for alert in lines(done)], done.stderr

    first = put(tmp_path / "first", ours=logo("github", side=150))
    assert "starts anew" in watch(first, "--from-now")[1]
    folder = first
    (tmp_path / "second").mkdir()
    run(filled, "watch", tmp_path / "second", code=1)  # A failed run leaves no watch behind.
    (tmp_path / "second").rmdir()
    for week, name in enumerate(("second", "first")):
        collection.put([filing(f"week {week}", "", logo("github", side=150))])
        folder = folder.rename(tmp_path / name)
        alerts, said = watch(folder, "--from-now")
        assert alerts == [f"week {week}"]
        assert "carries on the watch" in said
    alerts, said = watch(shutil.copytree(first, tmp_path / "another client"))
    assert {"week 0", "week 1"} <= set(alerts)
    assert "starts anew" in said
    assert watch(first, "--report", tmp_path / "quiet.html")[0] == []
    assert (
        "nothing to report</h2>\n  <ul><li><bdi>ours.png" in (tmp_path / "quiet.html").read_text()
    )
