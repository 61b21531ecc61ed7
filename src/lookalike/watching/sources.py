"""Reading a portfolio from a table, or from a folder, file, archive or URL of images."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.ingest.metadata import PATH_COLUMNS
from lookalike.ingest.sources.buckets import is_url
from lookalike.ingest.sources.files import Failure, SourceFile, is_image, is_visible
from lookalike.ingest.sources.read import Reader, canonical
from lookalike.ingest.tables.table import Table, read_table
from lookalike.records import Mark, Role
from lookalike.text.folding import is_placeholder, split
from lookalike.text.roles import role_of

_TABLES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet", ".jsonl", ".ndjson"),
    *(".xls", ".ods", ".numbers", ".json"),
)
_NAMES = "name", "mark", "trademark", "trade mark", "mark name", "word mark", "wording"
_IMAGES = *PATH_COLUMNS, "logo"
_IDS = "id", "reference", "ref"
_SYSTEM_FILES = "thumbs.db", "desktop.ini"


@dataclass(frozen=True)
class _Unopened:
    """It is read as an open file is, but anew each time, so that no portfolio fills the memory."""

    reader: Reader
    file: SourceFile | Failure

    def read(self, size: int = -1) -> bytes:
        if isinstance(self.file, Failure):
            raise UnreadableImageError(self.file.reason)
        return self.reader.read(self.file.location)


def read_portfolio(source: str | os.PathLike[str]) -> list[Mark]:
    """Every row or file is a mark, even one that is of no use, so that a watch reports it."""
    path, reader = canonical(source), Reader()
    if path.lower().endswith(_TABLES) and not os.path.isdir(path):
        if is_url(path):
            raise InvalidInputError(f"A portfolio's table must be a local file. Download {path}.")
        return _from_table(Path(path))
    files = reader.scan(path, lambda name: is_visible(name) and not _is_system_file(name))
    return [Mark(file.id, images=[_Unopened(reader, file)]) for file in files]  # type: ignore[list-item]


def _is_system_file(name: str) -> bool:
    return name.rpartition("/")[2].lower() in _SYSTEM_FILES


def _from_table(path: Path) -> list[Mark]:
    table = read_table(path, _NAMES + _IMAGES)
    names, images, ids = (
        _column(path, table, *each) for each in ((_NAMES, "name"), (_IMAGES, "image"), (_IDS, "id"))
    )
    for heading in table.header if not any(images) else ():
        if heading.casefold() not in _NAMES + _IDS and any(map(is_image, table.column(heading))):
            raise InvalidInputError(
                f"{path} has images under {heading!r}. Call that column `image`."
            )
    terms = [name for name in table.header if role_of(name) in (Role.CLASS, Role.OWNER)]
    marks = []
    for row, name, image, id in zip(table.rows, names, images, ids, strict=True):
        named = [each.strip() for each in name.split(";") if each.strip() not in ("", "-")]
        files = [each.replace("\\", "/") for each in split(image) if not is_placeholder(each)]
        label = " ".join(filter(None, [id, "; ".join(named or files)])) or f"line {row.number}"
        cells = {column: row.cells[table.header.index(column)] for column in terms}
        marks.append(Mark(label, named, [path.parent / file for file in files], cells))
    labels = Counter(mark.id for mark in marks)
    return [
        replace(mark, id=f"{mark.id} (line {row.number})") if labels[mark.id] > 1 else mark
        for mark, row in zip(marks, table.rows, strict=True)
    ]


def _column(path: Path, table: Table, headings: tuple[str, ...], what: str) -> list[str]:
    present = [name for name in table.header if name.casefold() in headings]
    if len(present) > 1 and headings is not _IDS:
        raise InvalidInputError(
            f"{path} has the columns {' and '.join(map(repr, present))}, and either may be the "
            f"mark's {what}. Rename the one that is not."
        )
    return table.column(present[0] if present else headings[0])
