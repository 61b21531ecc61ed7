"""Loading the files that offices publish."""

import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike import Mark, Name
from lookalike.collection import Collection
from lookalike.errors import InvalidInputError
from lookalike.ingest.offices import documents, us
from lookalike_workers.indexing.job import index
from tests.office_files import case_file, daily, euipo, group, st66, st96
from tests.pictures import logo, pack, saved
from tests.programs import run

DETAILS = "".join(
    (
        group(
            "case-file-statements",
            "case-file-statement",
            {"type-code": "GS0091", "text": "Anvils [ and rockets ] * and magnets *"},
            {"type-code": "PM0001", "text": "AC ME"},
            {"type-code": "TLIT00", "text": 'They transliterate to "Ai Ke" and this means "top".'},
        ),
        group(
            "classifications",
            "classification",
            {"international-code": "009", "status-code": "6"},
            {"international-code": "025", "status-code": "2"},
        ),
        group("design-searches", "design-search", {"code": "260921"}),
        group(
            "case-file-owners",
            "case-file-owner",
            {"party-type": "10", "party-name": "First Ltd"},
            {"party-type": "40", "party-name": "Acme & Co"},
        ),
    )
)


@pytest.fixture
def load(settings, tiny, tmp_path):
    """Writes each file, and indexes them in one run."""

    def loading(files, collection="default", **options):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            if isinstance(data, dict):
                pack(tmp_path / name, data)
            else:
                (tmp_path / name).write_bytes(data)
        sources = dict.fromkeys(tmp_path / name.partition("/")[0] for name in files)
        own = settings.model_copy(update={"collection": collection})
        return index(list(sources), own, encoder=tiny, **options)

    return loading


def marks(settings, collection="default"):
    return {mark.id: mark for mark in Collection(settings, collection).list_marks().marks}


def test_a_daily_file(load, settings):
    cases = (
        case_file(1001, more=DETAILS),
        case_file(1002, "", status="715"),
        case_file(1003, status="626"),
    )
    report = load({"apc240105.zip": {"apc240105.xml": daily(*cases)}})
    assert (report.added, report.failed, report.unknown_statuses) == (3, (), {"715": 1})
    first, second, third = marks(settings).values()
    assert (first.id, first.names) == ("US/1001", ("ACME", "AC ME", "Ai Ke"))
    assert first.metadata == {
        "office": "US",
        "name": "ACME",
        "class": "9",
        "status": "live",
        "owner": "Acme & Co",
        "filed": "2023-01-31",
        "office_status": "630",
        "design_code": "26.09.21",
        "goods": "Anvils and magnets",
    }
    assert (second.names, second.metadata["status"], third.metadata["status"]) == (
        (),
        "unknown",
        "dead",
    )
    where = ["class=9", "status!=dead", "design_code=2609", "goods~magnets", "filed>=2023"]
    assert [hit.id for hit in Collection(settings).search(Name("Aike"), where=where).hits] == [
        "US/1001"
    ]


def test_tsdr_and_the_euipo(load, settings):
    load({"all/a.xml": st66(1), "all/b.XML": st96(2), "all/c.tar.xml": euipo("018")})
    european, first, second = (mark.metadata for mark in marks(settings).values())
    assert first == second
    assert (first["owner"], first["filed"], first["class"]) == ("Acme Inc", "2000-05-09", "9")
    assert marks(settings)["EM/018"].names == ("ACME",)
    assert (european["goods"], european["vienna"], european["owner"]) == (
        "Theatre",
        "01.15.21",
        "107",
    )


def test_the_newest_record_wins_in_any_order_and_a_repeat_changes_nothing(load, settings):
    files = {
        "1.xml": euipo("01", "OLD", "2024-01-01"),
        "2.xml": euipo("01", "GONE", "2024-02-01", operation="Delete"),
        "3.xml": euipo("01", "NEW", "2024-03-01", "Registration expired"),
    }
    for number, names in enumerate(
        [*itertools.permutations(files), *itertools.permutations(list(files)[:2])]
    ):
        for name in names:
            version = load({name: files[name]}, f"c{number}").version
        assert load({name: files[name] for name in names}, f"c{number}").version == version
        found = [(m.names, m.metadata["status"]) for m in marks(settings, f"c{number}").values()]
        assert found == [(("NEW",), "dead")] * (len(names) == 3)


def test_a_record_that_is_only_sent_again_still_outdates_older_ones(load, settings):
    version = load({"1.xml": daily(case_file(1, "SAME", "20240101"))}).version
    assert load({"3.xml": daily(case_file(1, "SAME", "20240301"))}).version == version
    load({"2.xml": daily(case_file(1, "OTHER", "20240201"))})
    assert marks(settings)["US/1"].names == ("SAME",)


def test_a_mark_that_a_user_removed_stays_out_and_added_fields_stay(load, settings):
    load({"1.xml": daily(case_file(1), case_file(2))})
    Collection(settings).remove(["US/1"])
    Collection(settings).update("US/2", {"client": "ours"})
    report = load(
        {"2.xml": daily(case_file(1, "NEW", "20250101"), case_file(2, "NEW", "20250101"))}
    )
    [mark] = marks(settings).values()
    assert (report.withheld, mark.names, mark.metadata["client"]) == (1, ("NEW",), "ours")


