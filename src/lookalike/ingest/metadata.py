"""Reading a metadata table, so that however it was saved, it gives the same records."""

import os
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from lookalike.catalog.fields import is_placeholder
from lookalike.errors import InvalidInputError
from lookalike.ingest.tables.table import read_table
from lookalike.text.dates import DateOrder, iso_dates
from lookalike.text.numbers import DecimalMark, bare_classes, plain_digits, plain_numbers

_PATH_COLUMNS = ("path", "file", "image", "filename", "file name")


@dataclass(frozen=True)
class Metadata:
    """A table by its columns: row i names `paths[i]`, and has cell i of each of `columns`."""

    origin: str
    paths: list[str]
    columns: dict[str, list[str]]


def read_metadata(
    file: str | os.PathLike[str],
    column: str | None = None,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
) -> Metadata:
    """Read CSV, xlsx, Parquet or JSON Lines.

    Args:
        column: the one that names the images. By default the first of `path`, `file`, `image` and
            `filename` that there is.
        dates: how to read 01/02/2024, where the rest of its column does not tell.
        decimal: how to read 1,234 and 1.234, likewise.
    """
    path, keys = Path(file), [column] if column else _PATH_COLUMNS
    table = read_table(path, keys, hint="Name the column of the images with --metadata-column.")
    if not table.rows:
        raise InvalidInputError(f"{path} has no rows below its header.")
    key = next(each for key in keys for each in table.header if each.casefold() == key.casefold())
    decimal = decimal or ("point" if table.typed else None)
    columns = {}
    for place, name in enumerate(table.header):
        cells = [row.cells[place] for row in table.rows]
        if name == key and not column:
            continue
        if name or any(cells):
            name = _text(" ".join(name.split())) or f"column {place + 1}"
            try:
                columns[name] = _respelled(cells, name, dates, decimal)
            except InvalidInputError as error:
                raise InvalidInputError(f"{path}, column {name!r}: {error}.") from error
    return Metadata(os.path.abspath(path), list(map(_text, table.column(key))), columns)


def _respelled(
    cells: list[str], name: str, dates: DateOrder | None, decimal: DecimalMark | None
) -> list[str]:
    spelled = {cell: plain_digits(bare_classes(_text(cell), name)) for cell in dict.fromkeys(cells)}
    counts = Counter(map(spelled.__getitem__, cells))
    given = {cell: count for cell, count in counts.items() if not is_placeholder(cell)}
    plain = iso_dates(given, name, dates) or plain_numbers(given, name, decimal)
    return [plain.get(spelled[cell], spelled[cell]) for cell in cells]


def _text(cell: str) -> str:
    """JSON can spell half of a surrogate pair, which no other format can hold."""
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFC", cell).encode(errors="replace").decode()
