"""Reading tables as people save them: any separator, a title above the header, empty rows."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import InvalidInputError, NotFoundError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 50


class Row(NamedTuple):
    number: int
    cells: list[str]


class Table(NamedTuple):
    """Every row has one stripped cell for each name of `header`."""

    header: list[str]
    rows: list[Row]

    def column(self, name: str) -> list[str]:
        """The cells below a name in any letter case, all empty if the header lacks it."""
        folded = [each.casefold() for each in self.header]
        if name.casefold() not in folded:
            return [""] * len(self.rows)
        place = folded.index(name.casefold())
        return [row.cells[place] for row in self.rows]


def read_table(path: Path, *needed: Sequence[str]) -> Table:
    """Read the rows below the first row that holds a name from each of `needed`."""
    wanted = [{name.casefold() for name in names} for names in needed]
    for rows in _readings(path):
        for row in islice(rows, _HEADER_WITHIN_ROWS):
            if all(names & {cell.casefold() for cell in row.cells} for names in wanted):
                return _below(path, row.cells, rows)
    columns = " and ".join(" or ".join(map(repr, names)) for names in needed)
    raise InvalidInputError(f"{path} has no header row with {columns}.")


def _readings(path: Path) -> Iterator[Iterator[Row]]:
    try:
        text = path.read_text("utf-8-sig")
    except FileNotFoundError as error:
        raise NotFoundError(f"There is no file at {path}.") from error
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    for separator in _SEPARATORS:
        yield _csv_rows(path, text, separator)


def _csv_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield Row(reader.line_num, [cell.strip() for cell in cells])
    except csv.Error as error:
        raise InvalidInputError(f"{path}, line {reader.line_num}: {error}.") from error


def _below(path: Path, header: list[str], rows: Iterator[Row]) -> Table:
    names = [name.casefold() for name in header if name]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InvalidInputError(f"{path} has more than one column named {min(repeated)!r}.")
    width, kept = len(header), []
    for number, cells in rows:
        if any(cells[width:]):
            raise InvalidInputError(
                f"{path}, line {number} has more cells than the header. "
                "Put quotes around a cell that holds the separator."
            )
        cells = (cells + [""] * width)[:width]
        if any(cells) and cells != header:
            kept.append(Row(number, cells))
    return Table(header, kept)
