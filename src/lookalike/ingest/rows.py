"""Making one record of the rows that a table has for one mark."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lookalike.catalog.fields import StoredField
from lookalike.records import FieldKind
from lookalike.text.folding import is_placeholder, split
from lookalike.text.numbers import LIST_NAME, is_class_name

type Cells = dict[str, str]

_NAME = "name"


class Merged(NamedTuple):
    """`superseded` says that a later row has replaced a value of an earlier one."""

    cells: Cells
    superseded: bool = False


def names_in(*records: Mapping[str, str]) -> tuple[str, ...]:
    cells = (cell for record in records for name, cell in record.items() if is_name_column(name))
    return tuple(dict.fromkeys(filter(None, cells)))


def is_name_column(name: str) -> bool:
    return name.casefold() == _NAME


def merge_rows(rows: Sequence[Cells], fields: Sequence[StoredField]) -> Merged:
    """Rows for different classes describe parts of one mark, and all their cells become lists.

    Otherwise the later row is the newer: its cells win, and only classes and codes add up.
    """
    if len(rows) == 1:
        return Merged(rows[0])
    classes = [field.name for field in fields if _holds_classes(field)]
    adding = {*classes, *(field.name for field in fields if field.kind is FieldKind.CODE)}
    parts: list[Cells] = []
    superseded = False
    for row in rows:
        same = [part for part in parts if all(_overlap(part[c], row[c]) for c in classes)]
        for part in same:
            for name, cell in row.items():
                if cell and cell != part[name]:
                    superseded |= bool(part[name]) and name not in adding
                    part[name] = _listed([part[name], cell]) if name in adding else cell
        if not same:
            parts.append(dict(row))
    return Merged({name: _listed(part[name] for part in parts) for name in rows[0]}, superseded)


def _holds_classes(field: StoredField) -> bool:
    named = LIST_NAME.search(field.name.lower().replace("code", ""))
    return is_class_name(field.name) or (field.kind is FieldKind.NUMBER and bool(named))


def _overlap(first: str, second: str) -> bool:
    """A row that gives no class is about all of them."""
    if is_placeholder(first) or is_placeholder(second):
        return True
    mine, theirs = ({value.lstrip("0") for value in split(cell)} for cell in (first, second))
    return not mine.isdisjoint(theirs)


def _listed(cells: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, cells)))
    if len(distinct) < 2:
        return "".join(distinct)
    return "; ".join(dict.fromkeys(value for cell in distinct for value in split(cell)))
