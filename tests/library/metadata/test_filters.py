from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.filters import Filter
from lookalike.collections.register import Record, Register
from lookalike.errors import InvalidInputError

NAMES = "serial", "Nice class", "vienna", "filed", "owner", "fee"
ROWS = {
    "a": ("00123", "009; 35", "03.01.08", "2020-01-31", "ACME Corp.", "3.50"),
    "b": ("1230", "35", "3.10.1; 26.04", "2020-12-31 14:00", "Nestlé, S.A.", "3"),
    "c": ("X-1", "19", "03.01.16", "pending", "Pacmen; 中国商标", "-3.05"),
    "d": ("7", "", "", "2021-01-01", "", ""),
}
RECORDS = {id: Record.of("", dict(zip(NAMES, row, strict=True))) for id, row in ROWS.items()}
FIELDS = Register(RECORDS).fields()


def passing(*where):
    wanted = Filter.parse(where, FIELDS)
    return "".join(id for id, record in RECORDS.items() if wanted.passes(record.cells))


def test_a_cell_that_no_filter_can_judge_counts_as_lacking():
    presence, filed = Register(RECORDS).presence(ROWS, FIELDS), Filter.parse(["filed=2020"], FIELDS)
    assert sum(count for keys, count in presence.items() if not filed.keys <= set(keys)) == 1


def test_each_column_has_its_kind():
    assert [field.kind for field in FIELDS] == [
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
    ],
)
def test_a_filter(where, ids):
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
    ],
)
def test_a_bad_filter_names_the_cause(where, cause):
    with pytest.raises(InvalidInputError, match=cause):
        passing(where)


def test_a_comma_in_a_name_excludes_no_other_name():
    records = {name: Record.of("", {"owner": name}) for name in ("Acme", "Acme, Inc.", "Apex")}
    [owner] = Register(records).fields()
    for where, kept in (
        ("owner!=Acme, Inc.", ["Acme", "Apex"]),
        ("owner!=Acme, Apex", ["Acme, Inc."]),
    ):
        wanted = Filter.parse([where], [owner])
        assert [name for name in records if wanted.passes({"owner": name})] == kept
    with pytest.raises(InvalidInputError, match="double quotes"):
        Filter.parse(["owner!=Acme, Inc."], [replace(owner, values=())])


@given(
    st.sampled_from(NAMES),
    st.text("=!<>~ ", min_size=1, max_size=2),
    st.text() | st.text('0123456789.,;-/" eA\n٣²'),
)
def test_any_text_is_a_filter_or_is_refused(name, operator, value):
    with suppress(InvalidInputError):
        assert set(passing(name + operator + value)) <= set(ROWS)


@given(st.sampled_from(NAMES), st.sampled_from(["9", "35", "3", "2020", "03.01"]))
def test_equal_and_unequal_share_out_the_records_that_have_the_field(name, value):
    with suppress(InvalidInputError):
        both = sorted(passing(f"{name}={value}") + passing(f"{name}!={value}"))
        assert both == [id for id, record in RECORDS.items() if name in record.cells]
