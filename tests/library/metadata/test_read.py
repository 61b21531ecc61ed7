import json
import zipfile
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike import read_metadata
from lookalike.errors import InvalidInputError

CLEAN = {
    "serial": ["00123", "04567"],
    "class": ["9; 35", "7"],
    "vienna": ["03.01.08", "26.04.02; 01.01.01"],
    "filed": ["2020-01-31", "1999-03-04"],
    "fee": ["1234.5", "80"],
    "owner": ["Acme, Inc.", "=1+1"],
}
TYPED = CLEAN | {
    "path": ["a.png", "b.png"],
    "class": [[9, 35], [7]],
    "filed": [date(2020, 1, 31), date(1999, 3, 4)],
    "fee": [1234.5, 80.0],
}


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text, "utf-8")
    table = read_metadata(path, **options)
    assert table.paths[:2] == ["a.png", "b.png"]
    return table.columns


def column(folder, name, *cells, **options):
    rows = zip(["a.png", "b.png", "c.png"], cells, strict=False)
    return read(
        folder / "m.tsv", f"path\t{name}\n" + "".join(f"{p}\t{c}\n" for p, c in rows), **options
    )[name]


def test_a_csv_file_as_a_german_spreadsheet_saves_it(tmp_path):
    text = (
        "\ufeffRegister, Stand März;;\r\n\r\nFile;serial;class;vienna;filed;fee;owner\r\n"
        'a.png;="00123";9,35;03.01.08;31.01.2020;1.234,5;Acme, Inc.\r\n;;;\r\n'
        "b.png;'04567;7;26.04.02 01.01.01;4.3.1999 00:00;80;=1+1\r\n"
    )
    assert read(tmp_path / "m.csv", text) == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8-sig", "utf-8"])
def test_a_table_in_each_encoding_that_excel_saves(tmp_path, encoding):
    text = "path\towner\r\na.png\tØrsted € Müller\r\nb.png\t“Cœur”\r\n"
    (tmp_path / "m.txt").write_bytes(("\ufeff" * (encoding[-2:] == "be") + text).encode(encoding))
    assert read(tmp_path / "m.txt") == {"owner": ["Ørsted € Müller", "“Cœur”"]}


@pytest.mark.parametrize("name", ["NCL", "Intl. class", "Nizza-Klassen", "IC"])
def test_two_classes_are_no_decimal(tmp_path, name):
    assert column(tmp_path, name, "9,42", "IC 035") == ["9; 42", "035"]


@pytest.mark.parametrize(
    "cell", ["3. März 2020", "3 mars 2020", "3 de marzo de 2020", "3 MAART 2020", "Mar. 3rd, 2020"]
)
def test_a_month_is_read_in_the_languages_of_the_offices(tmp_path, cell):
    assert column(tmp_path, "x", cell, "1 Okt 1999") == ["2020-03-03", "1999-10-01"]


def test_a_mistyped_date_overrides_no_given_order(tmp_path):
    cells = column(tmp_path, "filed", "01/02/2024", "03/04/2024", "01/31/2024", dates="dmy")
    assert cells == ["2024-02-01", "2024-04-03", "01/31/2024"]


def test_a_declared_type_decides_how_cells_are_read(tmp_path):
    assert column(tmp_path, "x", "1.234", "31.01.2020", types={"X": "text"})[0] == "1.234"
    assert column(tmp_path, "x", "20200131", "43861", types={"x": "date"}) == ["2020-01-31"] * 2
    with pytest.raises(InvalidInputError, match="'day' is no type"):
        column(tmp_path, "x", "1", "2", types={"x": "day"})


