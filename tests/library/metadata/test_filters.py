from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog import terms
from lookalike.catalog.catalog import SCHEMA, Catalog, Marks
from lookalike.catalog.draft import Draft
from lookalike.catalog.filters import parse_filters
from lookalike.catalog.links import Links
from lookalike.catalog.marks import File, StoredMark
from lookalike.catalog.matching import Matcher
from lookalike.errors import InvalidInputError
from lookalike.text.cells import valid_unicode

NAMES = "serial", "Nice class", "vienna", "filed", "owner", "fee"
ROWS = {
    "a": ("00123", "009; 35", "03.01.08", "2020-01-31", "ACME Corp.", "3.50"),
    "b": ("1230", "35", "3.10.1; 26.04", "2020-12-31 14:00", "Nestlé, S.A.", "3"),
    "c": ("X-1", "19", "03.01.16", "pending", "Pacmen; 中国商标", "-3.05"),
    "d": ("7", "", "", "2021-01-01", "", ""),
}
RECORDS = {
    id: {name: cell for name, cell in zip(NAMES, row, strict=True) if cell}
    for id, row in ROWS.items()
}


class Register:
    """A real catalogue, whose marks each have an image."""

    def __init__(self, path, records):
        self.catalog = Catalog(path, SCHEMA)
        with Draft.open(path) as draft:
            for name in dict.fromkeys(name for record in records.values() for name in record):
                draft.field(name, [record.get(name, "") for record in records.values()], None)
            for id, record in records.items():
                draft.put(StoredMark(id, record=record, files=(File(id, id.encode()),)))
            self.version = draft.finish()
            draft.publish()
        marks = Marks(self.catalog, self.version.number, self.version.last_revision)
        self.matcher = Matcher(marks, Links.of(self.catalog, self.version))

    def match(self, *where):
        conditions = parse_filters(where, self.version.fields)
        return self.matcher.match(conditions, self.version.counts.searchable)

    def ids(self, *where):
        return self.catalog.ids(np.flatnonzero(self.match(*where).passing))


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return Register(tmp_path_factory.mktemp("four") / "catalog.sqlite", RECORDS)


@pytest.fixture(scope="module")
def passing(four):
    return lambda *where: "".join(four.ids(*where))


@pytest.mark.parametrize(
    ("where", "lacking"),
    [(["filed=2020"], 1), (["filed=2020", "fee=3"], 2), (["vienna=3", "fee=3", "fee>=0"], 1)],
)
def test_a_cell_that_no_filter_can_judge_counts_as_lacking(four, where, lacking):
    assert four.match(*where).lacking == lacking


def test_each_column_has_its_kind(four):
    assert [field.kind for field in four.version.fields] == [
        "number",
        "number",
        "code",
        "date",
        "text",
        "number",
    ]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("serial=00123", "a"),
        ("serial=123", ""),
        ("serial=x-1", "c"),
        ("nice_class=9", "a"),
        (" NICE CLASS = 09, 19 ", "ac"),
        ("nice class!=9", "bc"),
        ("nice class<=19", "ac"),
        ("vienna=03", "abc"),
        ("vienna=3.1", "ac"),
        ("vienna=03.01.08,26.4", "ab"),
        ("vienna!=03.01", "b"),
        ("filed=2020", "ab"),
        ("filed<=2020-12", "ab"),
        ("filed>=31.12.2020", "bd"),
        ("filed<=2020-12-31", "ab"),
        ("owner~acme", "a"),
        ("owner~corp ACME", "a"),
        ("owner=acme\u00a0corp", "a"),
        ("owner~nestle", "b"),
        ("owner~商标", "c"),
        ("owner=Nestlé, S.A.", "b"),
        ('owner="Nestlé, S.A.",pacmen', "bc"),
        ("owner!=pacmen,acme corp.", "bc"),
        ('owner!="fee=3"', "abc"),
        ("fee=3", "b"),
        ("fee=3.5", "a"),
        ("fee<=-1", "c"),
        ("nice class=9 or 19", "ac"),
        ("nice class=9, 42 OR 35", "ab"),
        ("nice class=Class 9", "a"),
        ("nice class=IC 009, IC 019", "ac"),
        ("owner=Acme*", "a"),
        ("owner!=Acme*", "bc"),
        ("owner~pac*", "c"),
        ("owner=pacmen or acme corp", "ac"),
        ("vienna=030108", "a"),
        ("vienna=2604", "b"),
        ("filed=pending", "c"),
    ],
)
def test_a_filter(passing, where, ids):
    assert passing(where) == ids


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("colour=red", "The fields are: serial, Nice class, vienna, filed, owner, fee"),
        ("owner", "no filter"),
        ("owner=", "missing"),
        ("fee=3 and nice class!=9", "a second one"),
        ("owner!=acme,fee>=3", "a second one"),
        ("owner>=a", "numbers and dates"),
        ("nice class=9-12", "no number"),
        ("fee>3", "no operator"),
        ("fee>=1,5", "no number"),
        ("filed>=01/02/2020", "day or the month"),
        ("filed=2020-13", "no date"),
        ("vienna=lion", "no code"),
        ("serial~12", "for text"),
        ("nice class=9 and 35", "no number"),
        ("owner~acme or pacmen", "every word"),
    ],
)
def test_a_bad_filter_names_the_cause(passing, where, cause):
    with pytest.raises(InvalidInputError, match=cause):
        passing(where)


