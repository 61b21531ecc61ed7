"""Reading a labels file: a table with the columns `path`, `group` and perhaps `split`."""

import os
import unicodedata
from pathlib import Path

from lookalike.errors import InvalidInputError
from lookalike.evaluation.datasets.read import SPLITS, read_folder
from lookalike.evaluation.results import Label, QuerySet
from lookalike.ingest.tables.table import read_table


def read_labels(file: str | os.PathLike[str]) -> QuerySet:
    """Return the query set in a file, named after it, or that of a data set's folder."""
    path = Path(file)
    if path.is_dir():
        return read_folder(path)
    table = read_table(path, ["path"], ["group"])
    spellings: dict[str, str] = {}
    labels = []
    columns = map(table.column, ("path", "group", "split"))
    for row, id, group, split in zip(table.rows, *columns, strict=True):
        if split and split.lower() not in SPLITS:
            raise InvalidInputError(
                f"{path}, line {row.number}: {split!r} is no split. Give {', '.join(SPLITS)}."
            )
        if not id or not group:
            raise InvalidInputError(
                f"{path}, line {row.number} has no {'group' if id else 'path'}. Fill or remove it."
            )
        group = unicodedata.normalize("NFC", group)
        if (other := spellings.setdefault(gist(group), group)) != group:
            raise InvalidInputError(
                f"{path}, line {row.number}: the groups {other!r} and {group!r} differ only in "
                "letter case or spelling. Spell them alike, or give them distinct names."
            )
        labels.append(Label(id, group, SPLITS.get(split.lower())))
    if not labels:
        raise InvalidInputError(f"{path} has no labels below its header.")
    return QuerySet(path.stem, tuple(labels))


def gist(group: str) -> str:
    """Two groups that share this are taken for a slip of the pen."""
    return " ".join(unicodedata.normalize("NFKC", group).casefold().split()).rstrip(".\0")
