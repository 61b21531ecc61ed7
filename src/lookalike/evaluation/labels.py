"""Reading a labels file: a table with the columns `path` and `group`."""

import os
import unicodedata
from pathlib import Path

from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.tables import read_table


def read_labels(file: str | os.PathLike[str]) -> QuerySet:
    """Return the query set in a file, named after it."""
    path = Path(file)
    table = read_table(path, ["path"], ["group"])
    spellings: dict[str, str] = {}
    labels = []
    for row, id, group in zip(table.rows, table.column("path"), table.column("group"), strict=True):
        if not id or not group:
            raise InvalidInputError(
                f"{path}, line {row.number} has no {'group' if id else 'path'}. Fill or remove it."
            )
        group = unicodedata.normalize("NFC", group)
        if (other := spellings.setdefault(group.casefold(), group)) != group:
            raise InvalidInputError(
                f"{path}, line {row.number}: the groups {other!r} and {group!r} differ only in "
                "letter case. Spell them alike, or give them distinct names."
            )
        labels.append(Label(id, group))
    if not labels:
        raise InvalidInputError(f"{path} has no labels below its header.")
    return QuerySet(path.stem, tuple(labels))
