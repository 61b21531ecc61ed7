"""The rows of a CSV, xlsx, Parquet or JSON Lines file, with every cell as text."""

import csv
import functools
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.errors import InvalidInputError
from lookalike.text.cells import as_text

_SEPARATORS = ",;\t|"
# How people keep a spreadsheet from eating leading zeros: ="007" and '007.
_GUARDED = re.compile(r'="([^"]*)"|\'([\d.]+)')

csv.field_size_limit(2**31 - 1)  # A list of goods and services can pass the usual 128 KB.


class QuotingError(InvalidInputError):
    """A text cannot be cut into cells."""


class Row(NamedTuple):
    number: int
    cells: list[str]


class Readings(NamedTuple):
    """The places where a header may be: each sheet, or the text cut at each separator.

    Attributes:
        typed: the format has numbers of its own, which were written out with a decimal point.
        sheets: the candidates are different data, and not guesses at the same.
        ends_in_line: the text has no line break at its end, as if it had been cut off.
    """

    candidates: Iterator[Iterator[Row]]
    typed: bool = True
    sheets: bool = False
    ends_in_line: bool = False


def readings(path: Path) -> Readings:
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            return Readings(_sheets(path), sheets=True)
        case ".parquet":
            return Readings(iter([_parquet_rows(path)]))
        case ".jsonl" | ".ndjson":
            return Readings(iter([_json_rows(path)]))
        case ".xls" | ".ods" | ".numbers" | ".json":
            raise InvalidInputError(f"{path} is not read. Save it as CSV, xlsx, Parquet or .jsonl.")
    text = _read_text(path)
    candidates = (_csv_rows(path, text, separator) for separator in _SEPARATORS)
    return Readings(candidates, typed=False, ends_in_line=not text.endswith(("\n", "\r")))


def _read_text(path: Path) -> str:
    """A byte order mark tells UTF-16. What is not UTF-8 is Windows-1252, as Excel saves it."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return text or ""


def _csv_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    parse = functools.partial(csv.reader, delimiter=separator, skipinitialspace=True)
    lines = io.StringIO(f"{text}\n\n", newline=None).readlines()
    reader, line = parse(lines), 1
    try:
        for cells in reader:
            if reader.line_num > line:  # A cell with line breaks, or rows behind a stray quote.
                next(parse(lines[line - 1 : reader.line_num], strict=True))
            yield Row(line, [_unguarded(cell.strip()) for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise QuotingError(
            f"{path}, line {line} has a quote that is never closed ({error})."
        ) from error


def _unguarded(cell: str) -> str:
    guarded = cell.startswith(("=", "'")) and _GUARDED.fullmatch(cell)
    return (guarded[1] or guarded[2] or "") if guarded else cell


def _sheets(path: Path) -> Iterator[Iterator[Row]]:
    import openpyxl
    from python_calamine import CalamineWorkbook

    # Only openpyxl knows the formats that keep leading zeros, and its stream hides merged cells.
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # About styles that it does not know.
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
            CalamineWorkbook.from_path(path) as layout,
        ):
            sheets = [
                _sheet_rows(sheet, layout.get_sheet_by_name(sheet.title).merged_cell_ranges or ())
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            ]
    except Exception as error:  # openpyxl passes on what its zip and XML parsers raise.
        raise InvalidInputError(f"{path} cannot be read as a workbook: {error}.") from error
    return map(iter, sheets)


def _sheet_rows(sheet: Any, merged: Iterable[Sequence[tuple[int, int]]]) -> list[Row]:
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    rows = [Row(number, list(map(_shown, row))) for number, row in enumerate(sheet.rows, 1)]
    for (top, column), (bottom, _) in merged:
        for row in rows[top : bottom + 1]:
            row.cells.extend([""] * (column + 1 - len(row.cells)))
            row.cells[column] = rows[top].cells[column]
    return rows


def _shown(cell: Any) -> str:
    """A format such as 000000 is where a number in a workbook keeps its leading zeros."""
    text = as_text(cell.value)
    padded = text.isdigit() and not cell.number_format.strip("0")
    return text.zfill(len(cell.number_format)) if padded else text


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.read_table(path)
        columns = [map(as_text, column.to_pylist()) for column in table.columns]
    except (pa.ArrowException, ValueError) as error:
        raise InvalidInputError(f"{path} cannot be read as Parquet: {error}") from error
    yield Row(0, list(map(str.strip, table.column_names)))
    for number, cells in enumerate(zip(*columns, strict=True), 1):
        yield Row(number, list(cells))


def _json_rows(path: Path) -> Iterator[Row]:
    names: dict[str, str] = {}
    records = []
    for number, line in enumerate(_read_text(path).split("\n"), 1):
        try:
            record = json.loads(line) if line.strip() else {}
            cells = {
                names.setdefault(name.strip().casefold(), name.strip()): as_text(value)
                for name, value in record.items()
            }
        except (ValueError, AttributeError, RecursionError) as error:
            raise InvalidInputError(f"{path}, line {number} is not one JSON object.") from error
        records.append((number, cells))
    yield Row(0, list(names.values()))
    for number, cells in records:
        yield Row(number, [cells.get(name, "") for name in names.values()])