def test_merged_cells_count_in_a_large_workbook_too(tmp_path):
    book = openpyxl.Workbook()
    for row in (["path", "owner"], ["a.png", "Acme"], ["b.png"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "m.xlsx")
    with zipfile.ZipFile(tmp_path / "m.xlsx", "a") as padded:
        padded.writestr("xl/media/picture.bin", bytes(6 * 2**20))
    assert read(tmp_path / "m.xlsx")["owner"] == ["Acme", "Acme"]


def test_exponents_and_full_width_digits(tmp_path):
    assert column(tmp_path, "fee", "1.2345E+03", "\uff18\uff10", "1.234e+00") == [
        "1234.5",
        "80",
        "1.2340",
    ]


def test_a_list_of_numbers_spoils_no_other_cell(tmp_path):
    assert column(tmp_path, "fee", "1,234.50", "80", "250|1,300") == ["1234.50", "80", "250; 1300"]


@pytest.mark.parametrize("name", ["regdate", "APPDATE", "datefiled", "registered"])
def test_eight_digits_are_a_date_under_any_name_that_hints_at_one(tmp_path, name):
    assert column(tmp_path, name, "20100131", "19991201") == ["2010-01-31", "1999-12-01"]


@pytest.mark.parametrize(("cell", "plain"), [("31.01.2020", "2020-01-31"), ("1.234,5", "1234.5")])
def test_a_repeated_cell_outweighs_a_few_remarks(tmp_path, cell, plain):
    rows = zip("abcde", [cell] * 3 + ["pending", "refused"], strict=True)
    text = "path;x\n" + "".join(f"{name}.png;{value}\n" for name, value in rows)
    assert read(tmp_path / "m.csv", text)["x"] == [plain] * 3 + ["pending", "refused"]


def test_a_class_may_be_called_one(tmp_path):
    cells = column(tmp_path, "Nice Class", "Class 9", "IC 009, IC 035", "Class 9 goods")
    assert cells == ["9", "009; 035", "Class 9 goods"]


def test_a_very_long_cell(tmp_path):
    assert column(tmp_path, "goods", "x" * 200_000, "y") == ["x" * 200_000, "y"]


def test_parquet_and_json_lines(tmp_path):
    pq.write_table(pa.table(TYPED), tmp_path / "m.parquet")
    rows = pa.table(TYPED).to_pylist()
    text = "\n\n".join(json.dumps(row, default=str) for row in rows)
    assert read(tmp_path / "m.parquet") == read(tmp_path / "m.jsonl", text) == CLEAN


def test_a_workbook_keeps_the_zeros_that_its_format_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    sheet.append(["The register"])
    sheet.append(["image", *CLEAN])
    sheet.append(["a.png", 123, "9; 35", "03.01.08", datetime(2020, 1, 31), 1234.5, "Acme, Inc."])
    sheet.append(["b.png", "04567", 7, CLEAN["vienna"][1], date(1999, 3, 4), 80, "=1+1"])
    sheet["B3"].number_format, sheet["G4"].data_type = "00000", "s"
    book.save(tmp_path / "m.xlsx")
    assert read(tmp_path / "m.xlsx") == CLEAN
    sheet.merge_cells("G3:G4")
    book.save(tmp_path / "m.xlsx")
    assert read(tmp_path / "m.xlsx")["owner"] == ["Acme, Inc."] * 2
    book.copy_worksheet(sheet)
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(InvalidInputError, match="several sheets"):
        read(tmp_path / "m.xlsx")


@given(
    st.lists(st.dates(date(1876, 1, 1), date(2099, 1, 1)), min_size=2, max_size=2),
    st.sampled_from(
        [
            "%Y/%m/%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%d-%b-%Y",
            "%B %d, %Y",
            "%Y%m%d",
            "%A, %d %B %Y",
            "%Y-%m-%dT00:00:00Z",
        ]
    ),
)
def test_a_date_in_any_spelling(tmp_path_factory, days, spelling):
    days = [*days, date(2020, 1, 31)]
    cells = column(
        tmp_path_factory.getbasetemp(), "filingDate", *(d.strftime(spelling) for d in days)
    )
    assert cells == list(map(str, days))


@pytest.mark.parametrize(
    ("cells", "cause", "option", "settled"),
    [
        (
            ("01/02/2024", "03/04/2024"),
            "day or the month",
            {"dates": "mdy"},
            ["2024-01-02", "2024-03-04"],
        ),
        (("1,234", "80"), "1234 or 1.234", {"decimal": "point"}, ["1234", "80"]),
        (("1.234", "80"), "1.234 or 1234", {"decimal": "comma"}, ["1234", "80"]),
        (("9,42", "35"), "a number or two classes", {"decimal": "point"}, ["9; 42", "35"]),
        (("3.0202E+11", "302020000123"), "has rounded", None, None),
        (("3,0202E+11", "1"), "has rounded", None, None),
        (("31/01/2024", "01/31/2024"), "has the day first", None, None),
        (("1,234.5", "250, 300"), "looks like one number", None, None),
        (("80,5", "12.5"), "has a decimal point", None, None),
        (("31/01/68", "30/01/24"), "century", None, None),
    ],
)
def test_what_is_ambiguous_is_not_guessed(tmp_path, cells, cause, option, settled):
    with pytest.raises(InvalidInputError, match=f"column 'x': .*{cause}"):
        column(tmp_path, "x", *cells)
    assert not option or column(tmp_path, "x", *cells, **option) == settled


@pytest.mark.parametrize(
    "cells",
    [
        ("03.01.08", "26.04.02"),
        ("20200131", "20200201"),
        ("30 2018 001 234", "1"),
        ("N/A", "2020-01-31"),
        ("12 Marks 2020", "Model 3, 2021"),
    ],
)
def test_what_only_resembles_a_date_or_a_list_is_left_alone(tmp_path, cells):
    assert column(tmp_path, "x", *cells) == list(cells)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.csv", "logo,owner\na.png,x", "--metadata-column"),
        ("m.csv", 'path,owner\na.png,"Acme\nb.png,x', "line 2 has a quote"),
        ("m.csv", 'path,owner\na.png,"Acme\nb.png,x\nc.png,"Foo"', "line 2 has a quote"),
        ("m.csv", "path,class\na.png,9.35", "no class"),
        ("m.csv", "path,owner,status\na.png,Acme,live\nb.png,Ap", "seems cut off.* line 3"),
        ("m.jsonl", '{"path": "a"}\n[1]', "line 2 is not one JSON object"),
        ("m.xlsx", "path,owner", "workbook"),
        ("m.parquet", "path,owner", "Parquet"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(tmp_path / name, text)