@pytest.mark.parametrize("images_first", [True, False])
def test_images_join_before_or_after_their_records(load, settings, shared_ray, images_first):
    apple, nike, puma, shell = (saved(logo(x)) for x in ("apple", "nike", "puma", "shell"))
    images = {"images.tar.gz": {"76000001.png": apple, "018/222/018222714/000018222714.JPG": nike}}
    records = {
        "weekly/apc.zip": {"apc.xml": daily(case_file(76000001))},
        "weekly/018222714.xml": euipo("018222714"),
        "weekly/first.zip": {"status_st66.xml": st66(76000002), "markImage.jpg": puma},
        "second.zip": {"markImage.jpg": shell, "status_st66.xml": st66(76000003)},
    }
    for files in (images, records)[:: 1 if images_first else -1]:
        assert load(files).failed == ()
    ids = ["US/76000001", "EM/018222714", "US/76000002", "US/76000003"]
    assert set(marks(settings)) == set(ids)
    results = Collection(settings).search_many([apple, nike, puma, shell], 1)
    assert [(result.hits[0].id, result.hits[0].score) for result in results] == [
        (x, 1) for x in ids
    ]


def test_a_bad_record_costs_only_itself(load, settings, monkeypatch):
    monkeypatch.setattr(documents, "MAX_RECORD_BYTES", 20_000)
    monkeypatch.setattr(documents, "PIECE_BYTES", 4000)
    bad = [
        case_file(2, more="<text>&undefined;</text>"),
        case_file(3).removesuffix("</case-file>") + "<open>",
        case_file(""),
        case_file(5, more=f"<text>{'x' * 100_000}</text>"),
    ]
    report = load({"a.xml": daily(case_file(1), *bad, case_file(9))})
    assert list(marks(settings)) == ["US/1", "US/9"]
    assert [each.id for each in report.failed] == [f"a.xml, record {n}" for n in "235?"]


BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)) + '<!ENTITY e0 "ha">'


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xml", daily(case_file(1), case_file(2))[:-120], "cut off"),
        ("a.xml", daily(case_file(1))[:-10], "cut off"),
        ("a.xml", euipo("01")[:-200], "cut off"),
        ("a.xml", b"", "cut off, or no XML"),
        ("a.xml", b"<!DOCTYPE html><html><p>Sorry", "HTML page"),
        ("a.zip", b"<!DOCTYPE html><html><p>Sorry", "HTML page"),
        ("a.zip", b"PK\3\4" + bytes(100), "cut off"),
        ("a.xml", b"<invoice/>", "<invoice>"),
        ("a.xml", daily(case_file(1, more="<x>&e9;</x>"), doctype=BOMB), "declares entities"),
        ("a.xml", daily(doctype='<!ENTITY x SYSTEM "secret.txt">'), "declares entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("folder", ["", "weekly/"])
def test_a_bad_file_names_its_cause(load, folder, name, data, cause):
    try:
        [(_, reason)] = load({folder + name: data}).failed
    except InvalidInputError as error:
        reason = str(error)
    assert cause in reason


def test_other_xml_beside_images_is_no_failure(load, shared_ray):
    report = load({"marks/a.png": saved(logo("nike")), "marks/a.xml": b"<annotation/>"})
    assert (report.added, report.failed) == (1, ())


def test_a_cut_off_file_keeps_its_whole_records_and_fails_the_command(settings, tmp_path):
    (tmp_path / "a.xml").write_bytes(daily(case_file(1, status="715"), case_file(2))[:-120])
    done = run(settings, "index", tmp_path / "a.xml", code=1)
    assert "1 added" in done.stdout
    assert "715: 1" in done.stderr


@given(st.lists(st.text("ab <&é", max_size=8), max_size=8), st.integers(300, 2000))
def test_where_the_pieces_are_cut_changes_nothing(names, size):
    data = daily(*(case_file(number, name) for number, name in enumerate(names)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "PIECE_BYTES", size)
        parsed = documents.parse(list(documents.cut("a.xml", io.BytesIO(data))))
    found = [record.cells.get("name", "") for _, record in parsed.records]
    assert (found, parsed.failures) == ([" ".join(name.split()) for name in names], [])


def test_statuses_and_transliterations():
    codes = {"624": "live", "625": "live", "626": "dead", "715": "unknown", "999": "unknown"}
    assert {code: us.status(code)["status"] for code in codes} == codes
    sentence = "The non-Latin characters in the mark transliterate to MEI LI and this means PRETTY."
    assert us.transliterations(sentence) == us.transliterations("MEI LI") == ["MEI LI"]


def test_what_a_user_wrote_outlasts_old_files_and_the_offices_deletions(load, settings):
    older, newer = (
        daily(case_file(1, name, day)) for name, day in (("A", 20240101), ("B", 20240102))
    )
    load({"newer.xml": newer, "1.xml": euipo("01")})
    Collection(settings).put([Mark("US/1", "OURS")])
    Collection(settings).remove(["EM/01"])
    load(
        {
            "older.xml": older,
            "newer.xml": newer,
            "2.xml": euipo("01", day="2024-02-01", operation="Delete"),
        }
    )
    load({"3.xml": euipo("01", day="2024-03-01")})
    assert [mark.names for mark in marks(settings).values()] == [("OURS",)]


def test_a_deletion_takes_an_image_that_came_first(load, settings, shared_ray):
    load({"images/018.png": saved(logo("nike"))})
    load({"1.xml": euipo("018", operation="Delete")})
    assert marks(settings) == {}
    assert load({"2.xml": euipo("018", day="", operation="Delete")}).broken == ("2.xml",)


def test_a_failed_download_beside_images_is_reported_and_stops_a_prune(load, shared_ray):
    files = {"all/1.png": saved(logo("nike")), "all/apc.zip": b"<html>Sorry"}
    assert load(files).broken == ("apc.zip",)
    with pytest.raises(InvalidInputError, match="Nothing was pruned"):
        load(files, prune=True)
