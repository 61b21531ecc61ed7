"""Reading a metadata table, so that however it was saved, it gives the same records."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.errors import InvalidInputError
from lookalike.ingest.tables.table import Table, read_table
from lookalike.records import FieldKind
from lookalike.text.cells import valid_unicode
from lookalike.text.dates import DateOrder, iso_dates
from lookalike.text.folding import is_placeholder
from lookalike.text.numbers import (
    DecimalMark,
    bare_classes,
    is_class_name,
    plain_digits,
    plain_numbers,
    refuse_rounded,
)

PATH_COLUMNS = ("path", "file", "image", "filename", "file name")


@dataclass(frozen=True)
class Metadata:
    """A table by its columns: row i names `paths[i]`, and has cell i of each of `columns`.

    Attributes:
        keys: each row's key, if the rows are the marks.
        types: the kinds that are declared, by the columns' names without letter case.
    """

    origin: str
    paths: list[str]
    columns: dict[str, list[str]]
    keys: list[str] | None = None
    types: Mapping[str, FieldKind] = field(default_factory=dict)


def read_metadata(
    file: str | os.PathLike[str],
    column: str | None = None,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    *,
    key: str | None = None,
    types: Mapping[str, str] | None = None,
    known: Mapping[str, FieldKind] | None = None,
) -> Metadata:
    """Read CSV, xlsx, Parquet or JSON Lines.

    Args:
        column: the one that names the images. By default the first of `path`, `file`, `image` and
            `filename` that there is.
        dates: how to read 01/02/2024. By default the rest of its column must tell.
        decimal: how to read 1,234 and 1.234, where the rest of its column does not tell.
        key: the column that gives each mark its id. Then none has to name the images.
        types: `text`, `number`, `date` or `code`, for columns whose kind is not to be inferred.
        known: the kinds that a collection has given its fields, by their names without case.
    """
    path, candidates = Path(file), [column] if column else PATH_COLUMNS
    needed = [*([[key]] if key else []), *([candidates] if column or not key else [])]
    hint = "Name the column of the marks' ids with --key, or of the images with --metadata-column."
    table = read_table(path, *needed, hint=hint)
    if not table.rows:
        raise InvalidInputError(f"{path} has no rows below its header.")
    names = [valid_unicode(" ".join(name.split())) for name in table.header]
    folded, declared = [name.casefold() for name in table.header], _declared(path, names, types)
    images = next((each for each in candidates if each.casefold() in folded), "\0")
    kinds, decimal = {**(known or {}), **declared}, decimal or ("point" if table.typed else None)
    columns = {}
    for place, name in enumerate(names):
        cells, is_key = [row.cells[place] for row in table.rows], folded[place] == _folded(key)
        if not (name or any(cells)) or (folded[place] == images and not (column or is_key)):
            continue
        name = name or f"column {place + 1}"
        kind = FieldKind.TEXT if is_key else kinds.get(name.casefold())
        try:
            columns[name] = respelled(cells, name, kind, dates, decimal)
        except InvalidInputError as error:
            raise InvalidInputError(f"{path}, column {name!r}: {error}.") from error
    paths, keys = list(map(valid_unicode, table.column(images))), key and _keys(path, table, key)
    return Metadata(os.path.abspath(path), paths, columns, keys or None, declared)


def respelled(
    cells: Sequence[str],
    name: str,
    kind: FieldKind | None,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
) -> list[str]:
    """Bring a column's dates and numbers to one spelling. `kind` is None if it is not yet known."""
    spelled = {cell: valid_unicode(cell) for cell in dict.fromkeys(cells)}
    for cell in spelled:
        refuse_rounded(cell)
    if kind is FieldKind.TEXT:
        return [spelled[cell] for cell in cells]
    classes = kind is FieldKind.NUMBER or is_class_name(name)
    spelled = {raw: plain_digits(bare_classes(c) if classes else c) for raw, c in spelled.items()}
    counts = Counter(map(spelled.__getitem__, cells))
    given = {cell: count for cell, count in counts.items() if not is_placeholder(cell)}
    # What a column is known to hold counts as if its name said so.
    named = {FieldKind.DATE: "date", FieldKind.CODE: "code"}.get(kind, name) if kind else name
    plain = iso_dates(given, named, dates) if kind in (None, FieldKind.DATE) else None
    plain = plain or plain_numbers(given, named, decimal)
    return [plain.get(spelled[cell], spelled[cell]) for cell in cells]


def _declared(
    path: Path, names: Sequence[str], types: Mapping[str, str] | None
) -> dict[str, FieldKind]:
    for name, kind in (types or {}).items():
        if name.casefold() not in map(str.casefold, names):
            raise InvalidInputError(f"A type is given for {name!r}, and {path} has no such column.")
        if kind.lower() not in FieldKind:
            raise InvalidInputError(f"{kind!r} is no type. Give {', '.join(FieldKind)}.")
    return {name.casefold(): FieldKind(kind.lower()) for name, kind in (types or {}).items()}


def _keys(path: Path, table: Table, key: str) -> list[str]:
    keys = list(map(valid_unicode, table.column(key)))
    for row in (row for row, each in zip(table.rows, keys, strict=True) if not each):
        raise InvalidInputError(f"{path}, line {row.number} has no {key}. Fill or remove it.")
    return keys


def _folded(name: str | None) -> str | None:
    return name and name.casefold()
