"""Finding the table in a file: past a title above the header, and without the empty rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.ingest.tables.formats import QuotingError, Row, readings

_HEADER_WITHIN_ROWS = 50


class Table(NamedTuple):
    """Every row has one stripped cell for each name of `header`. `typed` is the format's."""

    header: list[str]
    rows: list[Row]
    typed: bool

    def column(self, name: str) -> list[str]:
        """The cells below a name in any letter case, all empty if the header lacks it."""
        folded = [each.casefold() for each in self.header]
        if name.casefold() not in folded:
            return [""] * len(self.rows)
        place = folded.index(name.casefold())
        return [row.cells[place] for row in self.rows]


def read_table(path: Path, *needed: Sequence[str], hint: str = "") -> Table:
    """Read the rows below the first row that holds a name from each of `needed`."""
    if not path.is_file():
        raise NotFoundError(f"There is no file at {path}.")
    wanted = [{name.casefold() for name in names} for names in needed]
    try:
        candidates, typed, sheets, ends_in_line = readings(path)
        found = ((_header(rows, wanted), rows) for rows in candidates)
        tables = (
            Table(header, _below(path, header, rows, ends_in_line), typed)
            for header, rows in found
            if header
        )
        table = next(tables, None)
        if sheets and next(tables, None):
            raise InvalidInputError(f"{path} has such a table on several sheets. Keep only one.")
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror or error}.") from error
    if table is None:
        columns = " and ".join(" or ".join(map(repr, names)) for names in needed)
        raise InvalidInputError(f"{path} has no header row with {columns}. {hint}".rstrip())
    return table


def _header(rows: Iterator[Row], wanted: Sequence[set[str]]) -> list[str] | None:
    try:
        for _, cells in islice(rows, _HEADER_WITHIN_ROWS):
            if all(names & {cell.casefold() for cell in cells} for names in wanted):
                return cells
    except QuotingError:  # Cut at the wrong separator, most likely.
        pass
    return None


def _below(path: Path, header: list[str], rows: Iterator[Row], ends_in_line: bool) -> list[Row]:
    for name, count in Counter(name.casefold() for name in header if name).items():
        if count > 1:
            raise InvalidInputError(f"{path} has more than one column named {name!r}.")
    width, kept, short = len(header), [], False
    for number, cells in rows:
        short = len(cells) < width if any(cells) else short
        if any(cells[width:]):
            raise InvalidInputError(
                f"{path}, line {number} has more cells than the header. "
                "Put quotes around a cell that holds the separator."
            )
        cells = (cells + [""] * width)[:width]
        if any(cells) and cells != header:
            kept.append(Row(number, cells))
    if short and ends_in_line:
        raise InvalidInputError(
            f"{path} seems cut off: its last row, line {kept[-1].number}, ends before the last "
            "column. Fetch the file again, or end that line if it is whole."
        )
    return kept