@pytest.mark.parametrize(
    ("where", "notes"),
    [
        ("nice class=9,35", []),
        ("owner=Nestlé, S.A.", []),
        ("nice class=99", ["No record has Nice class=99. The nearest is Nice class=35."]),
        ("nice class=9,8", ["No record has Nice class=8. The nearest is Nice class=009."]),
        ("owner=Pacman", ["No record has owner=Pacman. The nearest is owner=Pacmen."]),
        ("owner!=Pacman", ["No record has owner=Pacman. The nearest is owner=Pacmen."]),
        ("owner~nestel", ["No record has owner~nestel. The nearest is owner~nestle."]),
        ("owner=*corp", ["No record has owner=*corp. The nearest is owner=ACME Corp."]),
        ("vienna=26.05", ["No record has vienna=26.05. The nearest is vienna=26.04."]),
        ("filed=last year", ["No record has filed=last year. The nearest is filed=2021-01-01."]),
        ("filed>=2030", ["No record has filed>=2030. The nearest is filed=2021-01-01."]),
    ],
)
def test_a_value_that_no_record_has_is_named_with_the_nearest(four, where, notes):
    assert list(four.match(where).unmatched) == notes


def test_letters_that_are_no_accented_ones_are_folded_too(tmp_path):
    owners = {"a": "Ørsted A/S", "b": "Łódź Æble", "c": "STRAßE", "d": "Москва"}
    register = Register(tmp_path / "catalog", {id: {"owner": o} for id, o in owners.items()})
    for word, id in zip(("orsted", "lodz aeble", "strasse", "москва"), owners, strict=True):
        assert register.ids(f"owner~{word}") == [id]


def test_a_comma_in_a_name_excludes_no_other_name(tmp_path):
    records = {name: {"owner": name} for name in ("Acme", "Acme, Inc.", "Apex")}
    register = Register(tmp_path / "catalog", records)
    assert register.ids("owner!=Acme, Inc.") == ["Acme", "Apex"]
    assert register.ids("owner!=Acme, Apex") == ["Acme, Inc."]
    register.version.fields[0].values = None
    with pytest.raises(InvalidInputError, match="double quotes"):
        register.ids("owner!=Acme, Inc.")


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_the_terms_of_numbers_sort_as_they_do(first, second):
    assert (terms.number_term(first) < terms.number_term(second)) == (first < second)


@given(st.text(min_size=1).filter(lambda text: not set(text) & set(';|\n"') and text.strip()))
def test_any_text_finds_itself(tmp_path_factory, text):
    path, text = tmp_path_factory.mktemp("any") / "catalog", "x" + valid_unicode(text).strip()
    register = Register(path, {"it": {"owner": text}, "other": {"owner": "other"}})
    assert register.ids(f'owner="{text}"') == ["it"]


@given(
    st.sampled_from(NAMES),
    st.text("=!<>~ ", min_size=1, max_size=2),
    st.text() | st.text('0123456789.,;-/" eA\n٣²'),
)
def test_any_text_is_a_filter_or_is_refused(passing, name, operator, value):
    with suppress(InvalidInputError):
        assert set(passing(name + operator + value)) <= set(ROWS)


@given(st.sampled_from(NAMES), st.sampled_from(["9", "35", "3", "2020", "03.01"]))
def test_equal_and_unequal_share_out_the_records_that_have_the_field(passing, name, value):
    with suppress(InvalidInputError):
        both = sorted(passing(f"{name}={value}") + passing(f"{name}!={value}"))
        assert both == [id for id, record in RECORDS.items() if name in record]
